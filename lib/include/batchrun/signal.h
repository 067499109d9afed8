/*
 * Abort signals. They are reference-counted, and aborted at most once, with a reason whose code
 * tells a timeout (BR_TIMEOUT) from a cancel. Wherever a signal is asked for, NULL never aborts.
 */
#ifndef BATCHRUN_SIGNAL_H
#define BATCHRUN_SIGNAL_H

#include <batchrun/promise.h>

struct br_signal;

/** These three return NULL when out of memory. */
struct br_signal *br_signal_new(struct br_runtime *runtime);

/** Aborts after `ms`. It keeps the loop alive until then, or until it is released. */
struct br_signal *br_signal_timeout(struct br_runtime *runtime, uint64_t ms);

/** Aborts with the reason of the first of `signals` to abort. You may also abort it yourself. */
struct br_signal *br_signal_any(struct br_runtime *runtime, struct br_signal *const *signals,
                                size_t count);

struct br_signal *br_signal_ref(struct br_signal *signal);
void br_signal_release(struct br_signal *signal);

/** Takes `reason`; NULL gives a plain cancel. Listeners run before it returns. */
void br_signal_abort(struct br_signal *signal, struct br_error *reason);

/** Any thread. NULL until it is aborted; borrowed from the signal. */
const struct br_error *br_signal_reason(const struct br_signal *signal);

typedef void br_abort_fn(const struct br_error *reason, void *user);

/** Storage for br_signal_listen(). Its fields are private. */
struct br_listener {
    struct br_link link;
    struct br_scope scope;
    struct br_signal *signal;
    br_abort_fn *callback;
    void *user;
};

/**
 * Calls `callback` at most once, when `signal` aborts; never for one that has aborted already.
 * Holds a reference until br_listener_stop(), which you must call, from the callback if you like.
 */
void br_signal_listen(struct br_signal *signal, struct br_listener *listener, br_abort_fn *callback,
                      void *user);

/** Accepts a zeroed or stopped listener. */
void br_listener_stop(struct br_listener *listener);

/** Fulfilled after `ms`, or rejected with the signal's reason as soon as it aborts. */
struct br_promise *br_sleep(struct br_runtime *runtime, uint64_t ms, struct br_signal *signal);

#endif
