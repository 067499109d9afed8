/*
 * A thread only reads its item, and leaves its results in the attempt. So if it gets stuck, the
 * loop can go on with a copy of the item, and leave the task to the thread.
 */
#include "step/code/attempts.h"

#include <stdlib.h>

#include <batchrun/limiter.h>

#include "async/workers.h"
#include "base/list.h"

enum { TASKS_PER_SUBMIT = 512 };

/* An abandoned thread may use `work` and `run` after the job has freed the step. */
struct br_attempts {
    struct br_shared shared;
    struct br_code_work work;
    struct br_run_state *run;
    struct br_step_host *host;
    struct br_tally *tally;
    struct br_workers *threads;
    struct br_limiter *slots; /* only under --rate, or for work that holds its slot */
    struct br_link in_order;  /* of tasks, if the items must leave as they came */
};

struct task {
    struct br_attempt attempt;
    struct br_attempts *self;
    struct br_link link;
    struct br_waiter waiter;
    uint64_t elapsed_ns;
    unsigned earlier_attempts; /* at the larger groups that it was part of */
    bool has_slot, is_parked, is_done;
    atomic_bool is_half_freed; /* abandoned, and either the loop or the thread has let go */
    struct br_item *items[];
};

static void release_attempts(void *user) {
    struct br_attempts *self = user;
    if (!br__shared_unref(&self->shared, 1))
        return;
    if (self->work.free_state)
        self->work.free_state(self->work.state);
    br__run_state_release(self->run);
    free(self);
}

static void free_extra(struct task *task) {
    if (task->attempt.extra)
        task->self->work.free_extra(task->attempt.extra);
    task->attempt.extra = NULL;
}

static void release_results(struct task *task) {
    struct br_attempt *attempt = &task->attempt;
    br_error_free(attempt->error);
    br__buf_release(&attempt->record);
    br__buf_release(&attempt->picked);
    free_extra(task);
}

static struct task *new_task(struct br_attempts *self, struct br_item *const *items, size_t count) {
    struct task *task = malloc(sizeof *task + count * sizeof(struct br_item *));
    if (!task)
        return NULL;
    *task = (struct task){.attempt = {.items = task->items, .count = count}, .self = self};
    for (size_t i = 0; i < count; i++)
        task->items[i] = items[i];
    return task;
}

static void free_task(struct task *task) {
    release_results(task);
    free(task);
}

static void release_abandoned(void *user) {
    struct task *task = user;
    if (!atomic_exchange(&task->is_half_freed, true))
        return;
    br__item_free(task->items[0]);
    free_task(task);
}

/* `hand_over` is the host's `pass` or `drop`. */
static void hand_back(struct task *task,
                      void (*hand_over)(struct br_step_host *, struct br_item *)) {
    br__list_remove(&task->link);
    for (size_t i = 0; i < task->attempt.count; i++)
        hand_over(task->self->host, task->items[i]);
    free_task(task);
}

static void pass_those_in_turn(struct br_attempts *self) {
    while (!br__list_empty(&self->in_order)) {
        struct task *first = BR_CONTAINER(self->in_order.next, struct task, link);
        if (!first->is_done)
            return;
        hand_back(first, self->host->pass);
    }
}

static void release_slot(struct task *task) {
    if (task->has_slot)
        br_limiter_release(task->self->slots);
    task->has_slot = false;
}

static void leave(struct task *task) {
    struct br_attempts *self = task->self;
    free_extra(task); /* not kept while it waits its turn, since threads may be waiting for room */
    release_slot(task);
    task->is_done = true;
    if (!self->work.settings->keeps_item_order || task->items[0]->outcome.error)
        hand_back(task, self->host->pass);
    pass_those_in_turn(self);
}

static void on_concluded(struct br_promise *settled, void *user) {
    struct task *task = user;
    for (size_t i = 0; i < task->attempt.count; i++)
        br__item_fail(task->items[i], br_error_ref(br_promise_error(settled)));
    leave(task);
}

static void conclude(struct task *task) {
    const struct br_code_work *work = &task->self->work;
    if (task->is_parked)
        br_pool_unpark(task->self->host->pool, task->items[0]->weight);
    struct br_promise *concluded =
        work->conclude ? work->conclude(work->state, &task->attempt) : NULL;
    if (concluded)
        br_promise_await(concluded, &task->waiter, on_concluded, task);
    else
        leave(task);
}

static void keep_results(struct task *task) {
    struct br_attempt *attempt = &task->attempt;
    for (size_t i = 0; i < attempt->count; i++) {
        struct br_item *item = task->items[i];
        item->outcome.attempts = task->earlier_attempts + attempt->number;
        item->outcome.elapsed_ns += task->elapsed_ns;
        if (attempt->error && !item->outcome.error)
            br__item_fail(item, br_error_ref(attempt->error));
    }
    /* The other results are only for an item that is alone. */
    struct br_item *item = task->items[0];
    if (attempt->stamp.inode)
        item->stamp = attempt->stamp;
    if (attempt->picked.length || attempt->picked.failed)
        br__item_set_text(item, &item->outcome.picked, br__buf_take(&attempt->picked));
    if (!item->outcome.error && (attempt->record.length || attempt->record.failed))
        br__item_replace_json(item, &attempt->record);
}

static bool has_begun(const struct task *task) {
    return task->attempt.number || task->earlier_attempts;
}

static bool will_halve(const struct task *task) {
    return task->attempt.error && task->attempt.may_halve && task->attempt.count > 1;
}

static bool will_retry(const struct task *task) {
    const struct br_attempt *attempt = &task->attempt;
    return attempt->error && attempt->may_repeat &&
           attempt->number <= task->self->work.settings->retry.retries;
}

/* Ends a task whose next attempt cannot begin. One that has had none ends in neither list. */
static void give_up(struct task *task, const struct br_error *reason) {
    struct br_attempts *self = task->self;
    if (has_begun(task) || reason->code != BR_CANCELLED) {
        task->attempt.error = br_error_ref(reason);
        keep_results(task);
        conclude(task);
        return;
    }
    hand_back(task, self->host->drop);
    pass_those_in_turn(self);
}

static void *run(void *item, struct br_worker *worker, void *user) {
    const struct br_attempts *self = user;
    struct task *task = item;
    uint64_t start = uv_hrtime();
    self->work.run(self->work.state, &task->attempt, worker);
    task->attempt.elapsed_ns = uv_hrtime() - start;
    return task;
}

/* It is counted before its thread claims another, so that a failure keeps that from starting. */
static void commit(void *result, void *user) {
    const struct br_attempts *self = user;
    struct task *task = result;
    task->elapsed_ns += task->attempt.elapsed_ns;
    if (task->attempt.never_began || will_halve(task) || will_retry(task))
        return;
    keep_results(task);
    for (size_t i = 0; i < task->attempt.count; i++)
        br__route_count(self->host->route, task->items[i], self->tally);
}

/* Leaves `stuck` to its thread, and gives the task that takes its place. NULL after a fault. */
static struct task *replace(struct task *stuck, const struct br_work_end *end) {
    struct br_attempts *self = stuck->self;
    struct br_item *item = br__item_copy(stuck->items[0]);
    struct task *task = item ? new_task(self, &item, 1) : NULL;
    if (task) {
        task->attempt.number = stuck->attempt.number;
        task->attempt.error = br_error_ref(end->error);
        task->attempt.may_repeat = end->error->code == BR_TIMEOUT;
        task->elapsed_ns = stuck->elapsed_ns + end->elapsed_ns;
        task->is_parked = stuck->is_parked;
        if (stuck->link.next)
            br__list_append(&stuck->link, &task->link);
    } else {
        br__item_free(item);
        self->host->fail(self->host, br_error_no_memory());
        if (stuck->is_parked)
            br_pool_unpark(self->host->pool, stuck->items[0]->weight);
        br_pool_leave(self->host->pool, stuck->items[0]->weight);
    }
    br__list_remove(&stuck->link);
    release_abandoned(stuck);
    return task;
}

static void start(struct task *task);

static void on_waited(struct br_promise *settled, void *user) {
    if (br_promise_error(settled))
        give_up(user, br_promise_error(settled));
    else
        start(user);
}

static void clear_results(struct task *task) {
    struct br_attempt *attempt = &task->attempt;
    release_results(task);
    *attempt = (struct br_attempt){
        .items = task->items, .count = attempt->count, .number = attempt->number};
}

static void wait_to_retry(struct task *task) {
    struct br_step_host *host = task->self->host;
    const struct br_code_settings *settings = task->self->work.settings;
    clear_results(task);
    /* Where the order is kept, the items behind it must wait anyway. */
    if (!task->is_parked && !settings->keeps_item_order)
        task->is_parked = br_pool_park(host->pool, task->items[0]->weight);
    uint64_t ms = br_backoff_ms(&settings->retry.backoff, task->attempt.number, arc4random());
    br_promise_await(br_sleep(host->runtime, ms, br_pool_cancelling(host->pool)), &task->waiter,
                     on_waited, task);
}

static void halve(struct task *task) {
    size_t kept = (task->attempt.count + 1) / 2;
    struct task *later = new_task(task->self, task->items + kept, task->attempt.count - kept);
    clear_results(task);
    if (!later) {
        give_up(task, br_error_no_memory());
        return;
    }
    task->earlier_attempts += task->attempt.number;
    task->attempt.number = 0;
    task->attempt.count = kept;
    later->earlier_attempts = task->earlier_attempts;
    later->elapsed_ns = task->elapsed_ns;
    start(task);
    start(later);
}

static void on_abandoned(struct task *stuck, const struct br_work_end *end) {
    struct br_attempts *self = stuck->self;
    struct task *task = replace(stuck, end);
    if (!task) {
        pass_those_in_turn(self);
    } else if (will_retry(task)) {
        wait_to_retry(task);
    } else {
        keep_results(task);
        conclude(task);
    }
}

static void on_not_begun(struct task *task, const struct br_error *reason) {
    if (task->has_slot)
        br_limiter_decline(task->self->slots);
    task->has_slot = false;
    task->attempt.number--;
    give_up(task, reason);
}

static void done(const struct br_work_end *end, void *user) {
    struct br_attempts *self = user;
    struct task *task = end->item;
    bool is_abandoned = end->elapsed_ns;
    if (!is_abandoned && (end->error || task->attempt.never_began)) {
        struct br_error *reason =
            end->error ? br_error_ref(end->error) : br_error_new(BR_CANCELLED, "not started");
        on_not_begun(task, reason);
        br_error_free(reason);
        return;
    }
    /* An abandoned thread may still be writing to its attempt. */
    bool is_last = !is_abandoned && !will_halve(task) && !will_retry(task);
    if (!is_last || !self->work.holds_slot)
        release_slot(task);
    if (is_abandoned)
        on_abandoned(task, end);
    else if (is_last)
        conclude(task);
    else if (will_halve(task))
        halve(task);
    else
        wait_to_retry(task);
}

/* The tasks are all new, or there is only one. */
static void submit(struct br_attempts *self, struct task **tasks, size_t count) {
    if (!count)
        return;
    const struct br_work work = {
        .items = (void *const *)tasks,
        .count = count,
        .run = run,
        .commit = commit,
        .done = done,
        .discard = release_abandoned,
        .release = release_attempts,
        .signal = self->work.ends_itself ? NULL : br_pool_cancelling(self->host->pool),
        .tally = has_begun(tasks[0]) ? NULL : self->tally,
        .user = self,
    };
    for (size_t i = 0; i < count; i++)
        tasks[i]->attempt.number++;
    br__shared_ref(&self->shared, 1);
    struct br_promise *submitted = br_workers_submit(self->threads, &work);
    const struct br_error *refusal = br_promise_error(submitted);
    for (size_t i = 0; refusal && i < count; i++)
        on_not_begun(tasks[i], refusal);
    if (refusal)
        br__shared_unref(&self->shared, 1); /* never the last, since the step has one */
    br_promise_ignore(submitted);
}

static void on_slot(struct br_promise *settled, void *user) {
    struct task *task = user;
    task->has_slot = !br_promise_error(settled);
    if (task->has_slot)
        submit(task->self, &task, 1);
    else
        give_up(task, br_promise_error(settled));
}

static bool has_failed_already(const struct task *task) {
    return task->attempt.count == 1 && task->items[0]->outcome.error;
}

static void start(struct task *task) {
    struct br_attempts *self = task->self;
    if (has_failed_already(task)) {
        conclude(task);
    } else if (self->slots) {
        struct br_pool *pool = self->host->pool;
        struct br_signal *signal =
            has_begun(task) ? br_pool_cancelling(pool) : br_pool_stopping(pool);
        br_promise_await(br_limiter_acquire(self->slots, signal), &task->waiter, on_slot, task);
    } else {
        submit(self, &task, 1);
    }
}

/* Out of memory, it passes the items on as failed, and gives NULL. */
static struct task *admit(struct br_attempts *self, struct br_item *const *items, size_t count) {
    struct task *task = new_task(self, items, count);
    if (task && self->work.settings->keeps_item_order)
        br__list_append(&self->in_order, &task->link);
    for (size_t i = 0; !task && i < count; i++) {
        br__item_fail(items[i], br_error_no_memory());
        self->host->pass(self->host, items[i]);
    }
    return task;
}

void br__attempts_take(struct br_attempts *attempts, struct br_item **items, size_t count) {
    struct task *tasks[TASKS_PER_SUBMIT];
    for (size_t next = 0; next < count;) {
        size_t ready = 0;
        while (next < count && ready < BR_COUNT(tasks)) {
            struct task *task = admit(attempts, &items[next++], 1);
            if (task && (attempts->slots || has_failed_already(task)))
                start(task);
            else if (task)
                tasks[ready++] = task;
        }
        submit(attempts, tasks, ready);
    }
}

void br__attempts_take_group(struct br_attempts *attempts, struct br_group *group) {
    struct task *task = admit(attempts, group->items, group->count);
    free(group);
    if (task)
        start(task);
}

struct br_workers *br__attempts_threads(const struct br_attempts *attempts) {
    return attempts->threads;
}

struct br_running br__attempts_longest(const struct br_attempts *attempts) {
    struct br_running_work found = br__workers_longest(attempts->threads);
    if (!found.work || found.work->run != run)
        return (struct br_running){0};
    return (struct br_running){((struct task *)found.item)->items[0], found.started_ns};
}

struct br_error *br__attempts_new(struct br_step_host *host, unsigned limit,
                                  const struct br_code_work *work, struct br_attempts **out) {
    struct br_attempts *self = *out = malloc(sizeof *self);
    if (!self) {
        if (work->free_state)
            work->free_state(work->state);
        return br_error_no_memory();
    }
    *self = (struct br_attempts){.shared.refs = 1,
                                 .work = *work,
                                 .run = br__run_state_ref(host->run),
                                 .host = host,
                                 .tally = br_pool_tally(host->pool)};
    br__list_init(&self->in_order);
    const struct br_limiter_options slots = {limit, work->settings->interval_ns};
    bool needs_slots = slots.interval_ns || work->holds_slot;
    if (needs_slots && !(self->slots = br_limiter_new(host->runtime, &slots)))
        return br_error_no_memory();
    const struct br_workers_options options = {
        .threads = limit,
        .name = work->name,
        .queue_limit = SIZE_MAX, /* the pool's window bounds it */
        .timeout_ms = work->ends_itself ? 0 : work->settings->timeout_ms,
        .free_local = work->free_local,
    };
    return br_workers_new(host->runtime, &options, &self->threads);
}

void br__attempts_free(struct br_attempts *attempts) {
    if (!attempts)
        return;
    br_workers_free(attempts->threads);
    br_limiter_free(attempts->slots);
    release_attempts(attempts);
}
