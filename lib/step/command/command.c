/*
 * A command for each item. An attempt holds its slot until its output is printed, so a slow reader
 * slows the commands down. Only the last attempt's output is printed.
 */
#include <ctype.h>
#include <signal.h>
#include <stdlib.h>

#include <batchrun/limiter.h>

#include "async/signal.h"
#include "base/utf8.h"
#include "step/command/printer.h"
#include "step/command/process.h"
#include "step/secrets.h"

enum {
    TAIL_SIZE = 1024,
    SEARCHED_SIZE = 8 * TAIL_SIZE, /* more, so that a secret which the tail cuts in two is found */
    READER_GRACE_MS = 3000,        /* after an interruption, before a stalled reader is given up */
};

struct command_step {
    struct br_step step;
    struct br_step_host *host;
    const struct br_command_settings *settings;
    struct br_command_template template;
    struct br_spawner spawner;
    struct br_limiter *slots;
    struct br_workers *threads;
    struct br_printer *printer;
    struct br_signal *give_up;
    struct br_timer *give_up_timer;
    struct br_listener on_cancel, on_interrupt, on_hurry;
};

struct task {
    struct command_step *self;
    struct br_item *item;
    struct br_waiter waiter;
    unsigned attempts;
    bool will_retry, parked;
    /* Set by the worker. */
    struct br_process_end end;
    struct br_error *error;
};

static struct br_error *run_process(struct br_worker *worker, void *user, void **value) {
    (void)worker, (void)value;
    struct task *task = user;
    struct br_item *item = task->item;
    uint64_t start = uv_hrtime();
    struct br_invocation invocation = {0};
    task->error = item->stamp.inode ? br__file_check_still(item->name, &item->stamp) : NULL;
    if (!task->error)
        task->error = br__invocation_make(&invocation, &task->self->template, item, task->attempts);
    if (!task->error)
        task->error = br__process_run(&task->self->spawner, &invocation, &task->end);
    br__invocation_release(&invocation);
    /* The command may change its file, so later steps compare with how it was left. */
    if (item->kind == BR_ITEM_FILE)
        item->stamp = br__stamp_at(item->name);
    item->outcome.elapsed_ns += uv_hrtime() - start;
    return NULL;
}

/* Adds the end of what a command wrote, without the item's secrets. On error, `said` fails. */
static void read_output_end(struct br_buf *said, const struct br_capture *capture,
                            const struct br_item *item) {
    uint64_t total = br__capture_length(capture);
    size_t length = (size_t)BR_MIN(total, SEARCHED_SIZE);
    if (!length || !br__buf_extend(said, length))
        return;
    if (br__capture_read(capture, total - length, said->data, length) < 0)
        said->failed = true;
    else if (item->kind == BR_ITEM_URL)
        br__secrets_hide_url(said, item->name);
}

/* Adds ": " and the last whole lines of `said`, unless it is blank. */
static void add_tail(struct br_buf *words, const struct br_buf *said) {
    bool is_cut = said->length > TAIL_SIZE;
    size_t end = BR_MIN(said->length, TAIL_SIZE);
    const char *tail = said->data + said->length - end;
    while (end && isspace((unsigned char)tail[end - 1]))
        end--;
    const char *line_end = is_cut ? memchr(tail, '\n', end) : NULL;
    size_t start = line_end ? (size_t)(line_end - tail) : 0;
    while (start < end && (isspace((unsigned char)tail[start]) || br__utf8_continues(tail[start])))
        start++;
    if (start < end)
        br__buf_add_text(words, is_cut ? ": ..." : ": ");
    for (; start < end; start++)
        br__buf_add_char(words, (char)(tail[start] ? tail[start] : ' '));
}

static struct br_error *describe_end(const struct br_process_end *end, uint64_t timeout_ms) {
    if (end->cause == BR_ENDED_BY_TIMEOUT)
        return br__signal_timeout_reason(timeout_ms);
    if (!end->signal)
        return br_error_new(BR_EXIT, "exited with status %d", end->exit);
    if (sigabbrev_np(end->signal))
        return br_error_new(BR_SIGNAL, "killed by SIG%s", sigabbrev_np(end->signal));
    return br_error_new(BR_SIGNAL, "killed by signal %d", end->signal);
}

static struct br_error *describe_failure(const struct task *task) {
    struct br_error *how = describe_end(&task->end, task->self->settings->timeout_ms);
    struct br_buf said = {0}, tail = {0};
    read_output_end(&said, &task->end.output[1], task->item);
    if (said.length && !said.failed)
        add_tail(&tail, &said);
    struct br_error *err = br_error_new(how->code, "%s%s", how->message, br__buf_text(&tail));
    br__buf_release(&said);
    br__buf_release(&tail);
    br_error_free(how);
    return err->code == BR_TIMEOUT ? br_error_retryable(err) : err;
}

static void discard_output(struct task *task) {
    br__capture_release(&task->end.output[0]);
    br__capture_release(&task->end.output[1]);
}

/* Output that cannot be printed is lost for every item, so it ends the run. */
static struct br_promise *on_print_error(const struct br_error *error, void *user) {
    struct br_step_host *host = user;
    host->fail(host, br_error_ref(error));
    return br_promise_rejected(host->runtime, br_error_ref(error));
}

static struct br_promise *print(struct command_step *self, uint64_t order,
                                struct br_capture output[2]) {
    return br_promise_catch(br__printer_put(self->printer, order, output), on_print_error,
                            self->host);
}

/* Notes in the outcome how the process ended, and returns the attempt's error or NULL. */
static struct br_error *record_end(const struct task *task) {
    const struct br_process_end *end = &task->end;
    struct br_outcome *outcome = &task->item->outcome;
    outcome->exit = outcome->signal = BR_ABSENT;
    if (task->error)
        return task->error;
    if (end->signal)
        outcome->signal = end->signal;
    else
        outcome->exit = end->exit;
    bool failed = end->cause == BR_ENDED_BY_TIMEOUT || end->signal || end->exit;
    return failed ? describe_failure(task) : NULL;
}

/* A command that ran may do better next time. A failure to start it usually repeats. */
static bool should_retry(const struct task *task, const struct br_error *err) {
    if (!err || task->attempts > task->self->settings->retry.retries)
        return false;
    return !task->error || (err->retryable && err->code != BR_CHANGED);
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
    struct br_error *err = record_end(task);
    task->will_retry = should_retry(task, err);
    if (task->will_retry) {
        discard_output(task);
        task->parked = task->parked || br_pool_park(host->pool, task->item->weight);
        return br_promise_rejected(host->runtime, err);
    }
    /* Counted while the slot is still held, so that a failure keeps the next item from starting. */
    br__item_fail(task->item, err);
    br__route_count(host->route, task->item, br_pool_tally(host->pool));
    return print(task->self, task->item->output_order, task->end.output);
}

static struct br_signal *signal_for(const struct task *task) {
    struct br_pool *pool = task->self->host->pool;
    return task->attempts ? br_pool_cancelling(pool) : br_pool_stopping(pool);
}

static struct br_promise *start(void *user) {
    struct task *task = user;
    struct command_step *self = task->self;
    const struct br_error *reason = br_signal_reason(signal_for(task));
    if (reason)
        return br_promise_rejected(self->host->runtime, br_error_ref(reason));
    if (!task->attempts && br_pool_tally(self->host->pool)->decision != BR_UNDECIDED)
        return br_promise_rejected(self->host->runtime, br_error_new(BR_CANCELLED, "not started"));
    br__item_begin(task->item);
    task->item->outcome.attempts = ++task->attempts;
    task->end = (struct br_process_end){0};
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

static void on_task_end(struct br_promise *settled, void *user) {
    struct task *task = user;
    struct br_step_host *host = task->self->host;
    struct br_item *item = task->item;
    const struct br_error *error = br_promise_error(settled);
    bool never_began =
        !task->attempts && !item->outcome.error && error && error->code == BR_CANCELLED;
    if (task->parked)
        br_pool_unpark(host->pool, item->weight);
    discard_output(task);
    free(task);
    if (never_began) {
        host->drop(host, item);
        return;
    }
    br__item_fail(item, br_error_ref(error));
    host->pass(host, item);
}

static void plan_command(struct command_step *self, struct br_item *item) {
    struct br_invocation invocation = {0};
    struct br_error *err = br__invocation_make(&invocation, &self->template, item, 1);
    if (!err)
        br__invocation_plan(&invocation, item);
    br__item_fail(item, err);
    br__invocation_release(&invocation);
}

static void take_item(struct command_step *self, struct br_item *item) {
    struct br_step_host *host = self->host;
    struct task *task = self->settings->dry_run ? NULL : malloc(sizeof *task);
    if (!task) {
        if (!self->settings->dry_run)
            br__item_fail(item, br_error_no_memory());
        else if (!item->outcome.error)
            plan_command(self, item);
        host->pass(host, item);
        return;
    }
    *task = (struct task){.self = self, .item = item};
    const struct br_retry_options options = {.attempt = attempt,
                                             .judge = judge,
                                             .retries = self->settings->retry.retries,
                                             .backoff = self->settings->retry.backoff,
                                             .signal = br_pool_cancelling(host->pool),
                                             .user = task};
    br_promise_await(item->outcome.error ? print(self, item->output_order, task->end.output)
                                         : br_retry(host->runtime, &options),
                     &task->waiter, on_task_end, task);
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
    return br_workers_call(self->threads,
                           &(struct br_call){.run = end_leftovers, .user = &self->spawner});
}

static struct br_promise *drain(struct br_step *step) {
    struct command_step *self = BR_CONTAINER(step, struct command_step, step);
    return br_promise_finally(print(self, BR_END_OF_OUTPUT, (struct br_capture[2]){0}),
                              after_output, self);
}

static void give_up(void *user) {
    br_signal_abort(((struct command_step *)user)->give_up,
                    br_error_new(BR_CANCELLED, "its output was not read in time"));
}

static void on_cancel(const struct br_error *reason, void *user) {
    (void)reason;
    br__spawner_stop(&((struct command_step *)user)->spawner);
}

static void on_interrupt(const struct br_error *reason, void *user) {
    (void)reason;
    br_timer_start(((struct command_step *)user)->give_up_timer, READER_GRACE_MS, 0);
}

static void on_hurry(const struct br_error *reason, void *user) {
    (void)reason;
    br__spawner_hurry(&((struct command_step *)user)->spawner);
    give_up(user);
}

static unsigned peak(struct br_step *step) {
    return br_workers_peak(BR_CONTAINER(step, struct command_step, step)->threads);
}

static void free_step(struct br_step *step) {
    struct command_step *self = BR_CONTAINER(step, struct command_step, step);
    br_listener_stop(&self->on_cancel);
    br_listener_stop(&self->on_interrupt);
    br_listener_stop(&self->on_hurry);
    br_timer_free(self->give_up_timer);
    br_signal_release(self->give_up);
    br__printer_free(self->printer);
    br_workers_free(self->threads);
    br_limiter_free(self->slots);
    br__spawner_close(&self->spawner);
    br__command_template_release(&self->template);
    free(self);
}

static struct br_error *open_step(struct br_step_host *host, const void *settings, unsigned limit,
                                  struct br_step **out) {
    const struct br_command_settings *command = settings;
    struct command_step *self = malloc(sizeof *self);
    if (!self)
        return br_error_no_memory();
    *self = (struct command_step){
        .step = {.take = take, .drain = drain, .peak = peak, .free = free_step},
        .host = host,
        .settings = command,
        .slots = br_limiter_new(host->runtime,
                                &(struct br_limiter_options){limit, command->interval_ns}),
        .give_up = br_signal_new(host->runtime),
        .give_up_timer = br_timer_new(host->runtime, give_up, self),
    };
    *out = &self->step;
    struct br_error *err =
        br__spawner_open(&self->spawner, command->timeout_ms, command->spool_folder);
    if (!err && !(self->slots && self->give_up && self->give_up_timer))
        err = br_error_no_memory();
    if (!err)
        err = br__command_template_prepare(&self->template, command, &host->run->trace);
    if (!err)
        err = br_workers_new(host->runtime,
                             &(struct br_workers_options){
                                 .threads = limit, .name = "command", .queue_limit = SIZE_MAX},
                             &self->threads);
    if (!err)
        err = br__printer_new(host, command, self->give_up, &self->printer);
    br_signal_listen(br_pool_cancelling(host->pool), &self->on_cancel, on_cancel, self);
    br_signal_listen(host->interrupted, &self->on_interrupt, on_interrupt, self);
    br_signal_listen(host->hurry, &self->on_hurry, on_hurry, self);
    return err;
}

/* An item that has failed already must still give up its place in the order of output. */
static bool wants(const void *settings, const struct br_item *item) {
    return !item->outcome.error || ((const struct br_command_settings *)settings)->keep_order;
}

const struct br_step_kind br__command_step = {.wants = wants,
                                              .open = open_step,
                                              .least_limit = 1,
                                              .scales_with_cpus = true,
                                              .has_thread_per_slot = true,
                                              .descriptors = 6};
