#include <batchrun/limiter.h>

#include <stdlib.h>

#include "async/runtime.h"

/* Timers tick in milliseconds and fire late. Starts may catch up by this much, and no more. */
#define CATCH_UP_NS (2 * BR_NS_PER_MS)

struct br_limiter {
    struct br_runtime *runtime;
    struct br_limiter_options options;
    struct br_link queue;
    struct br_timer *timer;
    size_t held, peak;
    uint64_t next_start_ns;
};

struct ticket {
    struct br_link link;
    struct br_limiter *limiter;
    struct br_promise *promise;
    struct br_listener listener;
};

static void close_ticket(struct ticket *ticket, struct br_error *error) {
    br__list_remove(&ticket->link);
    if (br__list_empty(&ticket->limiter->queue))
        br_timer_stop(ticket->limiter->timer);
    if (error)
        br_promise_reject(ticket->promise, error);
    else
        br_promise_resolve(ticket->promise, NULL, NULL);
    br_listener_stop(&ticket->listener);
    br_promise_release(ticket->promise);
    free(ticket);
}

/* Books the next start, or sets the timer for when it is due. */
static bool start_is_due(struct br_limiter *limiter, bool waited) {
    if (!limiter->next_start_ns && !limiter->options.interval_ns)
        return true;
    uint64_t now = uv_hrtime();
    if (now < limiter->next_start_ns) {
        br_timer_start(limiter->timer, (limiter->next_start_ns - now) / BR_NS_PER_MS, 0);
        return false;
    }
    uint64_t earliest = now - (waited ? CATCH_UP_NS : 0);
    limiter->next_start_ns =
        BR_MAX(limiter->next_start_ns, earliest) + limiter->options.interval_ns;
    return true;
}

static void admit(struct br_limiter *limiter, bool waited) {
    while (!br__list_empty(&limiter->queue) &&
           (!limiter->options.limit || limiter->held < limiter->options.limit) &&
           start_is_due(limiter, waited)) {
        limiter->held++;
        limiter->peak = BR_MAX(limiter->peak, limiter->held);
        close_ticket(BR_CONTAINER(limiter->queue.next, struct ticket, link), NULL);
    }
}

static void on_timer(void *user) {
    admit(user, true);
}

struct br_limiter *br_limiter_new(struct br_runtime *runtime,
                                  const struct br_limiter_options *options) {
    struct br_limiter *limiter = calloc(1, sizeof *limiter);
    if (!limiter || !(limiter->timer = br_timer_new(runtime, on_timer, limiter))) {
        free(limiter);
        return NULL;
    }
    limiter->runtime = runtime;
    limiter->options = *options;
    br__list_init(&limiter->queue);
    return limiter;
}

void br_limiter_free(struct br_limiter *limiter) {
    if (!limiter)
        return;
    BR_LIST_EACH (link, &limiter->queue)
        close_ticket(BR_CONTAINER(link, struct ticket, link),
                     br_error_new(BR_CANCELLED, "the limiter was freed"));
    br_timer_free(limiter->timer);
    free(limiter);
}

static void on_abort(const struct br_error *reason, void *user) {
    close_ticket(user, br_error_ref(reason));
}

struct br_promise *br_limiter_acquire(struct br_limiter *limiter, struct br_signal *signal) {
    if (br_signal_reason(signal))
        return br_promise_rejected(limiter->runtime, br_error_ref(br_signal_reason(signal)));
    struct br_promise *promise = br_promise_new(limiter->runtime);
    struct ticket *ticket = br__promise_alloc_for(promise, sizeof *ticket);
    if (!ticket)
        return promise;
    ticket->limiter = limiter;
    ticket->promise = br_promise_ref(promise);
    br_signal_listen(signal, &ticket->listener, on_abort, ticket);
    bool first = br__list_empty(&limiter->queue);
    br__list_append(&limiter->queue, &ticket->link);
    if (first)
        admit(limiter, false);
    return promise;
}

void br_limiter_release(struct br_limiter *limiter) {
    limiter->held--;
    admit(limiter, true);
}

void br_limiter_set_limit(struct br_limiter *limiter, size_t limit) {
    limiter->options.limit = limit;
    admit(limiter, false);
}

void br_limiter_pause(struct br_limiter *limiter, uint64_t ms) {
    uint64_t until = uv_hrtime() + BR_MIN(ms, UINT64_MAX / 2 / BR_NS_PER_MS) * BR_NS_PER_MS;
    limiter->next_start_ns = BR_MAX(limiter->next_start_ns, until);
}

size_t br_limiter_peak(const struct br_limiter *limiter) {
    return limiter->peak;
}

struct turn {
    struct br_waiter waiter;
    struct br_limiter *limiter;
    struct br_promise *promise;
    struct br_promise *(*start)(void *user);
    void *user;
    bool holds_slot;
};

static void on_turn(struct br_promise *settled, void *user) {
    struct turn *turn = user;
    if (!turn->holds_slot && !settled->error) {
        turn->holds_slot = true;
        br_promise_await(turn->start(turn->user), &turn->waiter, on_turn, turn);
        return;
    }
    if (turn->holds_slot)
        br_limiter_release(turn->limiter);
    br__promise_settle_like(turn->promise, settled);
    br_promise_release(turn->promise);
    free(turn);
}

struct br_promise *br_limiter_run(struct br_limiter *limiter, struct br_signal *signal,
                                  struct br_promise *(*start)(void *user), void *user) {
    struct br_promise *promise = br_promise_new(limiter->runtime);
    struct turn *turn = br__promise_alloc_for(promise, sizeof *turn);
    if (turn) {
        *turn = (struct turn){
            .limiter = limiter, .promise = br_promise_ref(promise), .start = start, .user = user};
        br_promise_await(br_limiter_acquire(limiter, signal), &turn->waiter, on_turn, turn);
    }
    return promise;
}
