/*
 * The state that a set of workers shares with its loop. thread_pool.c is the threads' side and
 * workers.c the loop's. One mutex guards it; a thread takes it once an item, to hand in a result
 * and claim the next. It outlives br_workers_free() for as long as an abandoned thread does.
 */
#ifndef BR_ASYNC_THREAD_POOL_H
#define BR_ASYNC_THREAD_POOL_H

#include <batchrun/workers.h>

#include <pthread.h>
#include <stdatomic.h>

#include "async/workers.h"
#include "base/list.h"

struct br_slot {
    struct br_work_end end;
    struct br_work_batch *batch;
    struct br_slot *next_finished;
    struct br_work_span span; /* its times are taken only if something needs them */
    bool abandoned;
};

/** One submitted br_work. */
struct br_work_batch {
    struct br_work work;
    atomic_uint refs; /* the loop's, and one for each abandoned thread */
    bool is_watched;  /* by the `worked` hook */
    struct br_context *context;
    _Atomic(struct br_error *) abort_reason;

    /* Guarded by the pool's mutex. */
    struct br_link link;
    size_t claimed, finished;
    uint64_t aborted_ns;

    /* The loop's alone. */
    struct br_workers *workers;
    struct br_scope scope;
    struct br_listener listener;
    struct br_promise *promise;
    size_t delivered;

    struct br_slot slots[];
};

struct br_worker {
    struct br_thread_pool *pool;
    pthread_t thread;
    pid_t id;
    void *local;
    unsigned number;
    struct br_link link;
    struct br_slot *slot; /* the item it runs or helps with */
    atomic_bool abandoned;
};

struct br_thread_pool {
    struct br_workers_options options;
    uv_async_t *wake;
    pthread_mutex_t mutex;
    pthread_cond_t work_added, part_done;

    /* Guarded by the mutex. */
    unsigned refs;
    struct br_link queue;   /* batches with unclaimed items */
    struct br_link shares;  /* with unclaimed parts */
    struct br_link threads; /* apart from abandoned ones */
    struct br_slot *finished, **finished_end;
    size_t queued;
    unsigned allowed; /* threads at most; only the loop changes it */
    unsigned thread_count, started_count, idle, stuck, running, peak;
    bool closing, is_waking;
    bool must_sweep; /* a stopped batch may lie behind one that can run */
};

/** NULL when out of memory. */
struct br_thread_pool *br__thread_pool_new(const struct br_workers_options *options,
                                           uv_async_t *wake);

/** Joins the threads and drops the loop's reference. */
void br__thread_pool_close(struct br_thread_pool *pool);

/** False if the queue is full. */
bool br__thread_pool_add(struct br_thread_pool *pool, struct br_work_batch *batch);

void br__thread_pool_abort(struct br_thread_pool *pool, struct br_work_batch *batch,
                           const struct br_error *reason);

/** Gives up on overdue items and abandons their threads. */
void br__thread_pool_watch(struct br_thread_pool *pool);

/** Raises the number of threads that it may have. */
void br__thread_pool_allow(struct br_thread_pool *pool, unsigned threads);

/** Lists up to `most` running items, the oldest first. Returns how many. */
size_t br__thread_pool_list_running(struct br_thread_pool *pool, struct br_running_work *all,
                                    size_t most);

/** Takes every slot that has ended, those that will never start included. */
struct br_slot *br__thread_pool_collect(struct br_thread_pool *pool);

void br__work_batch_release(struct br_work_batch *batch);

#endif
