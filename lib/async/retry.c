#include <batchrun/retry.h>

#include <stdlib.h>

#include "async/runtime.h"

struct retry {
    struct br_retry_options options;
    struct br_promise *promise;
    struct br_waiter waiter;
    unsigned attempts, failures;
};

uint64_t br_backoff_ms(const struct br_backoff *backoff, unsigned failures, uint32_t random) {
    uint64_t cap = BR_MAX(backoff->cap_ms, backoff->base_ms), wait = backoff->base_ms;
    for (unsigned i = 1; i < failures && wait && wait < cap; i++)
        wait = wait > cap / 2 ? cap : wait * 2;
    double share = backoff->jitter_percent / 100.0 * ((double)random / UINT32_MAX);
    return wait + (uint64_t)((double)wait * share);
}

static void finish(struct retry *retry, struct br_promise *settled) {
    br__promise_settle_like(retry->promise, settled);
    br_promise_release(retry->promise);
    br_signal_release(retry->options.signal);
    free(retry);
}

static br_settled_fn on_attempt;

static void attempt(struct retry *retry) {
    const struct br_error *reason = br_signal_reason(retry->options.signal);
    br_promise_await(reason ? br_promise_rejected(retry->promise->runtime, br_error_ref(reason))
                            : retry->options.attempt(++retry->attempts, retry->options.user),
                     &retry->waiter, on_attempt, retry);
}

static void on_wait(struct br_promise *settled, void *user) {
    if (settled->error)
        finish(user, settled);
    else
        attempt(user);
}

static void on_attempt(struct br_promise *settled, void *user) {
    struct retry *retry = user;
    const struct br_retry_options *options = &retry->options;
    struct br_repeat repeat = {0};
    if (settled->error && !br_signal_reason(options->signal))
        repeat = options->judge ? options->judge(settled->error, options->user)
                                : (struct br_repeat){.allowed = settled->error->retryable};
    if (!repeat.allowed || (!repeat.uncounted && retry->failures++ == options->retries)) {
        finish(retry, settled);
        return;
    }
    if (!repeat.wait_ms) {
        uint32_t random = options->random ? options->random(options->user) : arc4random();
        repeat.wait_ms = br_backoff_ms(&options->backoff, retry->failures, random);
    }
    if (options->waiting)
        options->waiting(repeat.wait_ms, options->user);
    br_promise_await(br_sleep(settled->runtime, repeat.wait_ms, options->signal), &retry->waiter,
                     on_wait, retry);
}

struct br_promise *br_retry(struct br_runtime *runtime, const struct br_retry_options *options) {
    struct br_promise *promise = br_promise_new(runtime);
    struct retry *retry = br__promise_alloc_for(promise, sizeof *retry);
    if (retry) {
        *retry = (struct retry){.options = *options, .promise = br_promise_ref(promise)};
        br_signal_ref(options->signal);
        attempt(retry);
    }
    return promise;
}
