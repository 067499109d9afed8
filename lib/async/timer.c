#include <stdlib.h>

#include "async/runtime.h"

struct br_timer {
    uv_timer_t handle;
    struct br_scope scope;
    br_callback_fn *callback;
    void *user;
    uint64_t repeat_ms;
    bool due; /* and not stopped, restarted or freed since */
};

struct br_timer *br_timer_new(struct br_runtime *runtime, br_callback_fn *callback, void *user) {
    struct br_timer *timer = malloc(sizeof *timer);
    if (!timer)
        return NULL;
    *timer = (struct br_timer){.callback = callback, .user = user};
    uv_timer_init(br_runtime_loop(runtime), &timer->handle);
    br_scope_open(&timer->scope, runtime, "timer");
    return timer;
}

static void on_timer(uv_timer_t *handle) {
    struct br_timer *timer = BR_CONTAINER(handle, struct br_timer, handle);
    /* Under a bare uv_run(), nothing has drained plain code's microtasks before the timers. */
    timer->due = true;
    br__runtime_drain(timer->scope.runtime);
    if (!timer->due)
        return;
    if (timer->repeat_ms)
        uv_timer_start(handle, on_timer, timer->repeat_ms, 0);
    br_scope_call(&timer->scope, timer->callback, timer->user);
}

void br_timer_start(struct br_timer *timer, uint64_t ms, uint64_t repeat_ms) {
    timer->repeat_ms = repeat_ms;
    timer->due = false;
    /*
     * The loop's clock is cached and rounded down, so without the update and the extra millisecond
     * a timer would fire early. It also keeps a chain of 0 ms timers from starving I/O.
     */
    uv_update_time(timer->handle.loop);
    uv_timer_start(&timer->handle, on_timer, ms + (ms < UINT64_MAX), 0);
}

void br_timer_stop(struct br_timer *timer) {
    timer->due = false;
    uv_timer_stop(&timer->handle);
}

static void on_close(uv_handle_t *handle) {
    struct br_timer *timer = BR_CONTAINER(handle, struct br_timer, handle);
    br_scope_close(&timer->scope);
    free(timer);
}

void br_timer_free(struct br_timer *timer) {
    if (!timer)
        return;
    br_timer_stop(timer);
    uv_close((uv_handle_t *)&timer->handle, on_close);
}
