/* From addresses to local files. Nothing is ever fetched. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/path.h"
#include "base/text.h"
#include "schema/compile/compile.h"
#include "schema/equal.h"
#include "schema/strings/uri.h"

bool br__files_check_maps(struct br_compiler *compiler) {
    for (size_t i = 0; i < compiler->options->map_count; i++) {
        const char *map = compiler->options->maps[i], *equals = strchr(map, '=');
        if (!equals || equals == map || !equals[1])
            return br__compiler_take(
                compiler, br_error_new(BR_USAGE, "--schema-map needs URI=PATH, found '%s'", map));
    }
    return true;
}

/* How much of `uri` a map covers, or 0. A prefix ends at a slash or a colon. */
static size_t covered_length(const char *map, const char *uri, const char **path) {
    size_t whole = strlen(uri);
    /* An address with a query has an equals sign of its own. */
    bool is_exact = strncmp(map, uri, whole) == 0 && map[whole] == '=';
    size_t length = is_exact ? whole : strcspn(map, "=");
    *path = map + length + 1;
    length -= length && map[length - 1] == '#';
    if (!length || strncmp(map, uri, length) != 0)
        return 0;
    return !uri[length] || uri[length] == '/' || strchr("/:", uri[length - 1]) ? length : 0;
}

const char *br__files_locate(struct br_compiler *compiler, const char *uri) {
    const char *start = "", *path;
    size_t longest = 0;
    for (size_t i = 0; i < compiler->options->map_count; i++) {
        size_t length = covered_length(compiler->options->maps[i], uri, &path);
        if (length > longest) {
            longest = length;
            start = path;
        }
    }
    const char *rest = longest ? uri + longest : br__uri_file_path(uri);
    if (!rest)
        return NULL;
    br__buf_add_text(&compiler->text, start);
    if (longest && *rest) {
        br__path_add(&compiler->text, "");
        rest += *rest == '/';
    }
    br__text_add_percent_decoded(&compiler->text, rest, strlen(rest));
    return br__compiler_keep_text(compiler);
}

static bool note_repeat(const struct br_value *first, const struct br_value *again, void *user) {
    (void)first;
    *(const struct br_value **)user = again;
    return false;
}

static bool check_keys(struct br_compiler *compiler, const struct br_schema_file *file) {
    struct br_comparer comparer = {0};
    const struct br_value *again = NULL;
    br__repeated_keys(&comparer, file->document.root, note_repeat, &again);
    struct br_error *err = br__buf_error(&comparer.tables);
    br__buf_release(&comparer.tables);
    if (err || !again)
        return br__compiler_take(compiler, err);
    return br__compiler_blame(
        compiler, file, again,
        br_error_new(BR_SCHEMA, "key %s is repeated", br__words_value(again).text));
}

static bool load(struct br_compiler *compiler, struct br_schema_file *file) {
    struct br_error *err = br__document_load(&file->document, file->path);
    if (err && err->line)
        err = br_error_wrap(err, "%s:%" PRIu64 ":%" PRIu64, file->path, err->line, err->column);
    else
        err = br_error_wrap(err, "cannot read '%s'", file->path);
    if (!br__compiler_take(compiler, err))
        return false;
    file->nodes = br__compiler_alloc(compiler, file->document.root->span * sizeof *file->nodes);
    return file->nodes && check_keys(compiler, file);
}

static const char *address_of(struct br_compiler *compiler, const char *path) {
    char *real = br__path_resolve(path);
    br__uri_add_file(&compiler->text, real ? real : path);
    free(real);
    return br__compiler_keep_text(compiler);
}

struct br_schema_file *br__files_read(struct br_compiler *compiler, const char *path) {
    const char *uri = address_of(compiler, path);
    if (!uri)
        return NULL;
    struct br_schema_file **link = &compiler->schema->files;
    for (; *link; link = &(*link)->next)
        if (strcmp((*link)->uri, uri) == 0)
            return *link;
    br__buf_add_text(&compiler->text, path);
    if (!(path = br__compiler_keep_text(compiler)) ||
        !(*link = br__compiler_alloc(compiler, sizeof **link)))
        return NULL;
    **link = (struct br_schema_file){.path = path, .uri = uri};
    return load(compiler, *link) ? *link : NULL;
}
