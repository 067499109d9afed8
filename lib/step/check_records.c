/* Parses each record, validates it, and gives it its JSON. */
#include "format/json/json_write.h"
#include "item/cells.h"
#include "step/grouped.h"

struct checker {
    struct br_visitor visitor;
    const struct br_visitor *schema;
    bool makes_json;
    struct br_buf json;
};

static void visit(const struct br_visitor *visitor, struct br_reading *reading,
                  const struct br_value *root) {
    struct checker *checker = BR_CONTAINER(visitor, struct checker, visitor);
    if (checker->schema)
        checker->schema->visit(checker->schema, reading, root);
    if (checker->makes_json && !br__json_write(&checker->json, root))
        br__reading_problem(reading, root->offset, BR_UNSUPPORTED, NULL,
                            "holds .inf or .nan, which JSON cannot express");
}

static void check_record(struct br_item *item, struct checker *checker,
                         struct br_reading *reading) {
    reading->findings.has_two_way_cell = false;
    br__record_parse(&item->record, reading);
    item->record.has_two_way_cell = reading->findings.has_two_way_cell;
    br__item_take_problems(item, &reading->findings);
    if (checker->makes_json && !item->outcome.error)
        br__item_replace_json(item, &checker->json);
    br__buf_clear(&checker->json);
}

static struct br_error *check_group(void *user, struct br_group *group, struct br_worker *worker) {
    const struct br_check_settings *settings = user;
    struct checker checker = {.visitor.visit = visit};
    struct br_reading reading = {.options = &settings->reader->options,
                                 .visitor = &checker.visitor,
                                 .worker = worker,
                                 .scratch = br__scratch_of(worker)};
    struct br_error *err = reading.scratch ? NULL : br_error_no_memory();
    for (size_t i = 0; !err && i < group->count; i++) {
        struct br_item *item = group->items[i];
        const struct br_origin *origin = item->record.origin;
        checker.schema = origin->schema;
        checker.makes_json = settings->makes_json && !origin->format->records_are_json;
        /* Valid JSON has nothing more to show, unless there is a schema. */
        if (!item->outcome.error && (checker.schema || !origin->format->records_are_json))
            check_record(item, &checker, &reading);
        err = br_worker_check(worker);
    }
    if (reading.scratch)
        br__scratch_trim(reading.scratch);
    br__buf_release(&checker.json);
    return err;
}

static struct br_error *open_step(struct br_step_host *host, const void *settings, unsigned limit,
                                  struct br_step **out) {
    const struct br_group_work work = {.run = check_group, .user = (void *)settings};
    return br__grouped_step_open(host, &work, limit, out);
}

/* A broken record comes by too, so that it does not overtake those above it. */
static bool wants(const void *settings, const struct br_item *item) {
    (void)settings;
    return item->kind == BR_ITEM_RECORD;
}

const struct br_step_kind br__record_check_step = {
    .wants = wants, .open = open_step, .least_limit = 1, .scales_with_cpus = true};
