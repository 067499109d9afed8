#include <stdlib.h>

#include "async/gather.h"
#include "async/runtime.h"

struct combination {
    struct br_tally tally;
    struct br_gather gather;
    struct br_promise *promise;
    size_t pending;
    struct member {
        struct br_waiter waiter;
        struct combination *whole;
    } members[];
};

static void finish_if_last(struct combination *whole) {
    if (--whole->pending)
        return;
    if (whole->tally.decision == BR_UNDECIDED)
        br__gather_settle(&whole->gather, whole->promise);
    br__gather_release(&whole->gather);
    br_promise_release(whole->promise);
    free(whole);
}

static void on_member(struct br_promise *settled, void *user) {
    struct member *member = user;
    struct combination *whole = member->whole;
    if (br__gather_put(&whole->gather, (size_t)(member - whole->members), settled))
        br__gather_settle(&whole->gather, whole->promise);
    finish_if_last(whole);
}

static struct br_promise *combine(struct br_runtime *runtime, enum br_mode mode,
                                  struct br_promise *const *promises, size_t count) {
    struct br_promise *promise = br_promise_new(runtime);
    struct combination *whole =
        br__promise_alloc_for(promise, sizeof *whole + count * sizeof(struct member));
    if (!whole) {
        for (size_t i = 0; i < count; i++)
            br_promise_release(promises[i]);
        return promise;
    }
    whole->tally.mode = mode;
    whole->gather = (struct br_gather){.runtime = runtime, .tally = &whole->tally};
    whole->promise = br_promise_ref(promise);
    whole->pending = count + 1;
    for (size_t i = 0; i < count; i++) {
        br__gather_expect(&whole->gather);
        whole->members[i].whole = whole;
        br_promise_await(promises[i], &whole->members[i].waiter, on_member, &whole->members[i]);
    }
    finish_if_last(whole);
    return promise;
}

struct br_promise *br_promise_all(struct br_runtime *runtime, struct br_promise *const *promises,
                                  size_t count) {
    return combine(runtime, BR_ALL, promises, count);
}

struct br_promise *br_promise_all_settled(struct br_runtime *runtime,
                                          struct br_promise *const *promises, size_t count) {
    return combine(runtime, BR_ALL_SETTLED, promises, count);
}

struct br_promise *br_promise_any(struct br_runtime *runtime, struct br_promise *const *promises,
                                  size_t count) {
    return combine(runtime, BR_ANY, promises, count);
}

struct br_promise *br_promise_race(struct br_runtime *runtime, struct br_promise *const *promises,
                                   size_t count) {
    return combine(runtime, BR_RACE, promises, count);
}
