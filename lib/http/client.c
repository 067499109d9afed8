#include "http/client.h"

#include <errno.h>
#include <stdlib.h>

#include "async/runtime.h"
#include "base/error.h"
#include "base/text.h"
#include "http/address.h"
#include "http/exchange.h"
#include "http/fault.h"
#include "http/sign_in.h"
#include "http/stand_ins.h"

enum { MOST_REDIRECTS = 10, MOST_SIGN_INS = 3, LONGEST_WAIT_MS = 5 * 60 * 1000 };

struct br_http {
    struct br_runtime *runtime;
    struct br_http_options options;
    struct br_gate *gate;
    struct br_transport *transport; /* NULL until the first request */
    struct br_origins origins;
    struct br_sign_in sign_in;
    struct br_headers secrets;
};

struct attempt {
    struct br_exchange exchange;
    struct br_http *http;
    struct br_queue_place *place;
    const struct br_http_request *request;
    struct br_http_reply *reply;
    struct br_promise *promise;
    struct br_listener listener;
    struct br_scope scope;       /* open while it is under way, which is how a trace sees it */
    struct br_buf url, next_url; /* `url` is empty while the request's own is used as it is */
    struct br_buf first_url;     /* the request's own with its secrets, if the job has any */
    struct br_error *verdict;    /* on the reply's head */
    struct br_headers headers;   /* the request's own, and those of the header source */
    struct br_waiter waiter;
    unsigned sign_in_round; /* of those; 0 if the exchange has none */
    unsigned redirects, refusals;
    struct br_error *end_error; /* of the exchange, while the sink is awaited */
    bool awaits_headers, awaits_sink;
    bool begun, sink_is_open, was_dropped;
    bool is_taken_in_part; /* the server answered 2xx to an upload that it did not get whole */
};

struct br_http *br__http_new(struct br_runtime *runtime, const struct br_http_options *options) {
    struct br_http *http = malloc(sizeof *http);
    if (!http)
        return NULL;
    *http = (struct br_http){
        .runtime = runtime, .options = *options, .sign_in.source = options->header_source};
    struct br_error *err = br__stand_ins_list_secrets(&http->secrets, &options->stand_ins);
    if (!err && (http->gate = br__gate_new(runtime, &http->options)))
        return http;
    br_error_free(err);
    br__headers_release(&http->secrets);
    free(http);
    return NULL;
}

void br__http_free(struct br_http *http) {
    if (!http)
        return;
    br__transport_free(http->transport);
    br__gate_free(http->gate);
    br__origins_release(&http->origins);
    br__sign_in_release(&http->sign_in);
    br__headers_release(&http->secrets);
    free(http);
}

struct br_runtime *br__http_runtime(const struct br_http *http) {
    return http->runtime;
}

struct br_gate *br__http_gate(struct br_http *http) {
    return http->gate;
}

const struct br_headers *br__http_secrets(const struct br_http *http) {
    return &http->secrets;
}

static struct br_error *find_origin(struct br_http *http, const char *url, const char **origin) {
    struct br_error *err = http->transport ? NULL : br__curl_load();
    if (err)
        return err;
    /* libcurl 8 takes descriptors as it starts, and does not say why it cannot. */
    errno = 0;
    if (!http->transport &&
        !(http->transport = br__transport_new(http->runtime, &http->options, &http->secrets)))
        return errno == EMFILE ? br_error_retryable(br__error_system(BR_NETWORK, -EMFILE))
                               : br_error_no_memory();
    return br__origins_find(&http->origins, url, origin);
}

struct br_error *br__http_check_url(struct br_http *http, const char *url) {
    const char *origin;
    return find_origin(http, url, &origin);
}

struct br_error *br__http_queue(struct br_http *http, struct br_queue_place *place, const char *url,
                                bool ahead, br_callback_fn *callback, void *user) {
    const char *origin = NULL;
    struct br_error *err = find_origin(http, url, &origin);
    return err ? err : br__gate_enter(http->gate, place, origin, ahead, callback, user);
}

static bool is_transient(const struct br_error *error) {
    return error->retryable &&
           (error->code == BR_NETWORK || error->code == BR_TIMEOUT || error->code == BR_HTTP);
}

static const char *first_url(const struct attempt *attempt) {
    return attempt->first_url.length ? attempt->first_url.data : attempt->request->url;
}

static void show_address(struct br_buf *shown, const struct attempt *attempt, const char *url) {
    br__address_add_shown(shown, url);
    br__stand_ins_restore(shown, &attempt->http->options.stand_ins);
}

static struct br_error *name_target(const struct attempt *attempt, struct br_error *error) {
    if (!attempt->redirects || error->code == BR_CANCELLED || error->code == BR_WRITE)
        return error;
    struct br_buf shown = {0};
    show_address(&shown, attempt, attempt->exchange.url);
    error = br_error_wrap(error, "redirected to %s", br__buf_text(&shown));
    br__buf_release(&shown);
    return error;
}

/* Decides whether another attempt is allowed, and returns the error to report. */
static struct br_error *judge_failure(struct attempt *attempt, struct br_error *error) {
    const struct br_http_upload *upload = attempt->request->upload;
    struct br_http_reply *reply = attempt->reply;
    int status = attempt->exchange.status;
    bool may_repeat = is_transient(error);
    error = name_target(attempt, error);
    if (upload && (attempt->exchange.sent || attempt->is_taken_in_part) &&
        br__upload_is_in_doubt(upload, status, reply->turned_away)) {
        reply->was_in_doubt = true;
        may_repeat = upload->repeats_safely && (may_repeat || status >= 400);
        error = br__upload_doubt(error, upload->repeats_safely);
    }
    reply->repeat.allowed = may_repeat && reply->repeat.wait_ms <= LONGEST_WAIT_MS;
    return error;
}

static void finish(struct attempt *attempt, struct br_error *error) {
    struct br_http_reply *reply = attempt->reply;
    reply->proxy_refused = attempt->exchange.status == 407 || attempt->exchange.proxy_status == 407;
    reply->timed_out = error && error->code == BR_TIMEOUT;
    /* Whatever the attempt gained, or --timeout would not bound a server that trickles. */
    if (reply->timed_out && attempt->http->options.timeout_ms)
        reply->repeat.uncounted = false;
    if (error) {
        br_promise_reject(attempt->promise, judge_failure(attempt, error));
    } else {
        reply->bytes = attempt->exchange.left ? -1 : (int64_t)attempt->exchange.bytes;
        br_promise_resolve(attempt->promise, NULL, NULL);
    }
    br_listener_stop(&attempt->listener);
    br_scope_close(&attempt->scope);
    br_promise_release(attempt->promise);
    br__buf_release(&attempt->url);
    br__buf_release(&attempt->next_url);
    br__buf_release(&attempt->first_url);
    br__headers_release(&attempt->headers);
    if (attempt->exchange.cookies)
        br__curl.slist_free_all(attempt->exchange.cookies);
    free(attempt);
}

static uint64_t now_ms(const struct attempt *attempt) {
    return uv_now(br_runtime_loop(attempt->http->runtime));
}

static void queue_exchange(struct attempt *attempt, bool ahead);

/* It queues anew, so that the requests which have waited together keep to the rate. */
static void on_headers(struct br_promise *settled, void *user) {
    struct attempt *attempt = user;
    const struct br_error *error = br_promise_error(settled);
    if (!error)
        error = br_signal_reason(attempt->request->signal);
    attempt->awaits_headers = false;
    if (error)
        finish(attempt, br_error_ref(error));
    else
        queue_exchange(attempt, true);
}

/* A header of the source replaces the request's own of that name. */
static struct br_error *add_signed_headers(struct attempt *attempt,
                                           const struct br_headers *fetched) {
    struct br_http *http = attempt->http;
    br__headers_release(&attempt->headers);
    attempt->exchange.headers = &attempt->headers;
    attempt->sign_in_round = http->sign_in.round;
    struct br_error *err = br__headers_add_all(&attempt->headers, fetched, NULL);
    for (const struct curl_slist *line = fetched->first; !err && line; line = line->next)
        err = br__headers_add_once(&http->secrets, line->data, strlen(line->data));
    if (!err && attempt->request->headers)
        err = br__headers_add_all(&attempt->headers, attempt->request->headers, fetched);
    return err;
}

static struct br_error *fill_in_headers(struct attempt *attempt) {
    struct br_headers filled = {0};
    struct br_error *err = br__stand_ins_fill_headers(&filled, &attempt->http->options.stand_ins,
                                                      attempt->exchange.headers);
    br__headers_release(&attempt->headers);
    attempt->headers = filled;
    attempt->exchange.headers = &attempt->headers;
    return err;
}

static bool has_conditions(const struct br_http_request *request) {
    return request->conditions && request->conditions->first;
}

/* libcurl takes one list, so the conditions lead on to the other headers. */
static const struct br_headers *add_conditions(const struct br_http_request *request,
                                               const struct br_headers *headers) {
    if (!has_conditions(request))
        return headers;
    request->conditions->last->next = headers ? headers->first : NULL;
    return request->conditions;
}

static bool answers_conditions(const struct br_http_request *request, int status) {
    return has_conditions(request) && (status == 206 || status == 304 || status == 416);
}

static void start_exchange(void *user) {
    struct attempt *attempt = user;
    struct br_http *http = attempt->http;
    bool is_at_home = attempt->exchange.is_at_home;
    attempt->exchange.headers = is_at_home ? attempt->request->headers : NULL;
    attempt->sign_in_round = 0;
    struct br_error *err = NULL;
    if (http->sign_in.source && is_at_home && !attempt->request->skips_sign_in) {
        struct br_promise *headers = br__sign_in_headers(&http->sign_in, now_ms(attempt));
        attempt->awaits_headers = !br_promise_value(headers);
        if (attempt->awaits_headers) {
            br_promise_await(br_promise_ref(headers), &attempt->waiter, on_headers, attempt);
            return;
        }
        err = add_signed_headers(attempt, br_promise_value(headers));
    }
    if (!err && http->options.stand_ins.count && attempt->exchange.headers)
        err = fill_in_headers(attempt);
    if (!attempt->begun)
        br_scope_open(&attempt->scope, http->runtime, "request");
    attempt->reply->attempts += !attempt->begun;
    attempt->begun = true;
    attempt->exchange.headers = add_conditions(attempt->request, attempt->exchange.headers);
    if (err || (err = br__exchange_start(http->transport, &attempt->exchange)))
        finish(attempt, err);
}

static void queue_exchange(struct attempt *attempt, bool ahead) {
    struct br_error *err = br__http_queue(attempt->http, attempt->place, attempt->exchange.url,
                                          ahead, start_exchange, attempt);
    if (err)
        finish(attempt, err);
}

static void on_send(struct br_exchange *exchange) {
    br__place_sent(BR_CONTAINER(exchange, struct attempt, exchange)->place);
}

static bool is_redirect(int status) {
    return (status >= 301 && status <= 303) || status == 307 || status == 308;
}

static struct br_error *plan_redirect(struct attempt *attempt, const char *location) {
    if (attempt->redirects == MOST_REDIRECTS)
        return br_error_new(BR_HTTP, "more than %d redirects, which may be a loop", MOST_REDIRECTS);
    return br_error_wrap(br__address_follow(&attempt->next_url, first_url(attempt),
                                            attempt->exchange.url, location,
                                            &attempt->exchange.is_at_home),
                         "cannot follow the redirect");
}

/* An upload follows only a 307 or 308, which keep the body, and only within its origin. */
static struct br_error *plan_resending(struct attempt *attempt, const char *location, int status) {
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
static void note_host_state(struct attempt *attempt, const struct br_error *verdict) {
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

static struct br_error *judge_status(struct attempt *attempt, int status) {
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

static bool on_head(struct br_exchange *exchange) {
    struct attempt *attempt = BR_CONTAINER(exchange, struct attempt, exchange);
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
    bool has_content = !attempt->verdict && (is_final || br__status_is_success(status));
    if (!request->sink || (!request->upload && !has_content))
        return false;
    struct br_error *err = request->sink->open(exchange, request->user);
    if (err)
        br__exchange_leave(exchange);
    attempt->sink_is_open = !err && request->sink->close;
    attempt->verdict = br__error_first(attempt->verdict, err);
    return !err;
}

static void close_sink(struct attempt *attempt);

/* If the sink has failed meanwhile, its next call says so. */
static void on_room(struct br_promise *settled, void *user) {
    (void)settled;
    struct attempt *attempt = user;
    attempt->awaits_sink = false;
    if (attempt->exchange.transfer)
        br__exchange_resume(&attempt->exchange);
    else
        close_sink(attempt);
}

static struct br_error *on_body(struct br_exchange *exchange, const char *bytes, size_t length) {
    struct attempt *attempt = BR_CONTAINER(exchange, struct attempt, exchange);
    const struct br_http_request *request = attempt->request;
    struct br_error *err = request->sink->write(bytes, length, request->user);
    if (err || !request->sink->room)
        return err;
    struct br_promise *room = request->sink->room(request->user);
    if (room) {
        attempt->awaits_sink = true;
        br__exchange_pause(exchange);
        br_promise_await(room, &attempt->waiter, on_room, attempt);
    }
    return NULL;
}

static void follow_redirect(struct attempt *attempt) {
    br__buf_release(&attempt->url);
    attempt->url = attempt->next_url;
    attempt->next_url = (struct br_buf){0};
    attempt->exchange.url = br__buf_text(&attempt->url);
    attempt->redirects++;
    queue_exchange(attempt, true);
}

/* A server can answer before it has read the request, so a 2xx alone proves nothing. */
static void finish_short_upload(struct attempt *attempt, struct br_error *error) {
    const struct br_exchange *exchange = &attempt->exchange;
    if (error && error->code == BR_CHANGED) {
        finish(attempt, error);
        return;
    }
    attempt->is_taken_in_part = true;
    if (!error)
        error = br_error_retryable(br_error_new(BR_NETWORK, "the server took no more"));
    finish(attempt, br_error_wrap(error, "HTTP %d came early, and %s of %s never went out",
                                  exchange->status, br__text_size(exchange->unsent).text,
                                  br__text_size(exchange->upload->length).text));
}

/* The server has answered an upload with a good status. */
static void finish_accepted_upload(struct attempt *attempt, struct br_error *error) {
    const struct br_exchange *exchange = &attempt->exchange;
    if (exchange->unsent && br__status_is_success(exchange->status)) {
        finish_short_upload(attempt, error);
    } else if (exchange->upload->needs_whole_reply) {
        finish(attempt, error);
    } else {
        br_error_free(error); /* The status is enough, so a broken reply body does not matter. */
        finish(attempt, NULL);
    }
}

/* A request that met a closed connection gets one more try at once, unless that could repeat it. */
static bool may_reconnect(const struct attempt *attempt) {
    const struct br_exchange *exchange = &attempt->exchange;
    if (!exchange->dropped || attempt->was_dropped)
        return false;
    return !exchange->upload || exchange->upload->repeats_safely || !exchange->sent;
}

static bool must_sign_in_again(struct attempt *attempt) {
    int status = attempt->exchange.status;
    if (!attempt->sign_in_round || !status)
        return false;
    bool is_refused = status == 401 && attempt->verdict;
    if (is_refused && ++attempt->refusals == MOST_SIGN_INS)
        return false;
    return br__sign_in_judge(&attempt->http->sign_in, attempt->sign_in_round, is_refused,
                             now_ms(attempt));
}

/* Takes `error`, and goes on with another exchange or ends the attempt. */
static void conclude_exchange(struct attempt *attempt, struct br_error *error) {
    struct br_exchange *exchange = &attempt->exchange;
    const struct br_http_request *request = attempt->request;
    const struct br_error *stop_reason = br_signal_reason(request->signal);
    bool is_redirected = attempt->next_url.length;
    if (must_sign_in_again(attempt) && !stop_reason) {
        br_error_free(br__error_first(attempt->verdict, error));
        attempt->verdict = NULL;
        queue_exchange(attempt, true);
    } else if (attempt->verdict) {
        finish(attempt, br__error_first(attempt->verdict, error));
    } else if (request->upload && exchange->status && !is_redirected) {
        finish_accepted_upload(attempt, error);
    } else if (stop_reason) {
        finish(attempt, br__error_first(error, br_error_ref(stop_reason)));
    } else if (is_redirected) {
        br_error_free(error);
        follow_redirect(attempt);
    } else if (may_reconnect(attempt)) {
        br_error_free(error);
        attempt->was_dropped = exchange->connects_anew = true;
        queue_exchange(attempt, true);
    } else {
        finish(attempt, error);
    }
}

static void on_sink_closed(struct br_promise *settled, void *user) {
    struct attempt *attempt = user;
    attempt->awaits_sink = false;
    conclude_exchange(attempt,
                      br__error_first(attempt->end_error, br_error_ref(br_promise_error(settled))));
}

static void close_sink(struct attempt *attempt) {
    const struct br_http_request *request = attempt->request;
    struct br_promise *closed =
        attempt->sink_is_open ? request->sink->close(!attempt->end_error, request->user) : NULL;
    attempt->sink_is_open = false;
    attempt->awaits_sink = closed;
    if (closed)
        br_promise_await(closed, &attempt->waiter, on_sink_closed, attempt);
    else
        conclude_exchange(attempt, attempt->end_error);
}

static void on_end(struct br_exchange *exchange, struct br_error *error) {
    struct attempt *attempt = BR_CONTAINER(exchange, struct attempt, exchange);
    attempt->end_error = error;
    if (!attempt->awaits_sink)
        close_sink(attempt);
}

static void on_abort(const struct br_error *reason, void *user) {
    struct attempt *attempt = user;
    const struct br_http_upload *upload = attempt->request->upload;
    if (attempt->awaits_headers)
        return; /* Their source is being stopped too, and on_headers() ends the attempt. */
    if (upload && attempt->exchange.transfer && attempt->exchange.sent &&
        !br_signal_reason(upload->hang_up)) {
        br_listener_stop(&attempt->listener);
        br_signal_listen(upload->hang_up, &attempt->listener, on_abort, attempt);
        return;
    }
    if (attempt->exchange.transfer) {
        br__exchange_abort(&attempt->exchange, br_error_ref(reason));
        return;
    }
    if (attempt->awaits_sink)
        return; /* conclude_exchange() will see the signal. */
    br__place_leave(attempt->place);
    finish(attempt, br_error_ref(reason));
}

static struct br_error *set_first_url(struct attempt *attempt) {
    const struct br_secrets *stand_ins = &attempt->http->options.stand_ins;
    const char *url = attempt->request->url;
    if (stand_ins->count) {
        br__stand_ins_fill_url(&attempt->first_url, stand_ins, url);
        url = br__buf_text(&attempt->first_url);
    }
    struct br_error *err = br__address_encode(&attempt->url, url);
    attempt->exchange.url = attempt->url.length ? br__buf_text(&attempt->url) : url;
    return err ? err : br__buf_error(&attempt->first_url);
}

static void begin(struct attempt *attempt) {
    const struct br_http_request *request = attempt->request;
    bool turned_away = attempt->reply->turned_away;
    attempt->reply->repeat = (struct br_repeat){0};
    attempt->reply->turned_away = false;
    br_signal_listen(request->signal, &attempt->listener, on_abort, attempt);
    struct br_error *err = br_error_ref(br_signal_reason(request->signal));
    if (!err && !(err = br__curl_load()))
        err = set_first_url(attempt);
    if (err)
        finish(attempt, err);
    else if (attempt->place->state == BR_PLACE_RUNNING)
        start_exchange(attempt);
    else /* A refused request queues last, or it would get every refusal and run out of retries. */
        queue_exchange(attempt, !turned_away);
}

struct br_promise *br__http_send(struct br_http *http, struct br_queue_place *place,
                                 const struct br_http_request *request,
                                 struct br_http_reply *reply) {
    struct br_promise *promise = br_promise_new(http->runtime);
    struct attempt *attempt = br__promise_alloc_for(promise, sizeof *attempt);
    if (!attempt) {
        reply->repeat.allowed = false;
        return promise;
    }
    *attempt = (struct attempt){
        /* What libcurl sends again on its own would pass by the rate and the journal. */
        .exchange = {.sent_once = http->options.interval_ns || request->upload,
                     .upload = request->upload,
                     .is_at_home = true,
                     .user = request->user,
                     /* An HTTP/2 connection outlives a timeout, even if it was the cause. */
                     .connects_anew = reply->timed_out,
                     .on_send = on_send,
                     .on_head = on_head,
                     .on_body = on_body,
                     .on_end = on_end},
        .http = http,
        .place = place,
        .request = request,
        .reply = reply,
        .promise = br_promise_ref(promise),
    };
    begin(attempt);
    return promise;
}
