#include "format/document.h"

#include "format/format.h"

struct keeper {
    struct br_visitor visitor;
    struct br_document *document;
};

/* Takes the tree away from the reader, which would otherwise reuse it. */
static void keep(const struct br_visitor *visitor, struct br_reading *reading,
                 const struct br_value *root) {
    struct br_document *document = BR_CONTAINER(visitor, struct keeper, visitor)->document;
    if (document->root) {
        br__reading_problem(reading, root->offset, BR_SYNTAX, NULL, "expected only one document");
        return;
    }
    document->root = root;
    document->text = reading->origin;
    document->tree = reading->scratch->tree;
    reading->scratch->tree = (struct br_tree){0};
}

struct br_error *br__document_load(struct br_document *document, const char *path) {
    const struct br_format *format = br__format_of(path, strlen(path));
    return br__document_load_as(document, path,
                                format->is_document ? format : br__format_named("json"));
}

struct br_error *br__document_load_as(struct br_document *document, const char *path,
                                      const struct br_format *format) {
    *document = (struct br_document){0};
    struct br_file file;
    struct br_error *err = br__file_open_any(&file, path, NULL);
    if (!err) {
        struct keeper keeper = {.visitor.visit = keep, .document = document};
        struct br_scratch scratch = {0};
        struct br_reading reading = {.options = &(struct br_read_options){0},
                                     .visitor = &keeper.visitor,
                                     .scratch = &scratch,
                                     .window = br__window_over(&file.stream, &document->storage)};
        br__format_read(format, &reading);
        if (reading.findings.problem_count)
            err = br_error_ref(reading.findings.problems[0]);
        else if (!document->root)
            err = br_error_new(BR_SYNTAX, "file is empty");
        br__findings_release(&reading.findings);
        br__scratch_release(&scratch);
    }
    br__file_close(&file);
    return err;
}

struct br_position br__document_position(const struct br_document *document,
                                         const struct br_value *value) {
    return br__position_after(BR_POSITION_START, document->text, value->offset);
}

void br__document_release(struct br_document *document) {
    br__tree_release(&document->tree);
    br__buf_release(&document->storage);
    *document = (struct br_document){0};
}
