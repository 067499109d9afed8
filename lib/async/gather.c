#include "async/gather.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "async/runtime.h"
#include "base/error.h"

bool br_tally_count(struct br_tally *tally, bool good) {
    size_t most = tally->max_failures;
    if (!most)
        most = tally->mode == BR_ALL ? 1 : SIZE_MAX;
    bool decides = good ? tally->mode == BR_ANY : atomic_fetch_add(&tally->failures, 1) + 1 >= most;
    enum br_decision undecided = BR_UNDECIDED;
    return (decides || tally->mode == BR_RACE) &&
           atomic_compare_exchange_strong(&tally->decision, &undecided,
                                          good ? BR_DECIDED_GOOD : BR_DECIDED_FAILED);
}

static struct br_results results_of(const struct br_gather *gather) {
    return (struct br_results){.count = gather->results.length / sizeof(struct br_result),
                               .items = (void *)gather->results.data};
}

size_t br__gather_expect(struct br_gather *gather) {
    size_t index = results_of(gather).count;
    br__buf_add(&gather->results, &(struct br_result){0}, sizeof(struct br_result));
    return index;
}

bool br__gather_put(struct br_gather *gather, size_t index, struct br_promise *settled) {
    if (!gather->results.failed)
        results_of(gather).items[index] = (struct br_result){
            br_promise_value(settled), settled->error, br_promise_ref(br__promise_origin(settled))};
    if (!br_tally_count(gather->tally, !settled->error))
        return false;
    gather->decider = br_promise_ref(settled);
    return true;
}

static void release_results(struct br_results results) {
    for (size_t i = 0; i < results.count; i++)
        br_promise_release(results.items[i].promise);
    free(results.items);
}

static void free_results(void *value) {
    release_results(*(struct br_results *)value);
    free(value);
}

static struct br_error *every_cause(struct br_results results) {
    if (!results.count)
        return br_error_new(BR_NOT_FOUND, "there was nothing to try");
    struct br_error **errors = calloc(results.count, sizeof *errors);
    if (!errors)
        return br_error_no_memory();
    for (size_t i = 0; i < results.count; i++)
        errors[i] = br_error_ref(results.items[i].error);
    struct br_error *error = br_error_new(errors[0]->code, "all %zu failed", results.count);
    return br__error_gather(error, errors, results.count);
}

void br__gather_settle(struct br_gather *gather, struct br_promise *promise) {
    struct br_runtime *runtime = gather->runtime;
    struct br_results *results = NULL;
    if (gather->decider) {
        br__promise_settle_like(promise, gather->decider);
    } else if (gather->tally->mode == BR_RACE) {
        if (!runtime->never)
            runtime->never = br_promise_new(runtime);
        br_promise_adopt(promise, br_promise_ref(runtime->never));
    } else if (gather->tally->mode == BR_ANY && !gather->results.failed) {
        br_promise_reject(promise, every_cause(results_of(gather)));
    } else if (!gather->results.failed && (results = malloc(sizeof *results))) {
        *results = results_of(gather);
        gather->results = (struct br_buf){0};
        br_promise_resolve(promise, results, free_results);
    } else {
        br_promise_reject(promise, br_error_no_memory());
    }
}

void br__gather_release(struct br_gather *gather) {
    release_results(results_of(gather));
    br_promise_release(gather->decider);
}
