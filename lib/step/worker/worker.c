/* --worker: each thread keeps one copy of the command running, and asks it about each item. */
#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"
#include "step/command/failure.h"
#include "step/command/launcher.h"
#include "step/secrets.h"
#include "step/worker/conversation.h"
#include "stream/file.h"

enum {
    MOST_LOSSES_IN_A_ROW = 20,
    SILENCE_MS = 5000, /* before the notice about flushing */
    PRINTER_LOOK_MS = 5,
    /* Ids are large and start at random, so a record that is printed does not pass for an answer.
     */
    LEAST_ID = 1000000000,
    ID_SPREAD = 500000000,
};

/* The threads pause while this much output waits to be printed. */
#define MOST_UNPRINTED (8 * BR_MIB)

struct worker_step {
    struct br_step step;
    const struct br_code_settings *settings;
    struct br_launcher launcher;
    struct br_invocation invocation;
    struct br_attempts *attempts;
    struct br_timer *silence;
    bool has_begun;
    struct br_promise *drained;
    size_t still_ending;

    /* The threads share these. */
    _Atomic uint64_t next_id;
    atomic_size_t unprinted;
    atomic_uint losses, slots_taken;
    atomic_bool has_answer, is_given_up;

    struct slot {
        struct worker_step *self;
        struct br_conversation conversation;
        struct br_waiter waiter;
    } slots[]; /* one for each thread */
};

/* What an attempt leaves for the loop, if there is anything. */
struct extra {
    struct worker_step *self;
    struct br_process_end end;
    size_t weight;
    bool has_status, stops_run;
};

static void free_extra(void *user) {
    struct extra *extra = user;
    extra->self->unprinted -= extra->weight;
    br__process_end_release(&extra->end);
    free(extra);
}

/* Output that has gone to a file holds a descriptor, and those are scarce. */
static size_t weigh(const struct br_capture *capture) {
    return capture->filed ? MOST_UNPRINTED / 2 : capture->tail.length;
}

static void keep_for_loop(struct extra extra, struct br_attempt *attempt) {
    extra.weight = weigh(&extra.end.output[BR_STDOUT]) + weigh(&extra.end.output[BR_STDERR]);
    if (!extra.weight && !extra.has_status && !extra.stops_run)
        return;
    struct extra *kept = attempt->extra = malloc(sizeof *kept);
    if (kept) {
        *kept = extra;
        extra.self->unprinted += extra.weight;
        return;
    }
    br__process_end_release(&extra.end);
    attempt->error = br__error_first(attempt->error, br_error_no_memory());
}

/* Retries do not count, or a few bad items that are tried again together would stop the run. */
static bool is_one_loss_too_many(struct worker_step *self, const struct br_attempt *attempt) {
    return attempt->number == 1 && ++self->losses == MOST_LOSSES_IN_A_ROW;
}

static void ask(struct worker_step *self, struct br_conversation *conversation,
                struct br_attempt *attempt) {
    struct extra extra = {.self = self};
    struct br_error *err =
        br__conversation_ask(conversation, self->next_id++, attempt->items[0], &extra.has_status);
    extra.end = conversation->end;
    conversation->end = (struct br_process_end){0};
    if (!err) {
        self->losses = 0;
        self->has_answer = true;
        br__worker_answer_apply(&conversation->answer, self->settings, attempt);
    } else if (extra.end.cause == BR_ENDED_BY_STOP) {
        br_error_free(err);
        attempt->error = br_error_ref(br__launcher_why_cancelled(&self->launcher));
        extra.has_status = false;
    } else {
        extra.stops_run = is_one_loss_too_many(self, attempt);
        attempt->may_repeat = !extra.stops_run && (extra.has_status || err->retryable);
        if (extra.has_status)
            err = br__failure_add_output(err, &extra.end, attempt->items, 1);
        attempt->error = err;
    }
    keep_for_loop(extra, attempt);
    if (extra.stops_run && attempt->extra)
        self->is_given_up = true;
}

static void run(void *state, struct br_attempt *attempt, struct br_worker *thread) {
    struct worker_step *self = state;
    while (self->unprinted > MOST_UNPRINTED && !br__launcher_why_cancelled(&self->launcher))
        uv_sleep(PRINTER_LOOK_MS);
    attempt->never_began = self->is_given_up || br__launcher_why_cancelled(&self->launcher);
    if (attempt->never_began)
        return;
    const struct br_item *item = attempt->items[0];
    bool was_checked = item->stamp.inode && attempt->number == 1;
    if (was_checked && (attempt->error = br__file_check_still(item->name, &item->stamp)))
        return;
    void **conversation = br_worker_local(thread);
    if (!*conversation)
        *conversation = &self->slots[self->slots_taken++].conversation;
    ask(self, *conversation, attempt);
    /* The worker may change its file, so later steps compare with how it was left. */
    if (item->kind == BR_ITEM_FILE)
        attempt->stamp = br__stamp_at(item->name);
}

static struct br_promise *conclude(void *state, const struct br_attempt *attempt) {
    struct worker_step *self = state;
    struct br_step_host *host = self->launcher.host;
    struct br_item *item = attempt->items[0];
    struct extra *extra = attempt->extra;
    if (extra && extra->has_status)
        br__failure_note_status(&item->outcome, &extra->end);
    if (extra && extra->stops_run)
        host->fail(host, br_error_wrap(br_error_ref(item->outcome.error),
                                       "%d workers in a row were lost before they answered",
                                       MOST_LOSSES_IN_A_ROW));
    if (!extra && !self->settings->command->keep_order)
        return NULL;
    return br__launcher_print(&self->launcher, item->output_order,
                              extra ? extra->end.output : NULL);
}

static void on_silence(void *user) {
    struct worker_step *self = user;
    if (!self->has_answer)
        br__notice(self->settings->command->callbacks,
                   "no worker has answered in %s; it must end each answer with a line break and "
                   "flush it, as with print(..., flush=True) or jq --unbuffered",
                   br__text_duration(SILENCE_MS).text);
}

static void plan(struct worker_step *self, struct br_item *item) {
    struct br_invocation shown = self->invocation;
    shown.input = (struct br_buf){0};
    br__worker_request_add(&shown.input, item->outcome.index + 1, item);
    if (item->kind == BR_ITEM_URL)
        br__secrets_hide_url(&shown.input, item->name);
    br__invocation_plan(&shown, item);
    br__buf_release(&shown.input);
}

static void take(struct br_step *step, struct br_item **items, size_t count) {
    struct worker_step *self = BR_CONTAINER(step, struct worker_step, step);
    if (self->settings->dry_run) {
        for (size_t i = 0; i < count; i++) {
            if (!items[i]->outcome.error)
                plan(self, items[i]);
            self->launcher.host->pass(self->launcher.host, items[i]);
        }
        return;
    }
    if (!self->has_begun)
        br_timer_start(self->silence, SILENCE_MS, 0);
    self->has_begun = true;
    br__attempts_take(self->attempts, items, count);
}

static struct br_error *end_worker(struct br_worker *thread, void *user, void **value) {
    (void)thread, (void)value;
    struct br_conversation *conversation = user;
    return conversation->is_running ? br__conversation_end(conversation) : NULL;
}

static void on_last_output(struct br_promise *settled, void *user) {
    (void)settled;
    struct worker_step *self = ((struct slot *)user)->self;
    if (--self->still_ending == 0)
        br_promise_resolve(self->drained, NULL, NULL);
}

static void on_worker_ended(struct br_promise *settled, void *user) {
    struct slot *slot = user;
    struct worker_step *self = slot->self;
    const struct br_error *error = br_promise_error(settled);
    if (error)
        br__notice(self->settings->command->callbacks, "a worker did not end well: %s",
                   error->message);
    br_promise_await(
        br__launcher_print(&self->launcher, BR_END_OF_OUTPUT, slot->conversation.end.output),
        &slot->waiter, on_last_output, slot);
}

static struct br_promise *drain(struct br_step *step) {
    struct worker_step *self = BR_CONTAINER(step, struct worker_step, step);
    br_timer_stop(self->silence);
    self->still_ending = self->slots_taken;
    if (!self->still_ending)
        return br__launcher_print(&self->launcher, BR_END_OF_OUTPUT, NULL);
    for (struct slot *slot = self->slots; slot < self->slots + self->slots_taken; slot++) {
        const struct br_call call = {.run = end_worker, .user = &slot->conversation};
        br_promise_await(br_workers_call(br__attempts_threads(self->attempts), &call),
                         &slot->waiter, on_worker_ended, slot);
    }
    return br_promise_ref(self->drained);
}

static struct br_running longest(struct br_step *step) {
    return br__attempts_longest(BR_CONTAINER(step, struct worker_step, step)->attempts);
}

static unsigned peak(struct br_step *step) {
    return BR_CONTAINER(step, struct worker_step, step)->slots_taken;
}

static void free_step(struct br_step *step) {
    struct worker_step *self = BR_CONTAINER(step, struct worker_step, step);
    br__attempts_free(self->attempts);
    for (size_t i = 0; i < self->slots_taken; i++) {
        /* One is still running only if memory ran out as the step was drained. */
        br__spawner_stop(&self->launcher.spawner);
        br_error_free(end_worker(NULL, &self->slots[i].conversation, NULL));
        br__conversation_release(&self->slots[i].conversation);
    }
    br_promise_ignore(self->drained);
    br_timer_free(self->silence);
    br__invocation_release(&self->invocation);
    br__launcher_close(&self->launcher);
    free(self);
}

static struct br_error *open_step(struct br_step_host *host, const void *settings, unsigned limit,
                                  struct br_step **out) {
    const struct br_code_settings *code = settings;
    struct worker_step *self = calloc(1, sizeof *self + limit * sizeof *self->slots);
    if (!self)
        return br_error_no_memory();
    self->step = (struct br_step){
        .take = take, .drain = drain, .peak = peak, .longest = longest, .free = free_step};
    self->settings = code;
    self->silence = br_timer_new(host->runtime, on_silence, self);
    self->drained = br_promise_new(host->runtime);
    self->next_id = LEAST_ID + arc4random_uniform(ID_SPREAD);
    *out = &self->step;
    const struct br_conversation conversation = {.spawner = &self->launcher.spawner,
                                                 .invocation = &self->invocation,
                                                 .max_size = code->max_size};
    for (size_t i = 0; i < limit; i++)
        self->slots[i] = (struct slot){.self = self, .conversation = conversation};
    const struct br_code_work work = {.name = "worker",
                                      .settings = code,
                                      .run = run,
                                      .ends_itself = true,
                                      .conclude = conclude,
                                      .free_extra = free_extra,
                                      .state = self};
    struct br_error *err = br__launcher_open(&self->launcher, host, code->command);
    if (!err && (!self->silence || br_promise_state(self->drained) != BR_PENDING))
        err = br_error_no_memory();
    if (!err)
        err = br__invocation_make_plain(&self->invocation, &self->launcher.template);
    return err ? err : br__attempts_new(host, limit, &work, &self->attempts);
}

/* An item that has failed already must still give up its place in the order of output. */
static bool wants(const void *settings, const struct br_item *item) {
    return !item->outcome.error || ((const struct br_code_settings *)settings)->command->keep_order;
}

const struct br_step_kind br__worker_step = {.wants = wants,
                                             .open = open_step,
                                             .least_limit = 1,
                                             .scales_with_cpus = true,
                                             .has_thread_per_slot = true,
                                             .descriptors = 8};
