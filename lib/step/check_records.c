/*
 * Parses each record, validates it, and gives it its JSON. A record takes less time than a
 * hand-over to a thread does, so they are checked in groups. They leave in the order in which they
 * came.
 */
#include <stdlib.h>

#include "base/list.h"
#include "format/json/json_write.h"
#include "step/group.h"

enum { GROUP_SIZE = 256 };

struct record_step {
    struct br_step step;
    struct br_step_host *host;
    const struct br_check_settings *settings;
    struct br_workers *threads;
    struct br_link tasks; /* in input order */
};

/* It keeps its group if its thread is abandoned, since that may still be writing to the items. */
struct task {
    struct br_shared shared;
    struct br_link link;
    struct record_step *self; /* not for the thread */
    const struct br_check_settings *settings;
    struct br_run_state *run;
    struct br_group *group;
    struct br_waiter waiter;
    enum { UNDER_WAY, CHECKED, GIVEN_UP } state;
};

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
    const struct br_record *record = &item->record;
    reading->origin = record->text;
    reading->position = record->position;
    record->origin->format->parse(&record->origin->frame, reading, record->length);
    br__item_take_problems(item, &reading->findings);
    if (checker->makes_json && !item->outcome.error)
        br__item_replace_json(item, &checker->json);
    br__buf_clear(&checker->json);
}

static struct br_error *check_group(struct br_worker *worker, void *user, void **value) {
    (void)value;
    const struct task *task = user;
    struct checker checker = {.visitor.visit = visit};
    struct br_reading reading = {.options = &task->settings->reader->options,
                                 .visitor = &checker.visitor,
                                 .worker = worker,
                                 .scratch = br__scratch_of(worker)};
    struct br_error *err = reading.scratch ? NULL : br_error_no_memory();
    for (size_t i = 0; !err && i < task->group->count; i++) {
        struct br_item *item = task->group->items[i];
        const struct br_origin *origin = item->record.origin;
        checker.schema = origin->schema;
        checker.makes_json = task->settings->makes_json && !origin->format->records_are_json;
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

static void release_task(void *user) {
    struct task *task = user;
    if (!br__shared_unref(&task->shared, 1))
        return;
    br__group_free(task->group);
    br__run_state_release(task->run);
    free(task);
}

static void hand_back(struct task *task) {
    struct br_step_host *host = task->self->host;
    struct br_group *group = task->group;
    for (size_t i = 0; i < group->count; i++) {
        if (task->state == GIVEN_UP)
            br_pool_leave(host->pool, group->items[i]->weight);
        else if (br__host_may_begin(host))
            host->pass(host, group->items[i]);
        else
            host->drop(host, group->items[i]);
    }
    if (task->state == CHECKED)
        group->count = 0;
    release_task(task);
}

static void on_checked(struct br_promise *settled, void *user) {
    struct task *task = user;
    struct record_step *self = task->self;
    const struct br_error *error = br_promise_error(settled);
    task->state = error ? GIVEN_UP : CHECKED;
    if (error && error->code != BR_CANCELLED)
        self->host->fail(self->host, br_error_ref(error));
    while (!br__list_empty(&self->tasks)) {
        struct task *first = BR_CONTAINER(self->tasks.next, struct task, link);
        if (first->state == UNDER_WAY)
            break;
        br__list_remove(&first->link);
        hand_back(first);
    }
}

static bool start_task(struct record_step *self, struct br_item **items, size_t count) {
    struct task *task = malloc(sizeof *task);
    struct br_group *group = task ? br__group_new(items, count) : NULL;
    if (!group) {
        free(task);
        return false;
    }
    *task = (struct task){.shared.refs = 2,
                          .self = self,
                          .settings = self->settings,
                          .run = br__run_state_ref(self->host->run),
                          .group = group};
    br__list_append(&self->tasks, &task->link);
    const struct br_call call = {.run = check_group,
                                 .release = release_task,
                                 .signal = br_pool_stopping(self->host->pool),
                                 .user = task};
    br_promise_await(br_workers_call(self->threads, &call), &task->waiter, on_checked, task);
    return true;
}

static void take(struct br_step *step, struct br_item **items, size_t count) {
    struct record_step *self = BR_CONTAINER(step, struct record_step, step);
    size_t taken = 0;
    while (taken < count && start_task(self, items + taken, BR_MIN(count - taken, GROUP_SIZE)))
        taken += GROUP_SIZE;
    if (taken < count)
        self->host->fail(self->host, br_error_no_memory());
    for (; taken < count; taken++)
        self->host->drop(self->host, items[taken]);
}

static void free_step(struct br_step *step) {
    struct record_step *self = BR_CONTAINER(step, struct record_step, step);
    br_workers_free(self->threads);
    free(self);
}

static struct br_error *open_step(struct br_step_host *host, const void *settings, unsigned limit,
                                  struct br_step **out) {
    struct record_step *self = malloc(sizeof *self);
    if (!self)
        return br_error_no_memory();
    *self = (struct record_step){
        .step = {.take = take, .free = free_step}, .host = host, .settings = settings};
    br__list_init(&self->tasks);
    *out = &self->step;
    const struct br_workers_options options = {.threads = BR_MIN(limit, uv_available_parallelism()),
                                               .queue_limit = SIZE_MAX,
                                               .free_local = br__scratch_free};
    return br_workers_new(host->runtime, &options, &self->threads);
}

/* A broken record comes by too, so that it does not overtake those above it. */
static bool wants(const void *settings, const struct br_item *item) {
    (void)settings;
    return item->kind == BR_ITEM_RECORD;
}

const struct br_step_kind br__record_check_step = {
    .wants = wants, .open = open_step, .least_limit = 1, .scales_with_cpus = true};
