#include "item/cells.h"

struct adapter {
    struct br_visitor visitor;
    const struct br_record_viewer *viewer;
};

static void visit(const struct br_visitor *visitor, struct br_reading *reading,
                  const struct br_value *root) {
    (void)reading;
    const struct br_record_viewer *viewer = BR_CONTAINER(visitor, struct adapter, visitor)->viewer;
    if (viewer->see_value)
        viewer->see_value(root, viewer->user);
}

static void see_cell(const struct br_visitor *visitor, const struct br_value *name,
                     const char *text, size_t length) {
    const struct br_record_viewer *viewer = BR_CONTAINER(visitor, struct adapter, visitor)->viewer;
    if (viewer->see_cell)
        viewer->see_cell(name, text, length, viewer->user);
}

struct br_error *br__record_view(const struct br_record *record,
                                 const struct br_read_options *options, struct br_scratch *scratch,
                                 const struct br_record_viewer *viewer) {
    if (!record->length)
        return NULL;
    struct adapter adapter = {{.visit = visit, .see_cell = see_cell}, viewer};
    struct br_reading reading = {
        .options = options, .visitor = &adapter.visitor, .scratch = scratch};
    br__record_parse(record, &reading);
    struct br_error *err = NULL;
    for (size_t i = 0; i < BR_MIN(reading.findings.problem_count, BR_KEPT_PROBLEMS); i++) {
        if (reading.findings.problems[i] == br_error_no_memory())
            err = br_error_no_memory();
        br_error_free(reading.findings.problems[i]);
    }
    return err;
}
