/* From addresses to local files. Nothing is ever fetched. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/path.h"
#include "base/text.h"
#include "base/uri_map.h"
#include "schema/compile/compile.h"
#include "schema/equal.h"
#include "schema/strings/uri.h"

static struct br_uri_maps maps_of(const struct br_compiler *compiler) {
    return (struct br_uri_maps){compiler->options->maps, compiler->options->map_count};
}

bool br__files_check_maps(struct br_compiler *compiler) {
    return br__compiler_take(compiler, br__uri_maps_check(maps_of(compiler)));
}

const char *br__files_locate(struct br_compiler *compiler, const char *uri) {
    if (br__uri_maps_locate(maps_of(compiler), uri, &compiler->text))
        return br__compiler_keep_text(compiler);
    const char *path = br__uri_file_path(uri);
    if (!path)
        return NULL;
    br__text_add_percent_decoded(&compiler->text, path, strlen(path));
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
