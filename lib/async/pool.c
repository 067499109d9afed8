#include <batchrun/pool.h>

#include <stdlib.h>

#include "base/common.h"

struct load {
    size_t items, bytes;
};

struct br_pool {
    struct br_pool_options options;
    struct br_tally tally;
    struct br_signal *stopping, *cancelling;
    struct br_promise *done;
    struct br_waiter waiter;
    struct br_error *source_error;
    struct load window, parked;
    bool asking, drained;
};

struct br_pool *br_pool_new(struct br_runtime *runtime, const struct br_pool_options *options) {
    struct br_pool *pool = calloc(1, sizeof *pool);
    if (!pool)
        return NULL;
    pool->options = *options;
    pool->options.window = BR_MAX(BR_MAX(options->window, options->batch), 1);
    pool->tally.mode = options->mode;
    pool->tally.max_failures = options->max_failures;
    pool->cancelling = br_signal_any(runtime, &options->signal, 1);
    pool->stopping = br_signal_any(runtime, &pool->cancelling, 1);
    pool->done = br_promise_new(runtime);
    if (pool->cancelling && pool->stopping && br_promise_state(pool->done) == BR_PENDING)
        return pool;
    br_pool_free(pool);
    return NULL;
}

void br_pool_free(struct br_pool *pool) {
    if (!pool)
        return;
    br_signal_release(pool->stopping);
    br_signal_release(pool->cancelling);
    br_promise_release(pool->done);
    br_error_free(pool->source_error);
    free(pool);
}

static void stop_if_decided(struct br_pool *pool) {
    enum br_decision decision = pool->tally.decision;
    if (decision == BR_UNDECIDED || br_signal_reason(pool->stopping))
        return;
    if (decision == BR_DECIDED_GOOD || pool->tally.mode == BR_RACE)
        br_signal_abort(pool->cancelling,
                        br_error_new(BR_CANCELLED, "another item finished first"));
    else
        br_signal_abort(pool->stopping, br_error_new(BR_CANCELLED, "too many items failed"));
}

static size_t room(const struct br_pool *pool) {
    const struct br_pool_options *options = &pool->options;
    if (pool->window.items >= options->window ||
        (options->window_bytes && pool->window.bytes >= options->window_bytes))
        return 0;
    size_t free_slots = options->window - pool->window.items;
    if (!options->batch)
        return free_slots;
    return free_slots >= options->batch ? options->batch : 0;
}

static br_settled_fn on_batch;

static void advance(struct br_pool *pool) {
    stop_if_decided(pool);
    if (pool->asking)
        return;
    if (!pool->drained && !pool->source_error && !br_signal_reason(pool->stopping)) {
        struct br_iterator *source = pool->options.source;
        size_t most = room(pool);
        pool->asking = most > 0;
        if (pool->asking)
            br_promise_await(source->next(source, most, pool->stopping), &pool->waiter, on_batch,
                             pool);
    } else if (!pool->window.items && !pool->parked.items) {
        if (pool->source_error)
            br_promise_reject(pool->done, br_error_ref(pool->source_error));
        else
            br_promise_resolve(pool->done, NULL, NULL);
    }
}

static void on_batch(struct br_promise *settled, void *user) {
    struct br_pool *pool = user;
    struct br_batch *batch = br_promise_value(settled);
    bool begins = false;
    stop_if_decided(pool);
    if (br_signal_reason(pool->stopping)) {
        pool->drained = batch && batch->last && !batch->count;
    } else if (!batch) {
        pool->source_error = br_error_ref(br_promise_error(settled));
        pool->drained = !pool->source_error;
    } else {
        pool->drained = batch->last;
        pool->window.items += batch->count;
        for (size_t i = 0; pool->options.weigh && i < batch->count; i++)
            pool->window.bytes += pool->options.weigh(batch->items[i]);
        begins = batch->count;
    }
    /* The source works on the next batch while this one is being started. */
    pool->asking = false;
    advance(pool);
    if (begins)
        pool->options.begin(pool, batch, pool->options.user);
}

struct br_promise *br_pool_run(struct br_pool *pool) {
    advance(pool);
    return br_promise_ref(pool->done);
}

void br_pool_leave(struct br_pool *pool, size_t bytes) {
    pool->window.items--;
    pool->window.bytes -= bytes;
    advance(pool);
}

static void move_item(struct load *from, struct load *to, size_t bytes) {
    *from = (struct load){from->items - 1, from->bytes - bytes};
    *to = (struct load){to->items + 1, to->bytes + bytes};
}

bool br_pool_park(struct br_pool *pool, size_t bytes) {
    if (pool->parked.bytes + bytes > pool->options.parked_bytes)
        return false;
    move_item(&pool->window, &pool->parked, bytes);
    advance(pool);
    return true;
}

void br_pool_unpark(struct br_pool *pool, size_t bytes) {
    move_item(&pool->parked, &pool->window, bytes);
}

struct br_tally *br_pool_tally(struct br_pool *pool) {
    return &pool->tally;
}

struct br_signal *br_pool_stopping(struct br_pool *pool) {
    return pool->stopping;
}

struct br_signal *br_pool_cancelling(struct br_pool *pool) {
    return pool->cancelling;
}

bool br_pool_is_full(const struct br_pool *pool) {
    return !pool->asking && !room(pool);
}

bool br_pool_drained(const struct br_pool *pool) {
    return pool->drained;
}
