#include "job/precount.h"

#include <stdlib.h>

#include "async/runtime.h"
#include "config/config.h"
#include "source/feed.h"

enum { START_AFTER_MS = 500, BATCH_SIZE = 1024 };

struct precount {
    struct br_runtime *runtime;
    struct br_run_state *run;
    struct br_signal *signal;
    struct br_feed *feed;
    struct br_promise *promise;
    struct br_waiter waiter;
    uint64_t so_far, *count;
};

static void go_on(struct br_promise *settled, void *user) {
    struct precount *precount = user;
    const struct br_batch *batch = br_promise_value(settled);
    struct br_error *err = br_error_ref(br_promise_error(settled));
    if (!err && !precount->feed)
        err = br__feed_new_for_counting(precount->runtime, &precount->run->config->sources,
                                        precount->run, &precount->feed);
    precount->so_far += batch ? batch->count : 0;
    if (!err && !(batch && batch->last)) {
        struct br_iterator *items = br__feed_iterator(precount->feed);
        br_promise_await(items->next(items, BATCH_SIZE, precount->signal), &precount->waiter, go_on,
                         precount);
        return;
    }
    if (!err)
        *precount->count = precount->so_far;
    br_error_free(err); /* the job itself will meet whatever went wrong */
    br__feed_free(precount->feed);
    br_promise_resolve(precount->promise, NULL, NULL);
    br_promise_release(precount->promise);
    free(precount);
}

struct br_promise *br__precount_start(struct br_runtime *runtime, struct br_run_state *run,
                                      struct br_signal *signal, uint64_t *count) {
    struct br_promise *promise = br_promise_new(runtime);
    struct precount *precount = br__promise_alloc_for(promise, sizeof *precount);
    if (!precount)
        return promise;
    *precount = (struct precount){
        .runtime = runtime, .run = run, .signal = signal, .promise = br_promise_ref(promise)};
    precount->count = count;
    br_promise_await(br_sleep(runtime, START_AFTER_MS, signal), &precount->waiter, go_on, precount);
    return promise;
}
