#include "schema/schema.h"

#include <stdlib.h>

#include "schema/compile/compile.h"
#include "schema/evaluate/explain.h"

static void release_evaluation(void *run) {
    br__evaluation_release(run);
}

static const struct br_tool evaluation_tool = {.size = sizeof(struct br_evaluation),
                                               .release = release_evaluation};

static void visit(const struct br_visitor *visitor, struct br_reading *reading,
                  const struct br_value *root) {
    const struct br_schema *schema = BR_CONTAINER(visitor, struct br_schema, visitor);
    struct br_evaluation *run = br__tools_get(&reading->scratch->tools, &evaluation_tool);
    if (!run) {
        br__findings_add(&reading->findings, br_error_no_memory());
        return;
    }
    br__evaluation_begin(run, root, schema->node_count);
    if (!br__evaluate_document(run, schema->root))
        br__explain(run, schema->root, reading);
    br__evaluation_trim(run);
}

static bool compile_root(struct br_compiler *compiler, const char *path) {
    struct br_schema_file *file = br__files_read(compiler, path);
    if (file)
        compiler->schema->root =
            br__compile_file(compiler, file, file->uri, compiler->default_dialect);
    return compiler->schema->root;
}

struct br_error *br__schema_load(const char *path, const struct br_schema_options *options,
                                 struct br_schema **out) {
    struct br_compiler compiler = {.schema = calloc(1, sizeof(struct br_schema)),
                                   .options = options};
    if (!compiler.schema)
        return br_error_no_memory();
    compiler.schema->visitor.visit = visit;
    if (br__files_check_maps(&compiler) && br__dialect_choose_default(&compiler) &&
        br__keywords_open(&compiler) && compile_root(&compiler, path) &&
        br__references_link(&compiler) && br__mistakes_find(&compiler) &&
        br__nodes_prepare(&compiler))
        br__columns_collect(&compiler);
    br__buf_release(&compiler.text);
    if (compiler.error)
        br__schema_free(compiler.schema);
    *out = compiler.error ? NULL : compiler.schema;
    return compiler.error;
}

const struct br_visitor *br__schema_visitor(const struct br_schema *schema) {
    return &schema->visitor;
}

const char *br__schema_file(const struct br_schema *schema, size_t index) {
    const struct br_schema_file *file = schema->files;
    for (; file && index; index--)
        file = file->next;
    return file ? file->path : NULL;
}

void br__schema_free(struct br_schema *schema) {
    if (!schema)
        return;
    for (const struct br_name *name = schema->patterns.first; name; name = name->next)
        br__pattern_free(name->value);
    for (struct br_schema_file *file = schema->files; file; file = file->next)
        br__document_release(&file->document);
    br__arena_release(&schema->arena);
    free(schema);
}
