#include <batchrun/limiter.h>

#include <stdlib.h>

#include "async/runtime.h"

/* Timers tick in milliseconds and fire late. Starts may catch up by this much, and no more. */
#define CATCH_UP_NS (2 * BR_NS_PER_MS)

struct br_limiter {
    struct br_runtime *runtime;
    struct br_limiter_options options;
    struct br_link ahead, queue;
    struct br_timer *timer;
    size_t held, peak;
    uint64_t next_start_ns, paused_until_ns;
};

/* The ticket behind br_limiter_acquire(). It has no callback, and settles its promise at once. */
struct claim {
    struct br_ticket ticket;
    struct br_promise *promise;
    struct br_listener listener;
};

static struct br_ticket *first_waiting(const struct br_limiter *limiter) {
    const struct br_link *queue =
        br__list_empty(&limiter->ahead) ? &limiter->queue : &limiter->ahead;
    return br__list_empty(queue) ? NULL : BR_CONTAINER(queue->next, struct br_ticket, task.link);
}

static bool has_free_slot(const struct br_limiter *limiter) {
    return !limiter->options.limit || limiter->held < limiter->options.limit;
}

static void leave_queue(struct br_ticket *ticket) {
    br__list_remove(&ticket->task.link);
    if (!first_waiting(ticket->limiter))
        br_timer_stop(ticket->limiter->timer);
}

static void close_claim(struct claim *claim, struct br_error *error) {
    leave_queue(&claim->ticket);
    if (error)
        br_promise_reject(claim->promise, error);
    else
        br_promise_resolve(claim->promise, NULL, NULL);
    br_listener_stop(&claim->listener);
    br_promise_release(claim->promise);
    free(claim);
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
    struct br_ticket *ticket;
    while ((ticket = first_waiting(limiter)) && has_free_slot(limiter) &&
           start_is_due(limiter, waited)) {
        limiter->held++;
        limiter->peak = BR_MAX(limiter->peak, limiter->held);
        ticket->admitted = true;
        if (ticket->task.callback) {
            leave_queue(ticket);
            br__runtime_queue(&ticket->task);
        } else {
            close_claim(BR_CONTAINER(ticket, struct claim, ticket), NULL);
        }
    }
}

static void join_queue(struct br_limiter *limiter, struct br_ticket *ticket, bool ahead) {
    bool first = !first_waiting(limiter);
    ticket->limiter = limiter;
    br__list_append(ahead ? &limiter->ahead : &limiter->queue, &ticket->task.link);
    if (first)
        admit(limiter, false);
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
    br__list_init(&limiter->ahead);
    br__list_init(&limiter->queue);
    return limiter;
}

void br_limiter_free(struct br_limiter *limiter) {
    if (!limiter)
        return;
    BR_LIST_EACH (link, &limiter->queue)
        close_claim(BR_CONTAINER(link, struct claim, ticket.task.link),
                    br_error_new(BR_CANCELLED, "the limiter was freed"));
    br_timer_free(limiter->timer);
    free(limiter);
}

static void on_abort(const struct br_error *reason, void *user) {
    close_claim(user, br_error_ref(reason));
}

struct br_promise *br_limiter_acquire(struct br_limiter *limiter, struct br_signal *signal) {
    if (br_signal_reason(signal))
        return br_promise_rejected(limiter->runtime, br_error_ref(br_signal_reason(signal)));
    struct br_promise *promise = br_promise_new(limiter->runtime);
    struct claim *claim = br__promise_alloc_for(promise, sizeof *claim);
    if (!claim)
        return promise;
    claim->promise = br_promise_ref(promise);
    br_signal_listen(signal, &claim->listener, on_abort, claim);
    join_queue(limiter, &claim->ticket, false);
    return promise;
}

void br_limiter_enqueue(struct br_limiter *limiter, struct br_ticket *ticket, bool ahead,
                        br_callback_fn *callback, void *user) {
    *ticket = (struct br_ticket){.task = {.callback = callback, .user = user}};
    br_scope_open(&ticket->task.scope, limiter->runtime, "ticket");
    join_queue(limiter, ticket, ahead);
}

void br_ticket_cancel(struct br_ticket *ticket) {
    if (!ticket->task.link.next)
        return;
    leave_queue(ticket); /* It is in the limiter's queue or, once admitted, the microtask queue. */
    br_scope_close(&ticket->task.scope);
    if (ticket->admitted)
        br_limiter_release(ticket->limiter);
}

bool br_limiter_has_room(const struct br_limiter *limiter) {
    return has_free_slot(limiter) && !first_waiting(limiter);
}

void br_limiter_release(struct br_limiter *limiter) {
    limiter->held--;
    admit(limiter, true);
}

void br_limiter_decline(struct br_limiter *limiter) {
    limiter->next_start_ns -=
        BR_MIN(limiter->options.interval_ns, limiter->next_start_ns - limiter->paused_until_ns);
    br_limiter_release(limiter);
}

void br_limiter_set_limit(struct br_limiter *limiter, size_t limit) {
    limiter->options.limit = limit;
    admit(limiter, false);
}

void br_limiter_pause(struct br_limiter *limiter, uint64_t ms) {
    uint64_t until = uv_hrtime() + BR_MIN(ms, UINT64_MAX / 2 / BR_NS_PER_MS) * BR_NS_PER_MS;
    limiter->paused_until_ns = BR_MAX(limiter->paused_until_ns, until);
    limiter->next_start_ns = BR_MAX(limiter->next_start_ns, until);
}

size_t br_limiter_peak(const struct br_limiter *limiter) {
    return limiter->peak;
}

struct limited_call {
    struct br_waiter waiter;
    struct br_limiter *limiter;
    struct br_promise *promise;
    struct br_promise *(*start)(void *user);
    void *user;
    bool holds_slot;
};

static void advance_call(struct br_promise *settled, void *user) {
    struct limited_call *call = user;
    if (!call->holds_slot && !settled->error) {
        call->holds_slot = true;
        br_promise_await(call->start(call->user), &call->waiter, advance_call, call);
        return;
    }
    if (call->holds_slot)
        br_limiter_release(call->limiter);
    br__promise_settle_like(call->promise, settled);
    br_promise_release(call->promise);
    free(call);
}

struct br_promise *br_limiter_run(struct br_limiter *limiter, struct br_signal *signal,
                                  struct br_promise *(*start)(void *user), void *user) {
    struct br_promise *promise = br_promise_new(limiter->runtime);
    struct limited_call *call = br__promise_alloc_for(promise, sizeof *call);
    if (call) {
        *call = (struct limited_call){
            .limiter = limiter, .promise = br_promise_ref(promise), .start = start, .user = user};
        br_promise_await(br_limiter_acquire(limiter, signal), &call->waiter, advance_call, call);
    }
    return promise;
}
