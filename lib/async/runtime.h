/* What the runtime and its promises know of each other. */
#ifndef BR_ASYNC_RUNTIME_H
#define BR_ASYNC_RUNTIME_H

#include <batchrun/promise.h>

#include "base/list.h"

struct br_promise {
    struct br_runtime *runtime;
    size_t refs;
    enum br_promise_state state;
    bool adopting, handled;
    bool will_fail; /* it will be rejected as out of memory, in place of being fulfilled */
    void *value;
    br_destroy_fn *destroy;
    struct br_promise *owner; /* destroys `value`, if that was passed on from another promise */
    struct br_error *error;
    union {
        struct br_link waiters;       /* while it is pending */
        struct br_link rejected_link; /* afterwards */
    };
};

/** What a higher layer makes on first use, and the runtime frees. */
struct br_service {
    void *state;
    br_destroy_fn *destroy;
};

enum { BR_SERVICE_FILES, BR_SERVICE_HTTP, BR_SERVICE_COUNT };

struct br_runtime {
    uv_loop_t *loop, own_loop;
    uv_idle_t drainer; /* drains microtasks that were queued from outside any scope */
    struct br_link microtasks;
    struct br_link rejected; /* promises that may turn out to be unhandled */
    unsigned depth;          /* of scope calls and drains */
    uint64_t last_id, current_id;
    struct br_hooks hooks;
    bool in_hook;
    struct br_error *unhandled;
    struct br_promise no_memory; /* handed out when a promise cannot be allocated */
    struct br_promise *never;    /* what a race of nothing gives */
    struct br_service services[BR_SERVICE_COUNT];
};

/** br_scope_call() in the middle of someone's code, so it leaves the microtasks for later. */
void br__scope_call_nested(const struct br_scope *scope, br_callback_fn *callback, void *user);

void br__runtime_tell_of_work(struct br_runtime *runtime, const struct br_work_span *span);

/** Runs every microtask, unless a callback is running. */
void br__runtime_drain(struct br_runtime *runtime);

/** Queues a task whose scope is open. The scope is closed after the call, which may free `task`. */
void br__runtime_queue(struct br_task *task);

/** Takes a reference to a rejected promise, and reports it after the drain unless it is handled. */
void br__runtime_watch_rejection(struct br_promise *promise);

/** Zeroed state for the work behind an open promise. Out of memory, rejects it and gives NULL. */
void *br__promise_alloc_for(struct br_promise *promise, size_t size);

/** The promise to hold for as long as the value or error of `settled` is needed. */
static inline struct br_promise *br__promise_origin(struct br_promise *settled) {
    return settled->owner && !settled->error ? settled->owner : settled;
}

/** Settles a pending promise at once with the value or error of a settled one. */
void br__promise_settle_like(struct br_promise *promise, struct br_promise *settled);

/** br_runtime_run(), which also returns once `until` (may be NULL) has settled. */
struct br_error *br__runtime_run_until(struct br_runtime *runtime, const struct br_promise *until);

#endif
