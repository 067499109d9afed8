#include "async/next_tick.h"

#include <stdlib.h>

#include "base/common.h"

struct br_next_tick {
    uv_idle_t handle;
    struct br_scope scope;
    br_callback_fn *callback;
    void *user;
};

struct br_next_tick *br__next_tick_new(struct br_runtime *runtime, br_callback_fn *callback,
                                       void *user) {
    struct br_next_tick *tick = malloc(sizeof *tick);
    if (!tick)
        return NULL;
    *tick = (struct br_next_tick){.callback = callback, .user = user};
    uv_idle_init(br_runtime_loop(runtime), &tick->handle);
    br_scope_open(&tick->scope, runtime, "next tick");
    return tick;
}

static void on_idle(uv_idle_t *handle) {
    struct br_next_tick *tick = BR_CONTAINER(handle, struct br_next_tick, handle);
    uv_idle_stop(handle);
    br_scope_call(&tick->scope, tick->callback, tick->user);
}

void br__next_tick_ask(struct br_next_tick *tick) {
    uv_idle_start(&tick->handle, on_idle);
}

static void on_close(uv_handle_t *handle) {
    struct br_next_tick *tick = BR_CONTAINER(handle, struct br_next_tick, handle);
    br_scope_close(&tick->scope);
    free(tick);
}

void br__next_tick_free(struct br_next_tick *tick) {
    if (tick)
        uv_close((uv_handle_t *)&tick->handle, on_close);
}
