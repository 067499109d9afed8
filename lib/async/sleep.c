#include <batchrun/signal.h>

#include <stdlib.h>

struct sleep {
    struct br_promise *promise;
    struct br_timer *timer;
    struct br_listener listener;
};

static void finish(struct sleep *sleep) {
    br_listener_stop(&sleep->listener);
    br_timer_free(sleep->timer);
    br_promise_release(sleep->promise);
    free(sleep);
}

static void on_time(void *user) {
    struct sleep *sleep = user;
    br_promise_resolve(sleep->promise, NULL, NULL);
    finish(sleep);
}

static void on_abort(const struct br_error *reason, void *user) {
    struct sleep *sleep = user;
    br_promise_reject(sleep->promise, br_error_ref(reason));
    finish(sleep);
}

struct br_promise *br_sleep(struct br_runtime *runtime, uint64_t ms, struct br_signal *signal) {
    if (br_signal_reason(signal))
        return br_promise_rejected(runtime, br_error_ref(br_signal_reason(signal)));
    struct sleep *sleep = calloc(1, sizeof *sleep);
    if (!sleep || !(sleep->timer = br_timer_new(runtime, on_time, sleep))) {
        free(sleep);
        return br_promise_rejected(runtime, br_error_no_memory());
    }
    sleep->promise = br_promise_new(runtime);
    br_timer_start(sleep->timer, ms, 0);
    br_signal_listen(signal, &sleep->listener, on_abort, sleep);
    return br_promise_ref(sleep->promise);
}
