/*
 * A pool draws items from an iterator while a window of unsettled items has room. br_map() is the
 * short way to use one; br_pool_new() serves work that is handed on in batches.
 */
#ifndef BATCHRUN_POOL_H
#define BATCHRUN_POOL_H

#include <batchrun/combine.h>
#include <batchrun/iterator.h>

struct br_map_options {
    struct br_iterator *source; /**< Borrowed until the map settles. */
    size_t limit;               /**< Items under way at once; 0 counts as 1. */
    enum br_mode mode;
    struct br_signal *signal;
    /**
     * Starts one item, which is borrowed until the returned promise settles. `signal` aborts when
     * the map is aborted, or when "any" or a race is decided.
     */
    struct br_promise *(*start)(void *item, size_t index, struct br_signal *signal, void *user);
    void *user;
};

/**
 * Settles like the combinator of the same mode, but only once every started item has settled.
 * If the source fails or the signal aborts before that is decided, it is rejected with that error.
 */
struct br_promise *br_map(struct br_runtime *runtime, const struct br_map_options *options);

struct br_pool;

struct br_pool_options {
    struct br_iterator *source;
    size_t window;       /**< Unsettled items at most; 0 counts as 1. */
    size_t batch;        /**< Unless 0, ask for this many at a time, and only when they all fit. */
    size_t window_bytes; /**< Unless 0, ask for no more while the items weigh this much. */
    size_t parked_bytes; /**< What parked items may weigh in all. */
    size_t (*weigh)(const void *item); /**< NULL: items weigh nothing. */
    enum br_mode mode;
    size_t max_failures; /**< See struct br_tally. */
    struct br_signal *signal;
    /** Starts a batch, borrowed until you return. Call br_pool_leave() once for each item. */
    void (*begin)(struct br_pool *pool, struct br_batch *batch, void *user);
    void *user;
};

/** NULL when out of memory. */
struct br_pool *br_pool_new(struct br_runtime *runtime, const struct br_pool_options *options);

/** Not between br_pool_run() and the settling of its promise. Accepts NULL. */
void br_pool_free(struct br_pool *pool);

/**
 * Call it once. Settles when the source has ended or the pool has stopped, and every item has left.
 * It is rejected only if the source failed.
 */
struct br_promise *br_pool_run(struct br_pool *pool);

/** Count each outcome here, from any thread, before its item leaves. */
struct br_tally *br_pool_tally(struct br_pool *pool);

/** Aborts when nothing new may start: the pool's own signal aborted, or the tally is decided. */
struct br_signal *br_pool_stopping(struct br_pool *pool);

/** Aborts when running items should end as well: the same, except after too many failures. */
struct br_signal *br_pool_cancelling(struct br_pool *pool);

/** An item that weighed `bytes` has settled, or will never start. */
void br_pool_leave(struct br_pool *pool, size_t bytes);

/** Moves a waiting item out of the window. False if too much is parked already. */
bool br_pool_park(struct br_pool *pool, size_t bytes);

/** Moves a parked item back, even into a full window. Call it before the item leaves. */
void br_pool_unpark(struct br_pool *pool, size_t bytes);

/** Whether it waits for items to leave before it asks the source for more. */
bool br_pool_is_full(const struct br_pool *pool);

/** Whether every item of the source was handed to `begin`. */
bool br_pool_drained(const struct br_pool *pool);

#endif
