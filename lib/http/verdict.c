/* What a reply's head or a failure means: good, a redirect, a reason to wait, or a doubt. */
#include "base/text.h"
#include "http/attempt.h"
#include "http/fault.h"
#include "http/stand_ins.h"

enum { MOST_REDIRECTS = 10, LONGEST_WAIT_MS = 5 * 60 * 1000 };

static bool is_transient(const struct br_error *error) {
    return error->retryable &&
           (error->code == BR_NETWORK || error->code == BR_TIMEOUT || error->code == BR_HTTP);
}

static const char *first_url(const struct br_attempt *attempt) {
    return attempt->first_url.length ? attempt->first_url.data : attempt->request->url;
}

static void show_address(struct br_buf *shown, const struct br_attempt *attempt, const char *url) {
    br__address_add_shown(shown, url);
    br__stand_ins_restore(shown, &attempt->http->options.stand_ins);
}

static struct br_error *name_target(const struct br_attempt *attempt, struct br_error *error) {
    if (!attempt->redirects || error->code == BR_CANCELLED || error->code == BR_WRITE)
        return error;
    struct br_buf shown = {0};
    show_address(&shown, attempt, attempt->exchange.url);
    error = br_error_wrap(error, "redirected to %s", br__buf_text(&shown));
    br__buf_release(&shown);
    return error;
}

bool br__attempt_note_doubt(struct br_attempt *attempt) {
    const struct br_http_upload *upload = attempt->request->upload;
    bool is_in_doubt =
        upload && (attempt->exchange.sent || attempt->is_taken_in_part) &&
        br__upload_is_in_doubt(upload, attempt->exchange.status, attempt->reply->turned_away);
    attempt->reply->was_in_doubt |= is_in_doubt;
    return is_in_doubt;
}

struct br_error *br__attempt_judge_failure(struct br_attempt *attempt, struct br_error *error) {
    const struct br_http_upload *upload = attempt->request->upload;
    struct br_http_reply *reply = attempt->reply;
    int status = attempt->exchange.status;
    bool may_repeat = is_transient(error);
    error = name_target(attempt, error);
    if (br__attempt_note_doubt(attempt)) {
        may_repeat = upload->repeats_safely && (may_repeat || status >= 400);
        error = br__upload_doubt(error, upload->repeats_safely);
    }
    reply->repeat.allowed = may_repeat && reply->repeat.wait_ms <= LONGEST_WAIT_MS;
    return error;
}

static bool answers_conditions(const struct br_http_request *request, int status) {
    return br__request_has_conditions(request) && (status == 206 || status == 304 || status == 416);
}

static bool is_redirect(int status) {
    return (status >= 301 && status <= 303) || status == 307 || status == 308;
}

static struct br_error *plan_redirect(struct br_attempt *attempt, const char *location) {
    if (attempt->redirects == MOST_REDIRECTS)
        return br_error_new(BR_HTTP, "more than %d redirects, which may be a loop", MOST_REDIRECTS);
    return br_error_wrap(br__address_follow(&attempt->next_url, first_url(attempt),
                                            attempt->exchange.url, location,
                                            &attempt->exchange.is_at_home),
                         "cannot follow the redirect");
}

/* An upload follows only a 307 or 308, which keep the body, and only within its origin. */
static struct br_error *plan_resending(struct br_attempt *attempt, const char *location,
                                       int status) {
    struct br_error *err = plan_redirect(attempt, location);
    if (err || (attempt->exchange.is_at_home && status >= 307))
        return err;
    struct br_buf shown = {0};
    show_address(&shown, attempt, br__buf_text(&attempt->next_url));
    br__buf_clear(&attempt->next_url);
    err = br_error_new(BR_HTTP, "HTTP %d points to %s, where it was not sent", status,
                       br__buf_text(&shown));
    br__buf_release(&shown);
    return err;
}

/* Whether the reply says when to come back. *ms may still be 0. */
static bool find_wait(const struct br_exchange *exchange, uint64_t *ms) {
    const char *value = br__exchange_header(exchange, "Retry-After", 0);
    if (value) {
        *ms = br__fault_wait_ms(value);
        return true;
    }
    value =
        exchange->status == 403 ? br__exchange_header(exchange, "X-RateLimit-Remaining", 0) : NULL;
    if (!value || strcmp(value, "0") != 0)
        return false;
    value = br__exchange_header(exchange, "X-RateLimit-Reset", 0);
    if (value)
        *ms = br__fault_reset_ms(value);
    return value;
}

/* Tells the gate how the host is doing, and the caller how long to wait. */
static void note_host_state(struct br_attempt *attempt, const struct br_error *verdict) {
    struct br_http_reply *reply = attempt->reply;
    bool transient = verdict && verdict->retryable;
    bool may_name_wait = transient || reply->status == 429 || (verdict && reply->status == 403);
    uint64_t wait_ms = 0;
    bool names_wait = may_name_wait && find_wait(&attempt->exchange, &wait_ms);
    reply->repeat.wait_ms = wait_ms;
    reply->turned_away =
        reply->status == 429 || (names_wait && (reply->status == 503 || reply->status == 403));
    if (reply->turned_away)
        reply->repeat.uncounted =
            br__place_refused(attempt->place, wait_ms <= LONGEST_WAIT_MS ? wait_ms : 0);
    else if (!transient)
        br__place_served(attempt->place);
}

static struct br_error *judge_status(struct br_attempt *attempt, int status) {
    if (attempt->request->takes_any_status)
        return NULL;
    const struct br_statuses *accept = attempt->request->accept;
    bool good =
        accept ? status <= BR_LAST_STATUS && accept->has[status] : br__status_is_success(status);
    good = good || answers_conditions(attempt->request, status);
    struct br_error *err = good ? NULL : br__fault_of_status(status);
    note_host_state(attempt, err);
    if (err && attempt->reply->turned_away)
        err = br_error_retryable(err);
    uint64_t wait_ms = attempt->reply->repeat.wait_ms;
    return wait_ms <= LONGEST_WAIT_MS
               ? err
               : br_error_wrap(err, "the server asks for a wait of %s, and the most is %s",
                               br__text_duration(wait_ms).text,
                               br__text_duration(LONGEST_WAIT_MS).text);
}

bool br__attempt_judge_head(struct br_attempt *attempt) {
    const struct br_exchange *exchange = &attempt->exchange;
    const struct br_http_request *request = attempt->request;
    int status = attempt->reply->status = exchange->status;
    const char *location =
        is_redirect(status) ? br__exchange_header(exchange, "Location", 0) : NULL;
    if (!location || !*location)
        attempt->verdict = judge_status(attempt, status);
    else if (request->upload)
        attempt->verdict = plan_resending(attempt, location, status);
    else
        attempt->verdict = plan_redirect(attempt, location);
    bool is_final = (request->takes_any_status && !attempt->next_url.length) ||
                    answers_conditions(request, status);
    return !attempt->verdict && (is_final || br__status_is_success(status));
}
