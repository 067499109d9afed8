/* Walks a document, making its nodes and resources. References wait until the walk is over. */
#include "schema/compile/compile.h"

#include <inttypes.h>

#include "base/ascii.h"
#include "base/error.h"
#include "schema/strings/uri.h"

bool br__compiler_take(struct br_compiler *compiler, struct br_error *error) {
    if (compiler->error)
        br_error_free(error);
    else
        compiler->error = error;
    return !compiler->error;
}

bool br__compiler_blame(struct br_compiler *compiler, const struct br_schema_file *file,
                        const struct br_value *at, struct br_error *error) {
    struct br_position position = br__document_position(&file->document, at);
    error =
        br_error_wrap(error, "%s:%" PRIu64 ":%" PRIu64, file->path, position.line, position.column);
    br__compiler_take(compiler, br__error_at(error, position.line, position.column));
    return false;
}

static void *unless_null(struct br_compiler *compiler, void *memory) {
    if (!memory)
        br__compiler_take(compiler, br_error_no_memory());
    return memory;
}

void *br__compiler_alloc(struct br_compiler *compiler, size_t size) {
    void *memory = unless_null(compiler, br__arena_alloc(&compiler->schema->arena, size));
    return memory ? memset(memory, 0, size) : NULL;
}

struct br_name *br__compiler_name(struct br_compiler *compiler, struct br_names *names,
                                  const char *text, size_t length) {
    return unless_null(compiler, br__names_add(names, &compiler->schema->arena, text, length));
}

char *br__compiler_keep_text(struct br_compiler *compiler) {
    struct br_buf *text = &compiler->text;
    char *copy =
        text->failed ? NULL : br__arena_copy(&compiler->schema->arena, text->data, text->length);
    br__buf_clear(text);
    return unless_null(compiler, copy);
}

/* Generated schemas often repeat an identifier, which matters only if something refers to it. */
bool br__compiler_claim(struct br_compiler *compiler, struct br_names *names, const char *text,
                        size_t length, struct br_node *node) {
    struct br_name *name = br__compiler_name(compiler, names, text, length);
    if (name && !name->value)
        name->value = node;
    if (name && name->value != node)
        name->bits = BR_AMBIGUOUS;
    return name;
}

/* Makes `node` the root of a resource that starts out like `model`. */
static bool open_resource(struct br_compiler *compiler, struct br_node *node,
                          const struct br_resource *model) {
    struct br_resource *resource = br__compiler_alloc(compiler, sizeof *resource);
    if (!resource)
        return false;
    *resource = (struct br_resource){.uri = model->uri,
                                     .file = model->file,
                                     .root = node,
                                     .dialect = model->dialect,
                                     .next = compiler->resources};
    node->resource = compiler->resources = resource;
    return br__dialect_read(compiler, resource->file, node->source, &resource->dialect);
}

static const struct br_value *identifier_of(const struct br_node *node) {
    enum br_draft_version draft = node->resource->dialect.draft;
    const struct br_value *id = br__value_member(node->source, draft == BR_DRAFT_4 ? "id" : "$id");
    bool is_ignored = id && draft <= BR_DRAFT_7 && node != node->resource->root &&
                      br__value_member(node->source, "$ref");
    return id && id->type == BR_STRING && !is_ignored ? id : NULL;
}

static bool identify(struct br_compiler *compiler, struct br_node *node) {
    const struct br_value *id = identifier_of(node);
    if (!id)
        return true;
    const char *end = id->text + id->length, *fragment = br__ascii_find(id->text, end, "#");
    if (fragment > id->text) {
        br__uri_add_resolved(&compiler->text, node->resource->uri, id->text, end);
        const char *uri = br__compiler_keep_text(compiler);
        if (!uri ||
            (node != node->resource->root && !open_resource(compiler, node, node->resource)) ||
            !br__compiler_claim(compiler, &compiler->addresses, uri, strlen(uri), node))
            return false;
        node->resource->uri = uri;
    }
    if (end - fragment <= 1)
        return true;
    if (node->resource->dialect.draft <= BR_DRAFT_7)
        return br__compiler_claim(compiler, &node->resource->anchors, fragment + 1,
                                  (size_t)(end - fragment - 1), node);
    return br__compiler_blame(
        compiler, node->resource->file, id,
        br_error_new(BR_SCHEMA, "\"$id\" cannot have a fragment since draft 2019-09; use "
                                "\"$anchor\", or name an older draft in \"$schema\""));
}

static struct br_node *compile(struct br_compiler *compiler, struct br_resource *outer,
                               const struct br_value *source) {
    struct br_schema_file *file = outer->file;
    if (source->type != BR_OBJECT && source->type != BR_BOOLEAN) {
        br__compiler_blame(compiler, file, source,
                           br_error_new(BR_SCHEMA,
                                        "a schema must be an object, true or false, found %s",
                                        br__words_value(source).text));
        return NULL;
    }
    struct br_node *node = br__compiler_alloc(compiler, sizeof *node);
    if (!node)
        return NULL;
    bool is_false = source->type == BR_BOOLEAN && !(source->flags & BR_TRUE);
    *node = (struct br_node){.types = is_false ? 0 : BR_ALL_TYPES,
                             .id = compiler->schema->node_count++,
                             .string.length.most = UINT64_MAX,
                             .resource = outer,
                             .source = source,
                             .next = compiler->nodes};
    compiler->nodes = file->nodes[source - file->document.root] = node;

    size_t references_before = compiler->references_met;
    bool fine = (outer->root || open_resource(compiler, node, outer)) && identify(compiler, node) &&
                (source->type != BR_OBJECT || br__keywords_compile(compiler, node));
    node->holds_reference = compiler->references_met != references_before;
    return fine ? node : NULL;
}

struct br_node *br__compile_node(struct br_compiler *compiler, struct br_resource *outer,
                                 const struct br_value *source) {
    struct br_node *node = outer->file->nodes[source - outer->file->document.root];
    compiler->references_met += node && node->holds_reference;
    return node ? node : compile(compiler, outer, source);
}

struct br_node *br__compile_file(struct br_compiler *compiler, struct br_schema_file *file,
                                 const char *uri, struct br_dialect dialect) {
    struct br_resource outside = {.uri = uri, .file = file, .dialect = dialect};
    struct br_node *root = br__compile_node(compiler, &outside, file->document.root);
    return root && br__compiler_claim(compiler, &compiler->addresses, uri, strlen(uri), root)
               ? root
               : NULL;
}
