#include "async/soon.h"

#include <stdlib.h>

#include "base/common.h"

struct br_soon {
    uv_idle_t handle;
    struct br_scope scope;
    br_callback_fn *callback;
    void *user;
};

struct br_soon *br__soon_new(struct br_runtime *runtime, br_callback_fn *callback, void *user) {
    struct br_soon *soon = malloc(sizeof *soon);
    if (!soon)
        return NULL;
    *soon = (struct br_soon){.callback = callback, .user = user};
    uv_idle_init(br_runtime_loop(runtime), &soon->handle);
    br_scope_open(&soon->scope, runtime, "soon");
    return soon;
}

static void on_idle(uv_idle_t *handle) {
    struct br_soon *soon = BR_CONTAINER(handle, struct br_soon, handle);
    uv_idle_stop(handle);
    br_scope_call(&soon->scope, soon->callback, soon->user);
}

void br__soon_ask(struct br_soon *soon) {
    uv_idle_start(&soon->handle, on_idle);
}

static void on_close(uv_handle_t *handle) {
    struct br_soon *soon = BR_CONTAINER(handle, struct br_soon, handle);
    br_scope_close(&soon->scope);
    free(soon);
}

void br__soon_free(struct br_soon *soon) {
    if (soon)
        uv_close((uv_handle_t *)&soon->handle, on_close);
}
