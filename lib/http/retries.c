/* Repeats br__http_send() for as long as its replies and the retry policy allow. */
#include "http/client.h"

static struct br_promise *make_attempt(unsigned number, void *user) {
    (void)number;
    struct br_http_attempts *attempts = user;
    struct br_error *err =
        attempts->before_each ? attempts->before_each(attempts->request->user) : NULL;
    if (!err)
        return br__http_send(attempts->http, attempts->place, attempts->request, attempts->reply);
    attempts->reply->repeat.allowed = false;
    return br_promise_rejected(br__http_runtime(attempts->http), err);
}

static struct br_repeat judge_attempt(const struct br_error *error, void *user) {
    (void)error;
    return ((struct br_http_attempts *)user)->reply->repeat;
}

static void on_retry_wait(uint64_t ms, void *user) {
    (void)ms;
    struct br_http_attempts *attempts = user;
    if (attempts->on_retry)
        attempts->on_retry(attempts->request->user);
    br__place_leave(attempts->place);
}

struct br_promise *br__http_send_with_retries(struct br_http_attempts *attempts,
                                              const struct br_retry_options *policy) {
    struct br_retry_options retry = *policy;
    retry.attempt = make_attempt;
    retry.judge = judge_attempt;
    retry.waiting = on_retry_wait;
    retry.signal = attempts->request->signal;
    retry.user = attempts;
    return br_retry(br__http_runtime(attempts->http), &retry);
}
