#include "async/signal.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "async/runtime.h"
#include "base/text.h"

struct br_signal {
    struct br_runtime *runtime;
    size_t refs;
    _Atomic(struct br_error *) reason;
    struct br_link listeners;
    struct br_timer *timer;
    uint64_t timeout_ms;
    size_t source_count;
    struct br_listener sources[];
};

static struct br_signal *signal_new(struct br_runtime *runtime, size_t source_count) {
    struct br_signal *signal = calloc(1, sizeof *signal + source_count * sizeof *signal->sources);
    if (!signal)
        return NULL;
    signal->runtime = runtime;
    signal->refs = 1;
    signal->source_count = source_count;
    br__list_init(&signal->listeners);
    return signal;
}

struct br_signal *br_signal_new(struct br_runtime *runtime) {
    return signal_new(runtime, 0);
}

struct br_error *br__signal_timeout_reason(uint64_t ms) {
    return br_error_retryable(
        br_error_new(BR_TIMEOUT, "timed out after %s", br__text_duration(ms).text));
}

static void on_timeout(void *user) {
    struct br_signal *signal = user;
    br_signal_abort(signal, br__signal_timeout_reason(signal->timeout_ms));
}

struct br_signal *br_signal_timeout(struct br_runtime *runtime, uint64_t ms) {
    struct br_signal *signal = br_signal_new(runtime);
    if (!signal || !(signal->timer = br_timer_new(runtime, on_timeout, signal))) {
        br_signal_release(signal);
        return NULL;
    }
    signal->timeout_ms = ms;
    br_timer_start(signal->timer, ms, 0);
    return signal;
}

static void on_source_abort(const struct br_error *reason, void *user) {
    br_signal_abort(user, br_error_ref(reason));
}

struct br_signal *br_signal_any(struct br_runtime *runtime, struct br_signal *const *signals,
                                size_t count) {
    struct br_signal *signal = signal_new(runtime, count);
    for (size_t i = 0; signal && i < count && !br_signal_reason(signal); i++) {
        const struct br_error *reason = br_signal_reason(signals[i]);
        if (reason)
            on_source_abort(reason, signal);
        else
            br_signal_listen(signals[i], &signal->sources[i], on_source_abort, signal);
    }
    return signal;
}

struct br_signal *br_signal_ref(struct br_signal *signal) {
    if (signal)
        signal->refs++;
    return signal;
}

static void drop_sources(struct br_signal *signal) {
    br_timer_free(signal->timer);
    signal->timer = NULL;
    for (size_t i = 0; i < signal->source_count; i++)
        br_listener_stop(&signal->sources[i]);
}

void br_signal_release(struct br_signal *signal) {
    if (!signal || --signal->refs)
        return;
    drop_sources(signal);
    br_error_free(signal->reason);
    free(signal);
}

static void call_listener(void *user) {
    struct br_listener *listener = user;
    listener->callback(listener->signal->reason, listener->user);
}

void br_signal_abort(struct br_signal *signal, struct br_error *reason) {
    if (!signal || br_signal_reason(signal)) {
        br_error_free(reason);
        return;
    }
    signal->reason = reason ? reason : br_error_new(BR_CANCELLED, "cancelled");
    br_signal_ref(signal);
    drop_sources(signal);
    for (struct br_link *link; (link = br__list_shift(&signal->listeners));) {
        struct br_listener *listener = BR_CONTAINER(link, struct br_listener, link);
        br__scope_call_nested(&listener->scope, call_listener, listener);
    }
    br_signal_release(signal);
}

const struct br_error *br_signal_reason(const struct br_signal *signal) {
    return signal ? signal->reason : NULL;
}

void br_signal_listen(struct br_signal *signal, struct br_listener *listener, br_abort_fn *callback,
                      void *user) {
    *listener = (struct br_listener){.callback = callback, .user = user};
    if (!signal || br_signal_reason(signal))
        return;
    listener->signal = br_signal_ref(signal);
    br_scope_open(&listener->scope, signal->runtime, "abort");
    br__list_append(&signal->listeners, &listener->link);
}

void br_listener_stop(struct br_listener *listener) {
    struct br_signal *signal = listener->signal;
    listener->signal = NULL;
    br__list_remove(&listener->link);
    br_scope_close(&listener->scope);
    br_signal_release(signal);
}
