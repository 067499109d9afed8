#include "async/thread_pool.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "async/context.h"
#include "async/share.h"
#include "async/signal.h"

enum { DEFAULT_QUEUE_LIMIT = 65536, MOST_STUCK_THREADS = 64 };

#define STACK_SIZE (8 * BR_MIB)
/* Time to notice a timeout or an abort, before a thread counts as stuck. */
#define GRACE_NS (250 * BR_NS_PER_MS)

struct br_thread_pool *br__thread_pool_new(const struct br_workers_options *options,
                                           uv_async_t *wake) {
    struct br_thread_pool *pool = malloc(sizeof *pool);
    if (!pool)
        return NULL;
    *pool = (struct br_thread_pool){
        .options = *options,
        .wake = wake,
        /* It is held for nanoseconds, so a short spin beats sleeping. */
        .mutex = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
        .work_added = PTHREAD_COND_INITIALIZER,
        .part_done = PTHREAD_COND_INITIALIZER,
        .refs = 1,
        .finished_end = &pool->finished,
    };
    pool->allowed = pool->options.threads = BR_MAX(options->threads, 1);
    if (!options->queue_limit)
        pool->options.queue_limit = DEFAULT_QUEUE_LIMIT;
    br__list_init(&pool->queue);
    br__list_init(&pool->shares);
    br__list_init(&pool->threads);
    return pool;
}

static void unlock_and_release(struct br_thread_pool *pool) {
    bool last = --pool->refs == 0;
    pthread_mutex_unlock(&pool->mutex);
    if (last)
        free(pool);
}

void br__work_batch_release(struct br_work_batch *batch) {
    if (atomic_fetch_sub(&batch->refs, 1) != 1)
        return;
    if (batch->work.release)
        batch->work.release(batch->work.user);
    br__context_release(batch->context);
    br_error_free(batch->abort_reason);
    free(batch);
}

static bool is_stopped(const struct br_work_batch *batch) {
    return batch->abort_reason ||
           (batch->work.tally && batch->work.tally->decision != BR_UNDECIDED);
}

static struct br_slot *take_slot(struct br_thread_pool *pool, struct br_work_batch *batch) {
    pool->queued--;
    if (batch->claimed + 1 == batch->work.count)
        br__list_remove(&batch->link);
    return &batch->slots[batch->claimed++];
}

static void finish_slot(struct br_thread_pool *pool, struct br_slot *slot) {
    slot->batch->finished++;
    *pool->finished_end = slot;
    pool->finished_end = &slot->next_finished;
}

static struct br_slot *claim(struct br_thread_pool *pool) {
    BR_LIST_EACH (link, &pool->queue) {
        struct br_work_batch *batch = BR_CONTAINER(link, struct br_work_batch, link);
        if (!is_stopped(batch))
            return take_slot(pool, batch);
    }
    return NULL;
}

/* Each thread that finds work wakes the next, so quick work does not wake more than it can use. */
static void wake_another(struct br_thread_pool *pool) {
    if (!pool->idle || pool->is_waking || (!pool->queued && br__list_empty(&pool->shares)))
        return;
    pool->is_waking = true;
    pthread_cond_signal(&pool->work_added);
}

static void wait_for_work(struct br_thread_pool *pool) {
    pool->idle++;
    pthread_cond_wait(&pool->work_added, &pool->mutex);
    pool->idle--;
    pool->is_waking = false;
}

/* This and run_part() are entered and left with the mutex held. */
static void run_item(struct br_worker *worker, struct br_slot *slot) {
    struct br_thread_pool *pool = worker->pool;
    struct br_work_batch *batch = slot->batch;
    const struct br_work *work = &batch->work;
    worker->slot = slot;
    bool is_timed =
        pool->options.timeout_ms || work->signal || pool->options.name || work->count == 1;
    slot->span.started_ns = is_timed ? uv_hrtime() : 0;
    slot->span.thread = worker->number;
    pool->running++;
    pool->peak = BR_MAX(pool->peak, pool->running);
    wake_another(pool);
    pthread_mutex_unlock(&pool->mutex);

    br__context_current = batch->context;
    void *result = work->run(slot->end.item, worker, work->user);

    pthread_mutex_lock(&pool->mutex);
    worker->slot = NULL;
    if (slot->abandoned) {
        pthread_mutex_unlock(&pool->mutex);
        if (work->discard)
            work->discard(result);
        br__work_batch_release(batch);
        pthread_mutex_lock(&pool->mutex);
        return;
    }
    pool->running--;
    slot->end.result = result;
    slot->span.ended_ns = batch->is_watched ? uv_hrtime() : 0;
    if (work->commit)
        work->commit(result, work->user);
    finish_slot(pool, slot);
    if (batch->finished == work->count || !pool->queued || is_stopped(batch))
        uv_async_send(pool->wake);
}

static void run_part(struct br_worker *worker, struct br_share *share) {
    struct br_thread_pool *pool = worker->pool;
    size_t index = share->claimed++;
    if (share->claimed == share->count)
        br__list_remove(&share->link);
    struct br_slot *own = worker->slot;
    worker->slot = share->slot;
    wake_another(pool);
    pthread_mutex_unlock(&pool->mutex);

    br__context_current = share->slot->batch->context;
    share->part(index, worker, share->user);

    pthread_mutex_lock(&pool->mutex);
    worker->slot = own;
    if (++share->done == share->count)
        pthread_cond_broadcast(&pool->part_done);
}

static void *thread_main(void *user) {
    struct br_worker *worker = user;
    struct br_thread_pool *pool = worker->pool;
    pthread_mutex_lock(&pool->mutex);
    worker->id = gettid();
    while (!worker->abandoned && !pool->closing) {
        struct br_slot *slot = claim(pool);
        if (slot)
            run_item(worker, slot);
        else if (!br__list_empty(&pool->shares))
            run_part(worker, BR_CONTAINER(pool->shares.next, struct br_share, link));
        else
            wait_for_work(pool);
    }
    bool abandoned = worker->abandoned;
    br_destroy_fn *free_local = pool->options.free_local;
    pool->stuck -= abandoned;
    unlock_and_release(pool);

    br__context_current = NULL;
    if (worker->local && free_local)
        free_local(worker->local);
    if (abandoned)
        free(worker);
    return NULL;
}

static bool start_thread(struct br_thread_pool *pool) {
    struct br_worker *worker = calloc(1, sizeof *worker);
    if (!worker)
        return false;
    worker->pool = pool;
    worker->number = pool->started_count++;
    /* Not uv_thread_create(): libuv can neither detach a thread nor keep signals away from it. */
    sigset_t all;
    sigfillset(&all);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    bool started = pthread_attr_setsigmask_np(&attributes, &all) == 0 &&
                   pthread_create(&worker->thread, &attributes, thread_main, worker) == 0;
    pthread_attr_destroy(&attributes);
    if (!started) {
        free(worker);
        return false;
    }
    br__list_append(&pool->threads, &worker->link);
    pool->thread_count++;
    pool->refs++;
    return true;
}

/* Starts enough threads for `waiting` more pieces of work, as far as the limits allow. */
static void start_threads(struct br_thread_pool *pool, size_t waiting) {
    size_t wanted = BR_MIN(pool->running + waiting, pool->allowed);
    while (pool->thread_count < wanted && pool->stuck < MOST_STUCK_THREADS && start_thread(pool))
        continue;
    wake_another(pool);
}

bool br__thread_pool_add(struct br_thread_pool *pool, struct br_work_batch *batch) {
    pthread_mutex_lock(&pool->mutex);
    bool fits = batch->work.count <= pool->options.queue_limit - pool->queued;
    if (fits) {
        br__list_append(&pool->queue, &batch->link);
        pool->queued += batch->work.count;
        start_threads(pool, pool->queued);
        if (!pool->thread_count || is_stopped(batch)) {
            pool->must_sweep = true;
            uv_async_send(pool->wake);
        }
    }
    pthread_mutex_unlock(&pool->mutex);
    return fits;
}

void br__thread_pool_allow(struct br_thread_pool *pool, unsigned threads) {
    pthread_mutex_lock(&pool->mutex);
    pool->allowed = threads;
    start_threads(pool, pool->queued);
    pthread_mutex_unlock(&pool->mutex);
}

size_t br__thread_pool_list_running(struct br_thread_pool *pool, struct br_running_work *all,
                                    size_t most) {
    size_t count = 0;
    pthread_mutex_lock(&pool->mutex);
    BR_LIST_EACH (link, &pool->threads) {
        const struct br_worker *worker = BR_CONTAINER(link, struct br_worker, link);
        const struct br_slot *slot = worker->slot;
        if (!slot || slot->abandoned || !slot->span.started_ns)
            continue;
        size_t place = count;
        while (place && all[place - 1].started_ns > slot->span.started_ns)
            place--;
        if (place == most)
            continue;
        count += count < most;
        memmove(all + place + 1, all + place, (count - place - 1) * sizeof *all);
        all[place] = (struct br_running_work){slot->end.item, &slot->batch->work,
                                              slot->span.started_ns, worker->id};
    }
    pthread_mutex_unlock(&pool->mutex);
    return count;
}

static void mark_aborted(struct br_work_batch *batch, const struct br_error *reason) {
    if (batch->abort_reason)
        return;
    batch->abort_reason = br_error_ref(reason);
    batch->aborted_ns = uv_hrtime();
}

void br__thread_pool_abort(struct br_thread_pool *pool, struct br_work_batch *batch,
                           const struct br_error *reason) {
    pthread_mutex_lock(&pool->mutex);
    bool is_first_to_hear = !batch->abort_reason && batch->work.signal;
    mark_aborted(batch, reason);
    pool->must_sweep = true;
    /* Abort every batch on this signal now, or a thread would start one that is not marked yet. */
    if (is_first_to_hear) {
        BR_LIST_EACH (link, &pool->queue) {
            struct br_work_batch *queued = BR_CONTAINER(link, struct br_work_batch, link);
            if (queued->work.signal == batch->work.signal)
                mark_aborted(queued, reason);
        }
    }
    pthread_mutex_unlock(&pool->mutex);
    uv_async_send(pool->wake);
}

static bool timed_out(const struct br_thread_pool *pool, const struct br_slot *slot,
                      uint64_t at_ns) {
    return pool->options.timeout_ms && at_ns > slot->span.started_ns &&
           (at_ns - slot->span.started_ns) / BR_NS_PER_MS >= pool->options.timeout_ms;
}

static struct br_error *reason_to_end(const struct br_thread_pool *pool,
                                      const struct br_slot *slot) {
    return slot->batch->abort_reason ? br_error_ref(slot->batch->abort_reason)
                                     : br__signal_timeout_reason(pool->options.timeout_ms);
}

static void give_up_if_overdue(struct br_thread_pool *pool, struct br_slot *slot, uint64_t now) {
    struct br_work_batch *batch = slot->batch;
    if (!timed_out(pool, slot, now - GRACE_NS) &&
        !(batch->abort_reason && now - batch->aborted_ns >= GRACE_NS))
        return;
    slot->abandoned = true;
    slot->span.ended_ns = now;
    slot->end.error = reason_to_end(pool, slot);
    slot->end.elapsed_ns = now - slot->span.started_ns;
    atomic_fetch_add(&batch->refs, 1);
    pool->running--;
    finish_slot(pool, slot);
}

void br__thread_pool_watch(struct br_thread_pool *pool) {
    pthread_mutex_lock(&pool->mutex);
    uint64_t now = uv_hrtime();
    pool->must_sweep = true;
    BR_LIST_EACH (link, &pool->threads) {
        struct br_worker *worker = BR_CONTAINER(link, struct br_worker, link);
        if (worker->slot && !worker->slot->abandoned)
            give_up_if_overdue(pool, worker->slot, now);
        if (!worker->slot || !worker->slot->abandoned)
            continue;
        worker->abandoned = true;
        pthread_detach(worker->thread);
        br__list_remove(link);
        pool->thread_count--;
        pool->stuck++;
    }
    BR_LIST_EACH (link, &pool->shares)
        if (BR_CONTAINER(link, struct br_share, link)->slot->abandoned)
            br__list_remove(link);
    if (pool->queued)
        start_threads(pool, pool->queued);
    pthread_mutex_unlock(&pool->mutex);
}

static struct br_error *reason_not_to_start(const struct br_thread_pool *pool,
                                            const struct br_work_batch *batch) {
    if (batch->abort_reason)
        return br_error_ref(batch->abort_reason);
    if (is_stopped(batch))
        return br_error_new(BR_CANCELLED, "the outcome was decided already");
    if (pool->stuck >= MOST_STUCK_THREADS)
        return br_error_retryable(br_error_new(
            BR_TIMEOUT, "not started, because %u earlier items are stuck", pool->stuck));
    return br_error_retryable(br_error_new(
        BR_TOO_LARGE, "cannot start a thread: out of memory, or too many are running"));
}

struct br_slot *br__thread_pool_collect(struct br_thread_pool *pool) {
    pthread_mutex_lock(&pool->mutex);
    BR_LIST_EACH (link, &pool->queue) {
        struct br_work_batch *batch = BR_CONTAINER(link, struct br_work_batch, link);
        bool stopped = is_stopped(batch);
        if (!stopped && pool->thread_count && pool->must_sweep)
            continue;
        if (!stopped && pool->thread_count)
            break;
        struct br_error *reason = reason_not_to_start(pool, batch);
        while (batch->claimed < batch->work.count) {
            struct br_slot *slot = take_slot(pool, batch);
            slot->end.stopped = stopped;
            slot->end.error = br_error_ref(reason);
            finish_slot(pool, slot);
        }
        br_error_free(reason);
    }
    pool->must_sweep = false;
    struct br_slot *finished = pool->finished;
    pool->finished = NULL;
    pool->finished_end = &pool->finished;
    pthread_mutex_unlock(&pool->mutex);
    return finished;
}

void br__thread_pool_close(struct br_thread_pool *pool) {
    pthread_mutex_lock(&pool->mutex);
    pool->closing = true;
    pthread_cond_broadcast(&pool->work_added);
    for (struct br_link *link; (link = br__list_shift(&pool->threads));) {
        struct br_worker *worker = BR_CONTAINER(link, struct br_worker, link);
        pthread_mutex_unlock(&pool->mutex);
        pthread_join(worker->thread, NULL);
        free(worker);
        pthread_mutex_lock(&pool->mutex);
    }
    unlock_and_release(pool);
}

struct br_error *br_worker_check(struct br_worker *worker) {
    if (!worker)
        return NULL;
    const struct br_thread_pool *pool = worker->pool;
    bool must_end = worker->slot->batch->abort_reason ||
                    (pool->options.timeout_ms && timed_out(pool, worker->slot, uv_hrtime()));
    return must_end ? reason_to_end(pool, worker->slot) : NULL;
}

void **br_worker_local(struct br_worker *worker) {
    return worker ? &worker->local : NULL;
}

unsigned br_worker_team_size(const struct br_worker *worker) {
    return worker ? worker->pool->options.threads : 1;
}

/* These two are entered and left with the mutex held. */
static void offer(struct br_share *share, struct br_worker *worker) {
    struct br_thread_pool *pool = worker->pool;
    share->slot = worker->slot;
    if (share->count && !worker->abandoned) {
        br__list_append(&pool->shares, &share->link);
        start_threads(pool, pool->queued + share->count - 1);
    }
}

static void finish(struct br_share *share, struct br_worker *worker) {
    while (share->claimed < share->count)
        run_part(worker, share);
    while (share->done < share->count)
        pthread_cond_wait(&worker->pool->part_done, &worker->pool->mutex);
}

void br__share_offer(struct br_share *share, struct br_worker *worker) {
    pthread_mutex_lock(&worker->pool->mutex);
    offer(share, worker);
    pthread_mutex_unlock(&worker->pool->mutex);
}

void br__share_finish(struct br_share *share, struct br_worker *worker) {
    pthread_mutex_lock(&worker->pool->mutex);
    finish(share, worker);
    pthread_mutex_unlock(&worker->pool->mutex);
}

void br_worker_share(struct br_worker *worker, size_t count, br_part_fn *part, void *user) {
    if (!worker) {
        for (size_t i = 0; i < count; i++)
            part(i, NULL, user);
        return;
    }
    /* Under one lock, so that part 0 is the caller's. */
    struct br_share share = {.part = part, .user = user, .count = count};
    pthread_mutex_lock(&worker->pool->mutex);
    offer(&share, worker);
    finish(&share, worker);
    pthread_mutex_unlock(&worker->pool->mutex);
}
