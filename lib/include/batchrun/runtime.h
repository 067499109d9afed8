/*
 * The runtime: microtasks, timers, hooks and context on one libuv loop. Everything here and in
 * the other async headers belongs to the loop's thread unless it says otherwise.
 */
#ifndef BATCHRUN_RUNTIME_H
#define BATCHRUN_RUNTIME_H

#include <batchrun/error.h>
#include <batchrun/link.h>

#include <uv.h>

struct br_runtime;
struct br_context;
struct br_timer;

typedef void br_callback_fn(void *user);
typedef void br_destroy_fn(void *value);

/** On your `loop`, or with NULL on a loop of its own. You br_runtime_free() *out. */
struct br_error *br_runtime_new(uv_loop_t *loop, struct br_runtime **out);

/**
 * Runs the loop until nothing is left to do, or until a rejection goes unhandled, which it returns.
 * Calling uv_run() on your own loop works as well.
 */
struct br_error *br_runtime_run(struct br_runtime *runtime);

/**
 * Call it outside callbacks, after releasing all that was made on the runtime. A loop of your own
 * must run once more before uv_loop_close(). Returns false if its own loop still had handles open.
 */
bool br_runtime_free(struct br_runtime *runtime);

uv_loop_t *br_runtime_loop(const struct br_runtime *runtime);

/** Calls `callback` once, after the running code and before any timer or I/O callback. */
struct br_error *br_microtask_queue(struct br_runtime *runtime, br_callback_fn *callback,
                                    void *user);

/** NULL when out of memory. Its callbacks run in the context that is current now. */
struct br_timer *br_timer_new(struct br_runtime *runtime, br_callback_fn *callback, void *user);

/** Fires no sooner than `ms` from now, then every `repeat_ms` unless that is 0. May restart it. */
void br_timer_start(struct br_timer *timer, uint64_t ms, uint64_t repeat_ms);
void br_timer_stop(struct br_timer *timer);

/** Also from its own callback. Accepts NULL. */
void br_timer_free(struct br_timer *timer);

/** Remembers the context and async id of some future work. Its fields are private. */
struct br_scope {
    struct br_runtime *runtime;
    struct br_context *context;
    uint64_t id;
};

/** Call it where the work starts. `kind` is a constant string, passed to the init hook. */
void br_scope_open(struct br_scope *scope, struct br_runtime *runtime, const char *kind);

/**
 * The one way into the runtime from a libuv callback: restores the context, calls `callback`, then
 * drains the microtasks. `callback` may close and free the scope.
 */
void br_scope_call(const struct br_scope *scope, br_callback_fn *callback, void *user);

/** Accepts a zeroed or closed scope. */
void br_scope_close(struct br_scope *scope);

/** A microtask that needs no allocation. Its fields are private. */
struct br_task {
    struct br_link link;
    struct br_scope scope;
    br_callback_fn *callback;
    void *user;
};

/** One item's time on a worker thread, by uv_hrtime(). */
struct br_work_span {
    const char *workers; /**< Their name. */
    unsigned thread;     /**< From 0. No two threads that run at once have the same number. */
    uint64_t started_ns, ended_ns;
};

/** Any member may be NULL. Nothing that a hook starts or calls fires hooks while it runs. */
struct br_hooks {
    void (*init)(uint64_t id, uint64_t trigger_id, const char *kind, void *user);
    void (*before)(uint64_t id, void *user);
    void (*after)(uint64_t id, void *user);
    void (*destroy)(uint64_t id, void *user);
    /** Replaces the default, which stops the loop and fails br_runtime_run(). */
    void (*unhandled_rejection)(const struct br_error *error, void *user);
    void *user;
    /** For workers that have a name. It fires on the loop, in the context of the work. */
    void (*worked)(const struct br_work_span *span, void *user);
};

/** Copies `hooks`; NULL removes them. */
void br_runtime_set_hooks(struct br_runtime *runtime, const struct br_hooks *hooks);

struct br_hooks br_runtime_hooks(const struct br_runtime *runtime);

/** The id of the scope whose callback is running; 0 in plain code. */
uint64_t br_runtime_current_id(const struct br_runtime *runtime);

/**
 * Calls `callback` now, with `value` stored under `key` (any unique address) for it and for every
 * continuation, timer and worker that it starts. `destroy`, unless NULL, gets the value once the
 * last of those is done, on whichever thread that is. On error only `destroy` is called.
 */
struct br_error *br_context_run(const void *key, void *value, br_destroy_fn *destroy,
                                br_callback_fn *callback, void *user);

/** Any thread. The innermost value under `key`, or NULL. */
void *br_context_get(const void *key);

#endif
