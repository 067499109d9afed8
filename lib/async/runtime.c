#include "async/runtime.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "async/context.h"
#include "base/error.h"

#define FIRE_HOOK(runtime, name, ...)                                                              \
    do {                                                                                           \
        if (BR_UNLIKELY((runtime)->hooks.name) && !(runtime)->in_hook) {                           \
            (runtime)->in_hook = true;                                                             \
            (runtime)->hooks.name(__VA_ARGS__, (runtime)->hooks.user);                             \
            (runtime)->in_hook = false;                                                            \
        }                                                                                          \
    } while (0)

/* libuv aborts if it gets its first descriptor but not the two after it. */
static int open_loop(uv_loop_t *loop) {
    int spare[4] = {-1, -1, -1, -1};
    int status = pipe2(spare, O_CLOEXEC) < 0 || pipe2(spare + 2, O_CLOEXEC) < 0 ? -errno : 0;
    for (size_t i = 0; i < BR_COUNT(spare) && spare[i] >= 0; i++)
        close(spare[i]);
    return status ? status : uv_loop_init(loop);
}

struct br_error *br_runtime_new(uv_loop_t *loop, struct br_runtime **out) {
    struct br_runtime *runtime = *out = calloc(1, sizeof *runtime);
    if (!runtime)
        return br_error_no_memory();
    int status = loop ? 0 : open_loop(&runtime->own_loop);
    if (status < 0) {
        free(runtime);
        *out = NULL;
        return br_error_wrap(br__error_system(BR_UNSUPPORTED, status), "cannot start a loop");
    }
    runtime->loop = loop ? loop : &runtime->own_loop;
    uv_idle_init(runtime->loop, &runtime->drainer);
    br__list_init(&runtime->microtasks);
    br__list_init(&runtime->rejected);
    runtime->no_memory = (struct br_promise){
        .runtime = runtime, .refs = 1, .state = BR_REJECTED, .error = br_error_no_memory()};
    return NULL;
}

uv_loop_t *br_runtime_loop(const struct br_runtime *runtime) {
    return runtime->loop;
}

void br_runtime_set_hooks(struct br_runtime *runtime, const struct br_hooks *hooks) {
    runtime->hooks = hooks ? *hooks : (struct br_hooks){0};
}

struct br_hooks br_runtime_hooks(const struct br_runtime *runtime) {
    return runtime->hooks;
}

void br__runtime_tell_of_work(struct br_runtime *runtime, const struct br_work_span *span) {
    FIRE_HOOK(runtime, worked, span);
}

uint64_t br_runtime_current_id(const struct br_runtime *runtime) {
    return runtime->current_id;
}

void br_scope_open(struct br_scope *scope, struct br_runtime *runtime, const char *kind) {
    *scope = (struct br_scope){.runtime = runtime,
                               .context = br__context_ref(br__context_current),
                               .id = ++runtime->last_id};
    FIRE_HOOK(runtime, init, scope->id, runtime->current_id, kind);
}

void br_scope_close(struct br_scope *scope) {
    if (!scope->runtime)
        return;
    FIRE_HOOK(scope->runtime, destroy, scope->id);
    br__context_release(scope->context);
    *scope = (struct br_scope){0};
}

/* Takes the scope by value, because the callback may free the original. */
static void call_in_scope(struct br_scope scope, br_callback_fn *callback, void *user) {
    struct br_runtime *runtime = scope.runtime;
    struct br_context *outer_context = br__context_current;
    uint64_t outer_id = runtime->current_id;
    br__context_current = br__context_ref(scope.context);
    runtime->current_id = scope.id;
    runtime->depth++;
    FIRE_HOOK(runtime, before, scope.id);
    callback(user);
    FIRE_HOOK(runtime, after, scope.id);
    runtime->depth--;
    runtime->current_id = outer_id;
    br__context_current = outer_context;
    br__context_release(scope.context);
}

static void report_if_unhandled(struct br_runtime *runtime, struct br_promise *promise) {
    if (!promise->handled && runtime->hooks.unhandled_rejection) {
        FIRE_HOOK(runtime, unhandled_rejection, promise->error);
    } else if (!promise->handled && !runtime->unhandled) {
        runtime->unhandled = br_error_wrap(br_error_ref(promise->error), "unhandled rejection");
        uv_stop(runtime->loop);
    }
    br_promise_release(promise);
}

void br__runtime_drain(struct br_runtime *runtime) {
    if (runtime->depth || runtime->in_hook)
        return;
    runtime->depth++;
    for (;;) {
        struct br_link *link = br__list_shift(&runtime->microtasks);
        if (link) {
            struct br_task task = *BR_CONTAINER(link, struct br_task, link);
            call_in_scope(task.scope, task.callback, task.user);
            br_scope_close(&task.scope);
        } else if ((link = br__list_shift(&runtime->rejected))) {
            report_if_unhandled(runtime, BR_CONTAINER(link, struct br_promise, rejected_link));
        } else {
            break;
        }
    }
    runtime->depth--;
    uv_idle_stop(&runtime->drainer);
}

void br_scope_call(const struct br_scope *scope, br_callback_fn *callback, void *user) {
    struct br_runtime *runtime = scope->runtime;
    call_in_scope(*scope, callback, user);
    br__runtime_drain(runtime);
}

static void on_drainer(uv_idle_t *drainer) {
    br__runtime_drain(BR_CONTAINER(drainer, struct br_runtime, drainer));
}

static void ensure_drain(struct br_runtime *runtime) {
    if (!runtime->depth)
        uv_idle_start(&runtime->drainer, on_drainer);
}

void br__scope_call_nested(const struct br_scope *scope, br_callback_fn *callback, void *user) {
    ensure_drain(scope->runtime);
    call_in_scope(*scope, callback, user);
}

void br__runtime_queue(struct br_task *task) {
    br__list_append(&task->scope.runtime->microtasks, &task->link);
    ensure_drain(task->scope.runtime);
}

void br__runtime_watch_rejection(struct br_promise *promise) {
    br__list_append(&promise->runtime->rejected, &br_promise_ref(promise)->rejected_link);
    ensure_drain(promise->runtime);
}

struct microtask {
    struct br_task task;
    br_callback_fn *callback;
    void *user;
};

static void run_microtask(void *user) {
    struct microtask *microtask = user;
    microtask->callback(microtask->user);
    free(microtask);
}

struct br_error *br_microtask_queue(struct br_runtime *runtime, br_callback_fn *callback,
                                    void *user) {
    struct microtask *microtask = malloc(sizeof *microtask);
    if (!microtask)
        return br_error_no_memory();
    *microtask = (struct microtask){
        .task = {.callback = run_microtask, .user = microtask}, .callback = callback, .user = user};
    br_scope_open(&microtask->task.scope, runtime, "microtask");
    br__runtime_queue(&microtask->task);
    return NULL;
}

struct br_error *br__runtime_run_until(struct br_runtime *runtime, const struct br_promise *until) {
    br__runtime_drain(runtime);
    while (!runtime->unhandled && (!until || until->state == BR_PENDING) &&
           uv_loop_alive(runtime->loop))
        uv_run(runtime->loop, UV_RUN_DEFAULT);
    struct br_error *err = runtime->unhandled;
    runtime->unhandled = NULL;
    return err;
}

struct br_error *br_runtime_run(struct br_runtime *runtime) {
    return br__runtime_run_until(runtime, NULL);
}

static void free_after_close(uv_handle_t *drainer) {
    free(BR_CONTAINER(drainer, struct br_runtime, drainer));
}

bool br_runtime_free(struct br_runtime *runtime) {
    if (!runtime)
        return true;
    br_promise_release(runtime->never);
    br__runtime_drain(runtime);
    for (size_t i = 0; i < BR_SERVICE_COUNT; i++)
        if (runtime->services[i].state)
            runtime->services[i].destroy(runtime->services[i].state);
    br_error_free(runtime->unhandled);
    if (runtime->loop != &runtime->own_loop) {
        uv_close((uv_handle_t *)&runtime->drainer, free_after_close);
        return true;
    }
    uv_close((uv_handle_t *)&runtime->drainer, NULL);
    /* Twice, because a uv_stop() that is still pending swallows the first turn. */
    uv_run(runtime->loop, UV_RUN_NOWAIT);
    uv_run(runtime->loop, UV_RUN_NOWAIT);
    if (uv_loop_close(runtime->loop) < 0)
        return false;
    free(runtime);
    return true;
}
