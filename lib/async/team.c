#include "async/team.h"

#include <signal.h>
#include <stdlib.h>

#include "async/context.h"
#include "async/share.h"
#include "async/signal.h"

enum { DEFAULT_QUEUE_LIMIT = 65536, MOST_STUCK_THREADS = 64 };

#define STACK_SIZE (8 * BR_MIB)
/* Time to notice a timeout or an abort, before a thread counts as stuck. */
#define GRACE_NS (250 * BR_NS_PER_MS)

struct br_worker {
    struct br_team *team;
    pthread_t thread;
    void *local;
    unsigned number;
    struct br_link link;
    struct br_slot *slot; /* the item it runs or helps with */
    atomic_bool abandoned;
};

struct br_team *br__team_new(const struct br_workers_options *options, uv_async_t *wake) {
    struct br_team *team = malloc(sizeof *team);
    if (!team)
        return NULL;
    *team = (struct br_team){
        .options = *options,
        .wake = wake,
        /* It is held for nanoseconds, so a short spin beats sleeping. */
        .mutex = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
        .work_added = PTHREAD_COND_INITIALIZER,
        .part_done = PTHREAD_COND_INITIALIZER,
        .refs = 1,
        .finished_end = &team->finished,
    };
    team->options.threads = BR_MAX(options->threads, 1);
    if (!options->queue_limit)
        team->options.queue_limit = DEFAULT_QUEUE_LIMIT;
    br__list_init(&team->queue);
    br__list_init(&team->shares);
    br__list_init(&team->members);
    return team;
}

static void unlock_and_release(struct br_team *team) {
    bool last = --team->refs == 0;
    pthread_mutex_unlock(&team->mutex);
    if (last)
        free(team);
}

void br__shift_release(struct br_shift *shift) {
    if (atomic_fetch_sub(&shift->refs, 1) != 1)
        return;
    if (shift->work.release)
        shift->work.release(shift->work.user);
    br__context_release(shift->context);
    br_error_free(shift->abort_reason);
    free(shift);
}

static bool is_stopped(const struct br_shift *shift) {
    return shift->abort_reason ||
           (shift->work.tally && shift->work.tally->decision != BR_UNDECIDED);
}

static struct br_slot *take_slot(struct br_team *team, struct br_shift *shift) {
    team->queued--;
    if (shift->claimed + 1 == shift->work.count)
        br__list_remove(&shift->link);
    return &shift->slots[shift->claimed++];
}

static void finish_slot(struct br_team *team, struct br_slot *slot) {
    slot->shift->finished++;
    *team->finished_end = slot;
    team->finished_end = &slot->next_finished;
}

static struct br_slot *claim(struct br_team *team) {
    BR_LIST_EACH (link, &team->queue) {
        struct br_shift *shift = BR_CONTAINER(link, struct br_shift, link);
        if (!is_stopped(shift))
            return take_slot(team, shift);
    }
    return NULL;
}

/* Each thread that finds work wakes the next, so quick work does not wake more than it can use. */
static void wake_another(struct br_team *team) {
    if (!team->idle || team->is_waking || (!team->queued && br__list_empty(&team->shares)))
        return;
    team->is_waking = true;
    pthread_cond_signal(&team->work_added);
}

static void wait_for_work(struct br_team *team) {
    team->idle++;
    pthread_cond_wait(&team->work_added, &team->mutex);
    team->idle--;
    team->is_waking = false;
}

/* This and run_part() are entered and left with the mutex held. */
static void run_item(struct br_worker *worker, struct br_slot *slot) {
    struct br_team *team = worker->team;
    struct br_shift *shift = slot->shift;
    const struct br_work *work = &shift->work;
    worker->slot = slot;
    slot->span.started_ns =
        team->options.timeout_ms || work->signal || shift->is_watched ? uv_hrtime() : 0;
    slot->span.thread = worker->number;
    team->running++;
    team->peak = BR_MAX(team->peak, team->running);
    wake_another(team);
    pthread_mutex_unlock(&team->mutex);

    br__context_current = shift->context;
    void *result = work->run(slot->end.item, worker, work->user);

    pthread_mutex_lock(&team->mutex);
    worker->slot = NULL;
    if (slot->abandoned) {
        pthread_mutex_unlock(&team->mutex);
        if (work->discard)
            work->discard(result);
        br__shift_release(shift);
        pthread_mutex_lock(&team->mutex);
        return;
    }
    team->running--;
    slot->end.result = result;
    slot->span.ended_ns = shift->is_watched ? uv_hrtime() : 0;
    if (work->commit)
        work->commit(result, work->user);
    finish_slot(team, slot);
    if (shift->finished == work->count || !team->queued || is_stopped(shift))
        uv_async_send(team->wake);
}

static void run_part(struct br_worker *worker, struct br_share *share) {
    struct br_team *team = worker->team;
    size_t index = share->claimed++;
    if (share->claimed == share->count)
        br__list_remove(&share->link);
    struct br_slot *own = worker->slot;
    worker->slot = share->slot;
    wake_another(team);
    pthread_mutex_unlock(&team->mutex);

    br__context_current = share->slot->shift->context;
    share->part(index, worker, share->user);

    pthread_mutex_lock(&team->mutex);
    worker->slot = own;
    if (++share->done == share->count)
        pthread_cond_broadcast(&team->part_done);
}

static void *thread_main(void *user) {
    struct br_worker *worker = user;
    struct br_team *team = worker->team;
    pthread_mutex_lock(&team->mutex);
    while (!worker->abandoned && !team->closing) {
        struct br_slot *slot = claim(team);
        if (slot)
            run_item(worker, slot);
        else if (!br__list_empty(&team->shares))
            run_part(worker, BR_CONTAINER(team->shares.next, struct br_share, link));
        else
            wait_for_work(team);
    }
    bool abandoned = worker->abandoned;
    br_destroy_fn *free_local = team->options.free_local;
    team->stuck -= abandoned;
    unlock_and_release(team);

    br__context_current = NULL;
    if (worker->local && free_local)
        free_local(worker->local);
    if (abandoned)
        free(worker);
    return NULL;
}

static bool start_thread(struct br_team *team) {
    struct br_worker *worker = calloc(1, sizeof *worker);
    if (!worker)
        return false;
    worker->team = team;
    worker->number = team->started_count++;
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
    br__list_append(&team->members, &worker->link);
    team->member_count++;
    team->refs++;
    return true;
}

/* Sees to it that threads are there for `waiting` pieces of work, as far as the limits allow. */
static void call_threads(struct br_team *team, size_t waiting) {
    size_t wanted = BR_MIN(team->running + waiting, team->options.threads);
    while (team->member_count < wanted && team->stuck < MOST_STUCK_THREADS && start_thread(team))
        continue;
    wake_another(team);
}

bool br__team_add(struct br_team *team, struct br_shift *shift) {
    pthread_mutex_lock(&team->mutex);
    bool fits = shift->work.count <= team->options.queue_limit - team->queued;
    if (fits) {
        br__list_append(&team->queue, &shift->link);
        team->queued += shift->work.count;
        call_threads(team, team->queued);
        if (!team->member_count || is_stopped(shift)) {
            team->must_sweep = true;
            uv_async_send(team->wake);
        }
    }
    pthread_mutex_unlock(&team->mutex);
    return fits;
}

static void mark_aborted(struct br_shift *shift, const struct br_error *reason) {
    if (shift->abort_reason)
        return;
    shift->abort_reason = br_error_ref(reason);
    shift->aborted_ns = uv_hrtime();
}

void br__team_abort(struct br_team *team, struct br_shift *shift, const struct br_error *reason) {
    pthread_mutex_lock(&team->mutex);
    bool is_first_to_hear = !shift->abort_reason && shift->work.signal;
    mark_aborted(shift, reason);
    team->must_sweep = true;
    /* All at once, or a thread would skip ahead to work that has not heard the signal yet. */
    if (is_first_to_hear) {
        BR_LIST_EACH (link, &team->queue) {
            struct br_shift *queued = BR_CONTAINER(link, struct br_shift, link);
            if (queued->work.signal == shift->work.signal)
                mark_aborted(queued, reason);
        }
    }
    pthread_mutex_unlock(&team->mutex);
    uv_async_send(team->wake);
}

static bool timed_out(const struct br_team *team, const struct br_slot *slot, uint64_t at_ns) {
    return team->options.timeout_ms && at_ns > slot->span.started_ns &&
           (at_ns - slot->span.started_ns) / BR_NS_PER_MS >= team->options.timeout_ms;
}

static struct br_error *reason_to_end(const struct br_team *team, const struct br_slot *slot) {
    return slot->shift->abort_reason ? br_error_ref(slot->shift->abort_reason)
                                     : br__signal_timeout_reason(team->options.timeout_ms);
}

static void give_up_if_overdue(struct br_team *team, struct br_slot *slot, uint64_t now) {
    struct br_shift *shift = slot->shift;
    if (!timed_out(team, slot, now - GRACE_NS) &&
        !(shift->abort_reason && now - shift->aborted_ns >= GRACE_NS))
        return;
    slot->abandoned = true;
    slot->span.ended_ns = now;
    slot->end.error = reason_to_end(team, slot);
    slot->end.elapsed_ns = now - slot->span.started_ns;
    atomic_fetch_add(&shift->refs, 1);
    team->running--;
    finish_slot(team, slot);
}

void br__team_watch(struct br_team *team) {
    pthread_mutex_lock(&team->mutex);
    uint64_t now = uv_hrtime();
    team->must_sweep = true;
    BR_LIST_EACH (link, &team->members) {
        struct br_worker *worker = BR_CONTAINER(link, struct br_worker, link);
        if (worker->slot && !worker->slot->abandoned)
            give_up_if_overdue(team, worker->slot, now);
        if (!worker->slot || !worker->slot->abandoned)
            continue;
        worker->abandoned = true;
        pthread_detach(worker->thread);
        br__list_remove(link);
        team->member_count--;
        team->stuck++;
    }
    BR_LIST_EACH (link, &team->shares)
        if (BR_CONTAINER(link, struct br_share, link)->slot->abandoned)
            br__list_remove(link);
    if (team->queued)
        call_threads(team, team->queued);
    pthread_mutex_unlock(&team->mutex);
}

static struct br_error *reason_not_to_start(const struct br_team *team,
                                            const struct br_shift *shift) {
    if (shift->abort_reason)
        return br_error_ref(shift->abort_reason);
    if (is_stopped(shift))
        return br_error_new(BR_CANCELLED, "the outcome was decided already");
    return br_error_retryable(
        team->stuck >= MOST_STUCK_THREADS
            ? br_error_new(BR_TIMEOUT,
                           "not started, because %u earlier "
                           "items are stuck",
                           team->stuck)
            : br_error_new(BR_TOO_LARGE,
                           "cannot start a thread: out of memory, or too many are running"));
}

struct br_slot *br__team_collect(struct br_team *team) {
    pthread_mutex_lock(&team->mutex);
    BR_LIST_EACH (link, &team->queue) {
        struct br_shift *shift = BR_CONTAINER(link, struct br_shift, link);
        bool stopped = is_stopped(shift);
        if (!stopped && team->member_count && team->must_sweep)
            continue;
        if (!stopped && team->member_count)
            break;
        struct br_error *reason = reason_not_to_start(team, shift);
        while (shift->claimed < shift->work.count) {
            struct br_slot *slot = take_slot(team, shift);
            slot->end.stopped = stopped;
            slot->end.error = br_error_ref(reason);
            finish_slot(team, slot);
        }
        br_error_free(reason);
    }
    team->must_sweep = false;
    struct br_slot *finished = team->finished;
    team->finished = NULL;
    team->finished_end = &team->finished;
    pthread_mutex_unlock(&team->mutex);
    return finished;
}

void br__team_close(struct br_team *team) {
    pthread_mutex_lock(&team->mutex);
    team->closing = true;
    pthread_cond_broadcast(&team->work_added);
    for (struct br_link *link; (link = br__list_shift(&team->members));) {
        struct br_worker *worker = BR_CONTAINER(link, struct br_worker, link);
        pthread_mutex_unlock(&team->mutex);
        pthread_join(worker->thread, NULL);
        free(worker);
        pthread_mutex_lock(&team->mutex);
    }
    unlock_and_release(team);
}

struct br_error *br_worker_check(struct br_worker *worker) {
    if (!worker)
        return NULL;
    const struct br_team *team = worker->team;
    bool must_end = worker->slot->shift->abort_reason ||
                    (team->options.timeout_ms && timed_out(team, worker->slot, uv_hrtime()));
    return must_end ? reason_to_end(team, worker->slot) : NULL;
}

void **br_worker_local(struct br_worker *worker) {
    return worker ? &worker->local : NULL;
}

unsigned br_worker_team_size(const struct br_worker *worker) {
    return worker ? worker->team->options.threads : 1;
}

/* These two are entered and left with the mutex held. */
static void offer(struct br_share *share, struct br_worker *worker) {
    struct br_team *team = worker->team;
    share->slot = worker->slot;
    if (share->count && !worker->abandoned) {
        br__list_append(&team->shares, &share->link);
        call_threads(team, team->queued + share->count - 1);
    }
}

static void finish(struct br_share *share, struct br_worker *worker) {
    while (share->claimed < share->count)
        run_part(worker, share);
    while (share->done < share->count)
        pthread_cond_wait(&worker->team->part_done, &worker->team->mutex);
}

void br__share_offer(struct br_share *share, struct br_worker *worker) {
    pthread_mutex_lock(&worker->team->mutex);
    offer(share, worker);
    pthread_mutex_unlock(&worker->team->mutex);
}

void br__share_finish(struct br_share *share, struct br_worker *worker) {
    pthread_mutex_lock(&worker->team->mutex);
    finish(share, worker);
    pthread_mutex_unlock(&worker->team->mutex);
}

void br_worker_share(struct br_worker *worker, size_t count, br_part_fn *part, void *user) {
    if (!worker) {
        for (size_t i = 0; i < count; i++)
            part(i, NULL, user);
        return;
    }
    /* Under one lock, so that part 0 is the caller's. */
    struct br_share share = {.part = part, .user = user, .count = count};
    pthread_mutex_lock(&worker->team->mutex);
    offer(&share, worker);
    finish(&share, worker);
    pthread_mutex_unlock(&worker->team->mutex);
}
