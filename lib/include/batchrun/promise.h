/*
 * Promises with JavaScript's rules. They are reference-counted: a function that returns one gives
 * you a reference, and "takes" means that a function uses yours up.
 *
 * No function returns NULL. Out of memory, it returns a promise that is already rejected.
 * A pending promise whose last reference goes is rejected as cancelled, since nobody can settle it.
 */
#ifndef BATCHRUN_PROMISE_H
#define BATCHRUN_PROMISE_H

#include <batchrun/runtime.h>

struct br_promise;

enum br_promise_state { BR_PENDING, BR_FULFILLED, BR_REJECTED };

struct br_promise *br_promise_new(struct br_runtime *runtime);
struct br_promise *br_promise_resolved(struct br_runtime *runtime, void *value,
                                       br_destroy_fn *destroy);
struct br_promise *br_promise_rejected(struct br_runtime *runtime, struct br_error *error);

struct br_promise *br_promise_ref(struct br_promise *promise);

/** Accepts NULL. */
void br_promise_release(struct br_promise *promise);

/** Releases a promise whose rejection, if it comes to that, should not count as unhandled. */
void br_promise_ignore(struct br_promise *promise);

/**
 * Only the first of these three has an effect. Each takes what it is given, but not `promise`.
 * `destroy` (may be NULL) gets the value when no promise holds it any more.
 */
void br_promise_resolve(struct br_promise *promise, void *value, br_destroy_fn *destroy);
void br_promise_reject(struct br_promise *promise, struct br_error *error);
void br_promise_adopt(struct br_promise *promise, struct br_promise *other);

enum br_promise_state br_promise_state(const struct br_promise *promise);

/** Both are borrowed from the promise, and NULL unless it settled that way. */
void *br_promise_value(const struct br_promise *promise);
const struct br_error *br_promise_error(const struct br_promise *promise);

/**
 * Handlers borrow their argument. One may return a promise, which is taken and adopted. With NULL,
 * `then` passes the value on, `catch` recovers with a NULL value, and `finally` changes nothing.
 * A promise from `finally` is waited for, and counts only if it is rejected.
 */
typedef struct br_promise *br_then_fn(void *value, void *user);
typedef struct br_promise *br_catch_fn(const struct br_error *error, void *user);
typedef struct br_promise *br_finally_fn(void *user);

/**
 * Each takes `promise` and returns the next of the chain. The handler runs at most once, as a
 * microtask. Out of memory it does not run, and you get a rejection, but no sooner than `promise`
 * settles: if that is pending, it is itself rejected then.
 */
struct br_promise *br_promise_then(struct br_promise *promise, br_then_fn *handler, void *user);
struct br_promise *br_promise_catch(struct br_promise *promise, br_catch_fn *handler, void *user);
struct br_promise *br_promise_finally(struct br_promise *promise, br_finally_fn *handler,
                                      void *user);

/** `settled` is borrowed until you return. */
typedef void br_settled_fn(struct br_promise *settled, void *user);

/** Storage for br_promise_await(). Its fields are private. */
struct br_waiter {
    struct br_task task;
    struct br_promise *promise;
    br_settled_fn *callback;
    void *user;
};

/**
 * Takes `promise` and calls `callback` exactly once, as a microtask, however it settles. It cannot
 * fail. `waiter` must stay put until then; the callback may reuse or free it.
 */
void br_promise_await(struct br_promise *promise, struct br_waiter *waiter, br_settled_fn *callback,
                      void *user);

/**
 * From plain code only: runs the loop until `promise` settles. Returns its error, an unhandled
 * rejection, or an error if nothing is left that could settle it. Does not take `promise`.
 */
struct br_error *br_promise_wait(struct br_promise *promise);

#endif
