#include "async/bridge.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/common.h"
#include "base/error.h"

struct br_bridge {
    atomic_uint refs; /* the owner's, the handle's, and one for a promise that is awaited */
    uv_async_t wake;
    struct br_scope scope;
    struct br_waiter waiter;
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    /* Guarded by the mutex. */
    enum { IDLE, ASKED, STARTED, CLOSED } state;
    br_bridge_fn *start;
    void *user;
    struct br_error *error;
};

void br__bridge_free(struct br_bridge *bridge) {
    if (bridge && atomic_fetch_sub(&bridge->refs, 1) == 1)
        free(bridge);
}

static void on_settled(struct br_promise *settled, void *user) {
    struct br_bridge *bridge = user;
    pthread_mutex_lock(&bridge->mutex);
    if (bridge->state == STARTED) {
        bridge->state = IDLE;
        bridge->error = br_error_ref(br_promise_error(settled));
    }
    pthread_mutex_unlock(&bridge->mutex);
    pthread_cond_signal(&bridge->changed);
    br__bridge_free(bridge);
}

static void start_call(void *user) {
    struct br_bridge *bridge = user;
    atomic_fetch_add(&bridge->refs, 1);
    br_promise_await(bridge->start(bridge->user), &bridge->waiter, on_settled, bridge);
}

static void on_wake(uv_async_t *wake) {
    struct br_bridge *bridge = BR_CONTAINER(wake, struct br_bridge, wake);
    pthread_mutex_lock(&bridge->mutex);
    bool asked = bridge->state == ASKED;
    if (asked)
        bridge->state = STARTED;
    pthread_mutex_unlock(&bridge->mutex);
    if (asked)
        br_scope_call(&bridge->scope, start_call, bridge);
}

struct br_error *br__bridge_new(struct br_runtime *runtime, struct br_bridge **out) {
    struct br_bridge *bridge = malloc(sizeof *bridge);
    if (!bridge)
        return br_error_no_memory();
    *bridge = (struct br_bridge){
        .refs = 2, .mutex = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    int status = uv_async_init(br_runtime_loop(runtime), &bridge->wake, on_wake);
    if (status < 0) {
        free(bridge);
        return br__error_system(BR_UNSUPPORTED, status);
    }
    uv_unref((uv_handle_t *)&bridge->wake);
    br_scope_open(&bridge->scope, runtime, "bridge");
    *out = bridge;
    return NULL;
}

void br__bridge_start(struct br_bridge *bridge, br_bridge_fn *start, void *user) {
    pthread_mutex_lock(&bridge->mutex);
    if (bridge->state == IDLE) {
        bridge->state = ASKED;
        bridge->start = start;
        bridge->user = user;
        uv_async_send(&bridge->wake);
    }
    pthread_mutex_unlock(&bridge->mutex);
}

struct br_error *br__bridge_wait(struct br_bridge *bridge) {
    pthread_mutex_lock(&bridge->mutex);
    while (bridge->state == ASKED || bridge->state == STARTED)
        pthread_cond_wait(&bridge->changed, &bridge->mutex);
    struct br_error *err = bridge->error;
    bridge->error = NULL;
    if (!err && bridge->state == CLOSED)
        err = br_error_new(BR_CANCELLED, "cancelled");
    pthread_mutex_unlock(&bridge->mutex);
    return err;
}

struct br_error *br__bridge_call(struct br_bridge *bridge, br_bridge_fn *start, void *user) {
    struct br_error *err = br__bridge_wait(bridge);
    if (err)
        return err;
    br__bridge_start(bridge, start, user);
    return br__bridge_wait(bridge);
}

static void on_close(uv_handle_t *wake) {
    br__bridge_free(BR_CONTAINER(wake, struct br_bridge, wake));
}

void br__bridge_close(struct br_bridge *bridge) {
    if (!bridge)
        return;
    pthread_mutex_lock(&bridge->mutex);
    bridge->state = CLOSED;
    pthread_cond_signal(&bridge->changed);
    pthread_mutex_unlock(&bridge->mutex);
    br_scope_close(&bridge->scope);
    uv_close((uv_handle_t *)&bridge->wake, on_close);
}
