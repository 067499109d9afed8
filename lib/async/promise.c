/*
 * Everything rests on br_promise_await(). A waiter holds no reference while its promise is pending,
 * and all news travels through the microtask queue, so no chain is ever walked recursively.
 */
#include <stdlib.h>

#include "async/runtime.h"

struct br_promise *br_promise_new(struct br_runtime *runtime) {
    struct br_promise *promise = malloc(sizeof *promise);
    if (!promise)
        return br_promise_ref(&runtime->no_memory);
    *promise = (struct br_promise){.runtime = runtime, .refs = 1};
    br__list_init(&promise->waiters);
    return promise;
}

struct br_promise *br_promise_resolved(struct br_runtime *runtime, void *value,
                                       br_destroy_fn *destroy) {
    struct br_promise *promise = br_promise_new(runtime);
    br_promise_resolve(promise, value, destroy);
    return promise;
}

struct br_promise *br_promise_rejected(struct br_runtime *runtime, struct br_error *error) {
    struct br_promise *promise = br_promise_new(runtime);
    br_promise_reject(promise, error);
    return promise;
}

enum br_promise_state br_promise_state(const struct br_promise *promise) {
    return promise->state;
}

void *br_promise_value(const struct br_promise *promise) {
    return promise->error ? NULL : promise->value;
}

const struct br_error *br_promise_error(const struct br_promise *promise) {
    return promise->error;
}

static void wake(struct br_waiter *waiter) {
    br_promise_ref(waiter->promise);
    br__runtime_queue(&waiter->task);
}

static void settle(struct br_promise *promise, struct br_error *error) {
    if (promise->will_fail && !error)
        error = br_error_no_memory();
    promise->state = error ? BR_REJECTED : BR_FULFILLED;
    promise->error = error;
    for (struct br_link *link; (link = br__list_shift(&promise->waiters));)
        wake(BR_CONTAINER(link, struct br_waiter, task.link));
    if (error && !promise->handled)
        br__runtime_watch_rejection(promise);
}

void br__promise_settle_like(struct br_promise *promise, struct br_promise *settled) {
    struct br_promise *owner = br__promise_origin(settled);
    if (settled->state == BR_FULFILLED) {
        promise->value = settled->value;
        promise->owner = owner->destroy ? br_promise_ref(owner) : NULL;
    }
    settle(promise, br_error_ref(settled->error));
}

static bool is_open(const struct br_promise *promise) {
    return promise->state == BR_PENDING && !promise->adopting;
}

void br_promise_resolve(struct br_promise *promise, void *value, br_destroy_fn *destroy) {
    if (is_open(promise)) {
        promise->value = value;
        promise->destroy = destroy;
        settle(promise, NULL);
    } else if (destroy) {
        destroy(value);
    }
}

void br_promise_reject(struct br_promise *promise, struct br_error *error) {
    if (is_open(promise))
        settle(promise, error);
    else
        br_error_free(error);
}

void *br__promise_alloc_for(struct br_promise *promise, size_t size) {
    void *state = is_open(promise) ? calloc(1, size) : NULL;
    if (!state)
        br_promise_reject(promise, br_error_no_memory());
    return state;
}

struct br_promise *br_promise_ref(struct br_promise *promise) {
    promise->refs++;
    return promise;
}

void br_promise_release(struct br_promise *promise) {
    if (!promise || --promise->refs)
        return;
    if (promise->state == BR_PENDING && !br__list_empty(&promise->waiters)) {
        settle(promise, br_error_new(BR_CANCELLED, "the promise was dropped before it settled"));
        return; /* its waiters hold it now */
    }
    if (promise->destroy)
        promise->destroy(promise->value);
    br_promise_release(promise->owner);
    br_error_free(promise->error);
    free(promise);
}

void br_promise_ignore(struct br_promise *promise) {
    promise->handled = true;
    br_promise_release(promise);
}

static void run_waiter(void *user) {
    struct br_waiter *waiter = user;
    struct br_promise *promise = waiter->promise;
    waiter->callback(promise, waiter->user);
    br_promise_release(promise);
}

void br_promise_await(struct br_promise *promise, struct br_waiter *waiter, br_settled_fn *callback,
                      void *user) {
    *waiter = (struct br_waiter){.task = {.callback = run_waiter, .user = waiter},
                                 .promise = promise,
                                 .callback = callback,
                                 .user = user};
    br_scope_open(&waiter->task.scope, promise->runtime, "promise");
    promise->handled = true;
    if (promise->state == BR_PENDING)
        br__list_append(&promise->waiters, &waiter->task.link);
    else
        wake(waiter);
    br_promise_release(promise);
}

/* One link of a chain: a handler, if any, and the promise that gets its result. */
struct reaction {
    struct br_waiter waiter;
    struct br_promise *next;
    struct br_promise *kept; /* what `finally` passes on after its own promise */
    enum { THEN, CATCH, FINALLY } kind;
    union {
        br_then_fn *on_value;
        br_catch_fn *on_error;
        br_finally_fn *on_either;
    };
    void *user;
};

static void finish(struct reaction *reaction) {
    br_promise_release(reaction->kept);
    br_promise_release(reaction->next);
    free(reaction);
}

static void pass_on(struct br_promise *settled, void *user) {
    struct reaction *reaction = user;
    br__promise_settle_like(reaction->next,
                            reaction->kept && !settled->error ? reaction->kept : settled);
    finish(reaction);
}

static void follow(struct reaction *reaction, struct br_promise *other) {
    if (other != reaction->next) {
        br_promise_await(other, &reaction->waiter, pass_on, reaction);
        return;
    }
    settle(other, br_error_new(BR_USAGE, "a promise cannot wait for itself"));
    br_promise_release(other);
    finish(reaction);
}

static void react(struct br_promise *settled, void *user) {
    struct reaction *reaction = user;
    struct br_promise *returned = NULL;
    bool catches = reaction->kind == CATCH && reaction->on_error && settled->error;
    if (catches) {
        returned = reaction->on_error(settled->error, reaction->user);
    } else if (reaction->kind == THEN && reaction->on_value && !settled->error) {
        returned = reaction->on_value(settled->value, reaction->user);
    } else if (reaction->kind == FINALLY && reaction->on_either) {
        reaction->kept = br_promise_ref(settled);
        returned = reaction->on_either(reaction->user);
    }

    if (returned) {
        follow(reaction, returned);
    } else if (catches) {
        settle(reaction->next, NULL);
        finish(reaction);
    } else {
        pass_on(settled, reaction);
    }
}

void br_promise_adopt(struct br_promise *promise, struct br_promise *other) {
    struct reaction *reaction = br__promise_alloc_for(promise, sizeof *reaction);
    if (!reaction) {
        br_promise_release(other);
        return;
    }
    promise->adopting = true;
    reaction->next = br_promise_ref(promise);
    follow(reaction, other);
}

/*
 * Out of memory, makes a pending `promise` reject once it settles. Rejecting at once would let the
 * caller free what the running work still uses.
 */
static struct br_promise *fail_when_settled(struct br_promise *promise,
                                            struct br_promise *rejected) {
    if (promise->state != BR_PENDING) {
        br_promise_ignore(promise);
        return rejected;
    }
    promise->will_fail = true;
    br_promise_ignore(rejected);
    return promise;
}

static struct br_promise *chain(struct br_promise *promise, struct reaction handlers) {
    struct br_promise *next = br_promise_new(promise->runtime);
    /* Not br__promise_alloc_for(), whose calloc() misses the allocator's per-thread cache. */
    struct reaction *reaction = is_open(next) ? malloc(sizeof *reaction) : NULL;
    if (!reaction) {
        br_promise_reject(next, br_error_no_memory());
        return fail_when_settled(promise, next);
    }
    *reaction = handlers;
    next->adopting = true;
    reaction->next = br_promise_ref(next);
    br_promise_await(promise, &reaction->waiter, react, reaction);
    return next;
}

struct br_promise *br_promise_then(struct br_promise *promise, br_then_fn *handler, void *user) {
    return chain(promise, (struct reaction){.kind = THEN, .on_value = handler, .user = user});
}

struct br_promise *br_promise_catch(struct br_promise *promise, br_catch_fn *handler, void *user) {
    return chain(promise, (struct reaction){.kind = CATCH, .on_error = handler, .user = user});
}

struct br_promise *br_promise_finally(struct br_promise *promise, br_finally_fn *handler,
                                      void *user) {
    return chain(promise, (struct reaction){.kind = FINALLY, .on_either = handler, .user = user});
}

static void stop_loop(struct br_promise *settled, void *user) {
    (void)user;
    uv_stop(settled->runtime->loop);
}

struct br_error *br_promise_wait(struct br_promise *promise) {
    struct br_waiter waiter;
    br_promise_await(br_promise_ref(promise), &waiter, stop_loop, NULL);
    struct br_error *err = br__runtime_run_until(promise->runtime, promise);
    if (promise->state != BR_PENDING)
        return err ? err : br_error_ref(promise->error);
    br__list_remove(&waiter.task.link);
    br_scope_close(&waiter.task.scope);
    return err ? err : br_error_new(BR_USAGE, "nothing is left that could settle the promise");
}
