/*
 * A command for each item, or under --batch for each group. An attempt holds its slot until its
 * output is printed, so a slow reader slows the commands down. Only the last attempt's output is
 * printed.
 */
#include <errno.h>
#include <stdlib.h>

#include "base/error.h"
#include "format/json/json_buffer.h"
#include "item/pick.h"
#include "step/code/attempts.h"
#include "step/command/failure.h"
#include "step/command/launcher.h"
#include "step/command/output_file.h"

struct command_step {
    struct br_step step;
    struct br_step_host *host;
    const struct br_command_settings *settings;
    struct br_launcher launcher;
    struct br_output_folders folders;
    struct br_grouper grouper;
    struct br_attempts *attempts;
};

static bool has_succeeded(const struct br_process_end *end) {
    return end->cause == BR_ENDED_ITSELF && !end->signal && !end->exit;
}

/* Output that is no JSON has nothing to pick. */
static void pick(const struct br_command_settings *settings, const struct br_capture *output,
                 struct br_attempt *attempt) {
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
        attempt->error =
            br__error_first(attempt->error, br_error_wrap(br__error_reading(status),
                                                          "cannot pick from its output"));
    else if (fault == BR_JSON_NO_MEMORY)
        attempt->picked.failed = true;
    else if (!fault)
        br__picks_write(&attempt->picked, &settings->picks, tree.values);
    br__tree_release(&tree);
    br__buf_release(&text);
}

static struct br_error *explain_failure(const struct br_command_settings *settings,
                                        const struct br_attempt *attempt,
                                        const struct br_process_end *end) {
    struct br_error *how = br__failure_of(end, settings->timeout_ms);
    struct br_error *err = br__failure_add_output(how, end, attempt->items, attempt->count);
    if (attempt->count == 1 || settings->groups->bisect)
        return err;
    return br_error_wrap(err, "its batch of %zu failed (--bisect finds the items at fault)",
                         attempt->count);
}

/* Sets the results of an attempt whose process has run. */
static void judge_end(struct command_step *self, const struct br_command_run *run,
                      struct br_output_file *file, struct br_attempt *attempt) {
    struct br_process_end *end = attempt->extra;
    if (end->cause == BR_ENDED_BY_STOP) {
        attempt->error = br_error_ref(br__launcher_why_cancelled(&self->launcher));
        attempt->may_halve = false;
        br__process_end_release(end);
        return;
    }
    for (size_t i = 0; i < run->count; i++)
        br__failure_note_status(&run->items[i]->outcome, end);
    if (!has_succeeded(end))
        attempt->error = explain_failure(self->settings, attempt, end);
    else if (file->path)
        attempt->error = br__output_file_publish(file);
    attempt->may_repeat = true;
    if (self->settings->picks.count)
        pick(self->settings, &end->output[BR_STDOUT], attempt);
}

static void run_command(struct command_step *self, struct br_command_run run,
                        struct br_attempt *attempt) {
    struct br_output_file file = {.path = run.items[0]->outcome.output};
    struct br_invocation invocation = {0};
    struct br_error *err = file.path ? br__output_file_open(&file, &self->folders) : NULL;
    run.out = file.temporary;
    if (!err)
        err = br__invocation_make(&invocation, &self->launcher.template, &run);
    if (!err)
        err = br__process_run(&self->launcher.spawner, &invocation, attempt->extra);
    if (err) {
        /* A command that ran may do better next time, but a failure to start it usually repeats. */
        attempt->error = err;
        attempt->may_repeat = err->retryable;
    } else {
        judge_end(self, &run, &file, attempt);
    }
    br__output_file_release(&file);
    br__invocation_release(&invocation);
}

/* Lists the items that are good so far. One that has changed since its check fails alone. */
static void list_good_items(const struct br_attempt *attempt, struct br_buf *good) {
    for (size_t i = 0; i < attempt->count; i++) {
        struct br_item *item = attempt->items[i];
        item->outcome.exit = item->outcome.signal = BR_ABSENT;
        if (!item->outcome.error && item->stamp.inode)
            br__item_fail(item, br__file_check_still(item->name, &item->stamp));
        if (!item->outcome.error)
            br__buf_add(good, &item, sizeof(struct br_item *));
    }
}

static void run(void *state, struct br_attempt *attempt, struct br_worker *thread) {
    (void)thread;
    struct command_step *self = state;
    attempt->never_began = br__launcher_why_cancelled(&self->launcher);
    if (attempt->never_began)
        return;
    attempt->may_halve = self->settings->groups->bisect;
    attempt->extra = calloc(1, sizeof(struct br_process_end));
    struct br_buf good = {0};
    list_good_items(attempt, &good);
    const struct br_command_run run = {.items = (void *)good.data,
                                       .count = good.length / sizeof(struct br_item *),
                                       .attempt = attempt->number};
    if (good.failed || !attempt->extra)
        attempt->error = br_error_no_memory();
    else if (run.count)
        run_command(self, run, attempt);
    br__buf_release(&good);
    /* The command may change its files, so later steps compare with how they were left. */
    for (size_t i = 0; i < attempt->count; i++)
        if (attempt->items[i]->kind == BR_ITEM_FILE)
            attempt->items[i]->stamp = br__stamp_at(attempt->items[i]->name);
}

static void free_end(void *end) {
    br__process_end_release(end);
    free(end);
}

static void forget_output_if_failed(struct br_outcome *outcome) {
    if (!outcome->error)
        return;
    free((char *)outcome->output);
    outcome->output = NULL;
}

/* The output takes the first item's place in the order, and the others only give theirs up. */
static struct br_promise *conclude(void *state, const struct br_attempt *attempt) {
    struct command_step *self = state;
    struct br_item *const *items = attempt->items;
    struct br_process_end *end = attempt->extra;
    forget_output_if_failed(&items[0]->outcome);
    for (size_t i = 1; self->settings->keep_order && i < attempt->count; i++)
        br_promise_ignore(br__launcher_print(&self->launcher, items[i]->output_order, NULL));
    return br__launcher_print(&self->launcher, items[0]->output_order, end ? end->output : NULL);
}

static struct br_error *plan_command(struct command_step *self, struct br_item *const *items,
                                     size_t count) {
    struct br_output_file file = {.path = items[0]->outcome.output};
    struct br_invocation invocation = {0};
    struct br_error *err = file.path ? br__output_file_name(&file, &self->folders) : NULL;
    const struct br_command_run run = {
        .items = items, .count = count, .attempt = 1, .out = file.temporary};
    if (!err)
        err = br__invocation_make(&invocation, &self->launcher.template, &run);
    if (!err && file.path)
        br__output_file_plan(&file, &invocation, items[0]);
    else if (!err)
        br__invocation_plan(&invocation, items[0]);
    br__invocation_release(&invocation);
    free(file.temporary);
    return err;
}

static void plan(struct command_step *self, struct br_item *const *items, size_t count) {
    struct br_error *err = items[0]->outcome.error ? NULL : plan_command(self, items, count);
    for (size_t i = 0; i < count; i++) {
        br__item_fail(items[i], br_error_ref(err));
        forget_output_if_failed(&items[i]->outcome);
        self->host->pass(self->host, items[i]);
    }
    br_error_free(err);
}

static void take_group(struct br_grouper *grouper, struct br_group *group) {
    struct command_step *self = BR_CONTAINER(grouper, struct command_step, grouper);
    if (!self->settings->dry_run) {
        br__attempts_take_group(self->attempts, group);
        return;
    }
    plan(self, group->items, group->count);
    free(group);
}

static size_t measure(const struct br_grouper *grouper, const struct br_item *item) {
    const struct command_step *self = BR_CONTAINER(grouper, struct command_step, grouper);
    size_t size;
    br_error_free(br__command_template_measure(&self->launcher.template, item, &size));
    return size;
}

static void take_item(struct command_step *self, struct br_item *item) {
    bool is_batched = self->settings->groups->is_batched;
    if (is_batched && !item->outcome.error)
        br__item_fail(item,
                      br__command_template_measure(&self->launcher.template, item, &(size_t){0}));
    if (is_batched && !item->outcome.error)
        br__grouper_add(&self->grouper, &item, 1);
    else if (self->settings->dry_run)
        plan(self, &item, 1);
    else
        br__attempts_take(self->attempts, &item, 1);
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
    return br_workers_call(br__attempts_threads(self->attempts), &call);
}

static struct br_promise *drain(struct br_step *step) {
    struct command_step *self = BR_CONTAINER(step, struct command_step, step);
    return br_promise_finally(br__launcher_print(&self->launcher, BR_END_OF_OUTPUT, NULL),
                              after_output, self);
}

static unsigned peak(struct br_step *step) {
    struct command_step *self = BR_CONTAINER(step, struct command_step, step);
    return br_workers_peak(br__attempts_threads(self->attempts));
}

static struct br_running longest(struct br_step *step) {
    return br__attempts_longest(BR_CONTAINER(step, struct command_step, step)->attempts);
}

static void free_step(struct br_step *step) {
    struct command_step *self = BR_CONTAINER(step, struct command_step, step);
    br__grouper_release(&self->grouper);
    br__attempts_free(self->attempts);
    br__launcher_close(&self->launcher);
    br__output_folders_release(&self->folders);
    free(self);
}

static struct br_error *open_step(struct br_step_host *host, const void *settings, unsigned limit,
                                  struct br_step **out) {
    const struct br_code_settings *code = settings;
    const struct br_command_settings *command = code->command;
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
    };
    *out = &self->step;
    if (command->output)
        br__output_folders_init(&self->folders);
    struct br_error *err = br__launcher_open(&self->launcher, host, command);
    if (err)
        return err;
    if (command->groups->is_batched) {
        self->grouper.most_bytes = br__command_template_room(&self->launcher.template);
        br__grouper_open(&self->grouper);
    }
    const struct br_code_work work = {.name = "command",
                                      .settings = code,
                                      .run = run,
                                      .ends_itself = true,
                                      .holds_slot = true,
                                      .conclude = conclude,
                                      .free_extra = free_end,
                                      .state = self};
    return br__attempts_new(host, limit, &work, &self->attempts);
}

/* An item that has failed already must give up its output and its place in the order. */
static bool wants(const void *settings, const struct br_item *item) {
    const struct br_command_settings *command =
        ((const struct br_code_settings *)settings)->command;
    return !item->outcome.error || item->outcome.output ||
           (command->keep_order && item->output_order != BR_NO_OUTPUT_ORDER);
}

const struct br_step_kind br__command_step = {.wants = wants,
                                              .open = open_step,
                                              .least_limit = 1,
                                              .scales_with_cpus = true,
                                              .has_thread_per_slot = true,
                                              .descriptors = 6};
