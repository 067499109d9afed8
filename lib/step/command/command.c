/*
 * A command for each item, or under --batch for each group. An attempt holds its slot until its
 * output is printed, so a slow reader slows the commands down. Only the last attempt's output is
 * printed.
 */
#include <errno.h>
#include <stdlib.h>

#include <batchrun/limiter.h>

#include "async/workers.h"
#include "base/error.h"
#include "format/json/json_buffer.h"
#include "item/pick.h"
#include "step/command/failure.h"
#include "step/command/launcher.h"
#include "step/command/output_file.h"
#include "step/group.h"

struct command_step {
    struct br_step step;
    struct br_step_host *host;
    const struct br_command_settings *settings;
    struct br_launcher launcher;
    struct br_output_folders folders;
    struct br_grouper grouper;
    struct br_limiter *slots;
    struct br_workers *threads;
};

struct task {
    struct command_step *self;
    struct br_group *group;
    struct br_waiter waiter;
    unsigned earlier_runs; /* of the larger batches that it was part of */
    unsigned attempts;
    bool will_retry, will_halve;
    size_t parked_weight;
    /* Set by the thread. */
    struct br_process_end end;
    struct br_error *error; /* why the command did not run, or lost its output */
    struct br_error *output_error;
    bool has_run;
};

static bool has_succeeded(const struct br_process_end *end) {
    return end->cause == BR_ENDED_ITSELF && !end->signal && !end->exit;
}

/* Output that is no JSON has nothing to pick. */
static void pick(const struct br_command_settings *settings, const struct br_capture *output,
                 struct br_item *item) {
    uint64_t length = br__capture_length(output);
    if (!length || length > settings->max_size)
        return;
    struct br_buf text = {0};
    struct br_tree tree = {0};
    int status = -ENOMEM;
    if (br__buf_extend(&text, (size_t)length))
        status = br__capture_read(output, 0, text.data, text.length);
    enum br_json_fault fault = status ? BR_JSON_FINE : br__json_parse_buffer(&text, &tree, NULL);
    if (status)
        br__item_fail(item,
                      br_error_wrap(br__error_reading(status), "cannot pick from its output"));
    else if (fault == BR_JSON_NO_MEMORY)
        br__item_fail(item, br_error_no_memory());
    else if (!fault)
        br__item_pick(item, &settings->picks, tree.values);
    br__tree_release(&tree);
    br__buf_release(&text);
}

static void run_command(struct task *task, struct br_command_run run) {
    struct command_step *self = task->self;
    struct br_output_file file = {.path = run.items[0]->outcome.output};
    struct br_invocation invocation = {0};
    if (file.path)
        task->error = br__output_file_open(&file, &self->folders);
    run.out = file.temporary;
    if (!task->error)
        task->error = br__invocation_make(&invocation, &self->launcher.template, &run);
    if (!task->error)
        task->error = br__process_run(&self->launcher.spawner, &invocation, &task->end);
    task->has_run = !task->error;
    if (file.path && task->has_run && has_succeeded(&task->end))
        task->output_error = br__output_file_publish(&file);
    br__output_file_release(&file);
    br__invocation_release(&invocation);
}

/* Lists the items that are good so far. One that has changed since its check fails alone. */
static void list_members(const struct task *task, struct br_buf *members) {
    for (size_t i = 0; i < task->group->count; i++) {
        struct br_item *item = task->group->items[i];
        if (!item->outcome.error && item->stamp.inode)
            br__item_fail(item, br__file_check_still(item->name, &item->stamp));
        if (!item->outcome.error)
            br__buf_add(members, &item, sizeof(struct br_item *));
    }
}

static struct br_error *run_process(struct br_worker *worker, void *user, void **value) {
    (void)worker, (void)value;
    struct task *task = user;
    uint64_t start = uv_hrtime();
    struct br_buf members = {0};
    list_members(task, &members);
    task->error = br__buf_error(&members);
    if (!task->error && members.length)
        run_command(task, (struct br_command_run){.items = (void *)members.data,
                                                  .count = members.length / sizeof(void *),
                                                  .attempt = task->attempts});
    br__buf_release(&members);
    if (task->has_run && task->self->settings->picks.count)
        pick(task->self->settings, &task->end.output[BR_STDOUT], task->group->items[0]);
    uint64_t elapsed_ns = uv_hrtime() - start;
    for (size_t i = 0; i < task->group->count; i++) {
        struct br_item *item = task->group->items[i];
        /* The command may change its file, so later steps compare with how it was left. */
        if (item->kind == BR_ITEM_FILE)
            item->stamp = br__stamp_at(item->name);
        item->outcome.elapsed_ns += elapsed_ns;
    }
    return NULL;
}

static void discard_output(struct task *task) {
    br__capture_release(&task->end.output[BR_STDOUT]);
    br__capture_release(&task->end.output[BR_STDERR]);
}

/* The output takes the first item's place in the order, and the others only give theirs up. */
static struct br_promise *print(struct task *task) {
    struct br_launcher *launcher = &task->self->launcher;
    struct br_item **items = task->group->items;
    for (size_t i = 1; task->self->settings->keep_order && i < task->group->count; i++)
        br_promise_ignore(br__launcher_print(launcher, items[i]->output_order, NULL));
    return br__launcher_print(launcher, items[0]->output_order, task->end.output);
}

/* The attempt's error, or NULL. */
static struct br_error *take_error(const struct task *task) {
    if (!task->has_run)
        return task->error;
    if (has_succeeded(&task->end))
        return task->output_error;
    const struct br_group *group = task->group;
    struct br_error *how = br__failure_of(&task->end, task->self->settings->timeout_ms);
    struct br_error *err =
        br__failure_add_output(how, &task->end, (const void *)group->items, group->count);
    if (group->count == 1 || task->self->settings->groups->bisect)
        return err;
    return br_error_wrap(err, "its batch of %zu failed (--bisect finds the items at fault)",
                         group->count);
}

/* A command that ran may do better next time. A failure to start it usually repeats. */
static bool should_retry(const struct task *task, const struct br_error *err) {
    if (!err || task->will_halve || task->attempts > task->self->settings->retry.retries)
        return false;
    return task->has_run || err->retryable;
}

static void note_statuses(const struct task *task) {
    for (size_t i = 0; i < task->group->count; i++) {
        struct br_outcome *outcome = &task->group->items[i]->outcome;
        outcome->exit = outcome->signal = BR_ABSENT;
        if (task->has_run && !outcome->error)
            br__failure_note_status(outcome, &task->end);
    }
}

static void park(struct task *task) {
    size_t weight = task->group->items[0]->weight;
    if (!task->parked_weight && br_pool_park(task->self->host->pool, weight))
        task->parked_weight = weight;
}

static struct br_promise *on_process_end(void *value, void *user) {
    (void)value;
    struct task *task = user;
    struct br_step_host *host = task->self->host;
    if (task->end.cause == BR_ENDED_BY_STOP) {
        br_error_free(task->error);
        return br_promise_rejected(host->runtime,
                                   br_error_ref(br_signal_reason(br_pool_cancelling(host->pool))));
    }
    note_statuses(task);
    struct br_error *err = take_error(task);
    task->will_halve = err && task->self->settings->groups->bisect && task->group->count > 1;
    task->will_retry = should_retry(task, err);
    if (task->will_retry)
        park(task);
    if (task->will_retry || task->will_halve) {
        discard_output(task);
        return br_promise_rejected(host->runtime, err);
    }
    /* Counted while the slot is still held, so that a failure keeps the next item from starting. */
    for (size_t i = 0; i < task->group->count; i++) {
        struct br_item *item = task->group->items[i];
        if (!item->outcome.error)
            br__item_fail(item, br_error_ref(err));
        br__route_count(host->route, item, br_pool_tally(host->pool));
    }
    br_error_free(err);
    return print(task);
}

static bool has_begun(const struct task *task) {
    return task->attempts || task->earlier_runs;
}

static struct br_signal *signal_for(const struct task *task) {
    struct br_pool *pool = task->self->host->pool;
    return has_begun(task) ? br_pool_cancelling(pool) : br_pool_stopping(pool);
}

static struct br_promise *start(void *user) {
    struct task *task = user;
    struct command_step *self = task->self;
    const struct br_error *reason = br_signal_reason(signal_for(task));
    if (reason)
        return br_promise_rejected(self->host->runtime, br_error_ref(reason));
    if (!has_begun(task) && br_pool_tally(self->host->pool)->decision != BR_UNDECIDED)
        return br_promise_rejected(self->host->runtime, br_error_new(BR_CANCELLED, "not started"));
    task->attempts++;
    for (size_t i = 0; i < task->group->count; i++) {
        struct br_item *item = task->group->items[i];
        br__item_begin(item);
        item->outcome.attempts = task->earlier_runs + task->attempts;
        free((char *)item->outcome.picked);
        item->outcome.picked = NULL;
    }
    task->end = (struct br_process_end){0};
    task->error = task->output_error = NULL;
    task->has_run = false;
    const struct br_call call = {.run = run_process, .user = task};
    return br_promise_then(br_workers_call(self->threads, &call), on_process_end, task);
}

static struct br_promise *attempt(unsigned number, void *user) {
    (void)number;
    struct task *task = user;
    task->will_retry = false;
    return br_limiter_run(task->self->slots, signal_for(task), start, task);
}

static struct br_repeat judge(const struct br_error *error, void *user) {
    (void)error;
    return (struct br_repeat){.allowed = ((struct task *)user)->will_retry};
}

/* `error` is borrowed, and may be NULL. An item that has failed has made no output. */
static void pass_group(struct command_step *self, struct br_group *group,
                       const struct br_error *error) {
    for (size_t i = 0; i < group->count; i++) {
        struct br_outcome *outcome = &group->items[i]->outcome;
        br__item_fail(group->items[i], br_error_ref(error));
        if (outcome->error) {
            free((char *)outcome->output);
            outcome->output = NULL;
        }
    }
    br__group_pass(group, self->host);
}

static void start_task(struct command_step *self, struct br_group *group, unsigned earlier_runs);

static void on_task_end(struct br_promise *settled, void *user) {
    struct task task = *(struct task *)user;
    struct command_step *self = task.self;
    free(user);
    discard_output(&task);
    if (task.parked_weight)
        br_pool_unpark(self->host->pool, task.parked_weight);
    const struct br_error *error = br_promise_error(settled);
    struct br_group *later = task.will_halve ? br__group_halve(task.group) : NULL;
    bool is_cancelled = error && error->code == BR_CANCELLED;
    if (later) {
        start_task(self, task.group, task.earlier_runs + 1);
        start_task(self, later, task.earlier_runs + 1);
    } else if (is_cancelled && !has_begun(&task) && !task.group->items[0]->outcome.error) {
        br__group_drop(task.group, self->host);
    } else if (task.will_halve && !is_cancelled) {
        /* Which of its items are at fault is not known, so none is blamed. */
        pass_group(self, task.group, br_error_no_memory());
    } else {
        pass_group(self, task.group, error);
    }
}

static void start_task(struct command_step *self, struct br_group *group, unsigned earlier_runs) {
    struct task *task = malloc(sizeof *task);
    if (!task) {
        pass_group(self, group, br_error_no_memory());
        return;
    }
    *task = (struct task){.self = self, .group = group, .earlier_runs = earlier_runs};
    const struct br_retry_options options = {.attempt = attempt,
                                             .judge = judge,
                                             .retries = self->settings->retry.retries,
                                             .backoff = self->settings->retry.backoff,
                                             .signal = br_pool_cancelling(self->host->pool),
                                             .user = task};
    bool has_failed = group->count == 1 && group->items[0]->outcome.error;
    br_promise_await(has_failed ? print(task) : br_retry(self->host->runtime, &options),
                     &task->waiter, on_task_end, task);
}

static void plan_command(struct command_step *self, struct br_group *group) {
    struct br_item *first = group->items[0];
    struct br_output_file file = {.path = first->outcome.output};
    struct br_invocation invocation = {0};
    struct br_error *err = file.path ? br__output_file_name(&file, &self->folders) : NULL;
    const struct br_command_run run = {(const void *)group->items, group->count, 1, file.temporary};
    if (!err)
        err = br__invocation_make(&invocation, &self->launcher.template, &run);
    if (!err && file.path)
        br__output_file_plan(&file, &invocation, first);
    else if (!err)
        br__invocation_plan(&invocation, first);
    br__invocation_release(&invocation);
    free(file.temporary);
    pass_group(self, group, err);
    br_error_free(err);
}

static void take_group(struct br_grouper *grouper, struct br_group *group) {
    struct command_step *self = BR_CONTAINER(grouper, struct command_step, grouper);
    if (!self->settings->dry_run)
        start_task(self, group, 0);
    else if (!group->items[0]->outcome.error)
        plan_command(self, group);
    else
        pass_group(self, group, NULL);
}

static size_t measure(const struct br_grouper *grouper, const struct br_item *item) {
    const struct command_step *self = BR_CONTAINER(grouper, struct command_step, grouper);
    size_t size;
    br_error_free(br__command_template_measure(&self->launcher.template, item, &size));
    return size;
}

static void take_item(struct command_step *self, struct br_item *item) {
    if (self->settings->groups->is_batched && !item->outcome.error)
        br__item_fail(item,
                      br__command_template_measure(&self->launcher.template, item, &(size_t){0}));
    if (self->settings->groups->is_batched && !item->outcome.error) {
        br__grouper_add(&self->grouper, &item, 1);
        return;
    }
    struct br_group *group = br__group_new(&item, 1);
    if (group) {
        take_group(&self->grouper, group);
        return;
    }
    br__item_fail(item, br_error_no_memory());
    self->host->pass(self->host, item);
}

static void take(struct br_step *step, struct br_item **items, size_t count) {
    for (size_t i = 0; i < count; i++)
        take_item(BR_CONTAINER(step, struct command_step, step), items[i]);
}

static struct br_error *end_leftovers(struct br_worker *worker, void *spawner, void **value) {
    (void)worker, (void)value;
    br__spawner_end_leftovers(spawner);
    return NULL;
}

static struct br_promise *after_output(void *user) {
    struct command_step *self = user;
    if (!br_signal_reason(self->host->interrupted))
        return NULL;
    const struct br_call call = {.run = end_leftovers, .user = &self->launcher.spawner};
    return br_workers_call(self->threads, &call);
}

static struct br_promise *drain(struct br_step *step) {
    struct command_step *self = BR_CONTAINER(step, struct command_step, step);
    return br_promise_finally(br__launcher_print(&self->launcher, BR_END_OF_OUTPUT, NULL),
                              after_output, self);
}

static unsigned peak(struct br_step *step) {
    return br_workers_peak(BR_CONTAINER(step, struct command_step, step)->threads);
}

static struct br_running longest(struct br_step *step) {
    struct br_running_work found =
        br__workers_longest(BR_CONTAINER(step, struct command_step, step)->threads);
    const struct br_call *call = br__workers_call_of(found.work);
    if (!call || call->run != run_process)
        return (struct br_running){0};
    return (struct br_running){((struct task *)call->user)->group->items[0], found.started_ns};
}

static void free_step(struct br_step *step) {
    struct command_step *self = BR_CONTAINER(step, struct command_step, step);
    br__grouper_release(&self->grouper);
    br_workers_free(self->threads);
    br_limiter_free(self->slots);
    br__launcher_close(&self->launcher);
    br__output_folders_release(&self->folders);
    free(self);
}

static struct br_error *open_step(struct br_step_host *host, const void *settings, unsigned limit,
                                  struct br_step **out) {
    const struct br_command_settings *command = settings;
    struct command_step *self = malloc(sizeof *self);
    if (!self)
        return br_error_no_memory();
    *self = (struct command_step){
        .step = {.take = take, .drain = drain, .peak = peak, .longest = longest, .free = free_step},
        .host = host,
        .settings = command,
        .grouper = {.host = host,
                    .most_items = command->groups->most,
                    .limit = limit,
                    .measure = measure,
                    .on_group = take_group},
        .slots = br_limiter_new(host->runtime,
                                &(struct br_limiter_options){limit, command->interval_ns}),
    };
    *out = &self->step;
    if (command->output)
        br__output_folders_init(&self->folders);
    struct br_error *err = br__launcher_open(&self->launcher, host, command);
    if (err || !self->slots)
        return err ? err : br_error_no_memory();
    if (command->groups->is_batched) {
        self->grouper.most_bytes = br__command_template_room(&self->launcher.template);
        br__grouper_open(&self->grouper);
    }
    const struct br_workers_options options = {
        .threads = limit, .name = "command", .queue_limit = SIZE_MAX};
    return br_workers_new(host->runtime, &options, &self->threads);
}

/* An item that has failed already must give up its output and its place in the order. */
static bool wants(const void *settings, const struct br_item *item) {
    const struct br_command_settings *command = settings;
    return !item->outcome.error || item->outcome.output ||
           (command->keep_order && item->output_order != BR_NO_OUTPUT_ORDER);
}

const struct br_step_kind br__command_step = {.wants = wants,
                                              .open = open_step,
                                              .least_limit = 1,
                                              .scales_with_cpus = true,
                                              .has_thread_per_slot = true,
                                              .descriptors = 6};
