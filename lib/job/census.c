#include "job/census.h"

#include <stdlib.h>

#include "async/runtime.h"
#include "source/feed.h"

enum { START_AFTER_MS = 500, BATCH_SIZE = 1024 };

struct census {
    struct br_runtime *runtime;
    struct br_plan *plan;
    struct br_signal *signal;
    struct br_feed *feed;
    struct br_promise *promise;
    struct br_waiter waiter;
    uint64_t so_far, *count;
};

static void go_on(struct br_promise *settled, void *user) {
    struct census *census = user;
    const struct br_batch *batch = br_promise_value(settled);
    struct br_error *err = br_error_ref(br_promise_error(settled));
    if (!err && !census->feed)
        err = br__feed_new(census->runtime, census->plan, true, &census->feed);
    census->so_far += batch ? batch->count : 0;
    if (!err && !(batch && batch->last)) {
        struct br_iterator *items = br__feed_iterator(census->feed);
        br_promise_await(items->next(items, BATCH_SIZE, census->signal), &census->waiter, go_on,
                         census);
        return;
    }
    if (!err)
        *census->count = census->so_far;
    br_error_free(err); /* the job itself will meet whatever went wrong */
    br__feed_free(census->feed);
    br_promise_resolve(census->promise, NULL, NULL);
    br_promise_release(census->promise);
    free(census);
}

struct br_promise *br__census_take(struct br_runtime *runtime, struct br_plan *plan,
                                   struct br_signal *signal, uint64_t *count) {
    struct br_promise *promise = br_promise_new(runtime);
    struct census *census = br__promise_alloc_for(promise, sizeof *census);
    if (!census)
        return promise;
    *census = (struct census){
        .runtime = runtime, .plan = plan, .signal = signal, .promise = br_promise_ref(promise)};
    census->count = count;
    br_promise_await(br_sleep(runtime, START_AFTER_MS, signal), &census->waiter, go_on, census);
    return promise;
}
