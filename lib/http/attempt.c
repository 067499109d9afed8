/* One attempt at a request: its exchanges, through sign-ins and redirects, and its sink. */
#include "http/attempt.h"

#include <stdlib.h>

#include "async/runtime.h"
#include "base/error.h"
#include "base/text.h"
#include "http/stand_ins.h"

enum { MOST_SIGN_INS = 3 };

static void finish(struct br_attempt *attempt, struct br_error *error) {
    struct br_http_reply *reply = attempt->reply;
    reply->proxy_refused = attempt->exchange.status == 407 || attempt->exchange.proxy_status == 407;
    reply->timed_out = error && error->code == BR_TIMEOUT;
    /* Whatever the attempt gained, or --timeout would not bound a server that trickles. */
    if (reply->timed_out && attempt->http->options.timeout_ms)
        reply->repeat.uncounted = false;
    if (error) {
        br_promise_reject(attempt->promise, br__attempt_judge_failure(attempt, error));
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

static uint64_t now_ms(const struct br_attempt *attempt) {
    return uv_now(br_runtime_loop(attempt->http->runtime));
}

static void queue_exchange(struct br_attempt *attempt, bool ahead);

/* It queues anew, so that the requests which have waited together keep to the rate. */
static void on_headers(struct br_promise *settled, void *user) {
    struct br_attempt *attempt = user;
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
static struct br_error *add_signed_headers(struct br_attempt *attempt,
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

static struct br_error *fill_in_headers(struct br_attempt *attempt) {
    struct br_headers filled = {0};
    struct br_error *err = br__stand_ins_fill_headers(&filled, &attempt->http->options.stand_ins,
                                                      attempt->exchange.headers);
    br__headers_release(&attempt->headers);
    attempt->headers = filled;
    attempt->exchange.headers = &attempt->headers;
    return err;
}

/* libcurl takes one list, so the conditions lead on to the other headers. */
static const struct br_headers *add_conditions(const struct br_http_request *request,
                                               const struct br_headers *headers) {
    if (!br__request_has_conditions(request))
        return headers;
    request->conditions->last->next = headers ? headers->first : NULL;
    return request->conditions;
}

static void start_exchange(void *user) {
    struct br_attempt *attempt = user;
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

static void queue_exchange(struct br_attempt *attempt, bool ahead) {
    struct br_error *err = br__http_queue(attempt->http, attempt->place, attempt->exchange.url,
                                          ahead, start_exchange, attempt);
    if (err)
        finish(attempt, err);
}

static void on_send(struct br_exchange *exchange) {
    br__place_sent(BR_CONTAINER(exchange, struct br_attempt, exchange)->place);
}

static bool on_head(struct br_exchange *exchange) {
    struct br_attempt *attempt = BR_CONTAINER(exchange, struct br_attempt, exchange);
    const struct br_http_request *request = attempt->request;
    bool has_content = br__attempt_judge_head(attempt);
    if (!request->sink || (!request->upload && !has_content))
        return false;
    struct br_error *err = request->sink->open(exchange, request->user);
    if (err)
        br__exchange_leave(exchange);
    attempt->sink_is_open = !err && request->sink->close;
    attempt->verdict = br__error_first(attempt->verdict, err);
    return !err;
}

static void close_sink(struct br_attempt *attempt);

/* If the sink has failed meanwhile, its next call says so. */
static void on_room(struct br_promise *settled, void *user) {
    (void)settled;
    struct br_attempt *attempt = user;
    attempt->awaits_sink = false;
    if (attempt->exchange.transfer)
        br__exchange_resume(&attempt->exchange);
    else
        close_sink(attempt);
}

static struct br_error *on_body(struct br_exchange *exchange, const char *bytes, size_t length) {
    struct br_attempt *attempt = BR_CONTAINER(exchange, struct br_attempt, exchange);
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

static void follow_redirect(struct br_attempt *attempt) {
    br__buf_release(&attempt->url);
    attempt->url = attempt->next_url;
    attempt->next_url = (struct br_buf){0};
    attempt->exchange.url = br__buf_text(&attempt->url);
    attempt->redirects++;
    queue_exchange(attempt, true);
}

/* A server can answer before it has read the request, so a 2xx alone proves nothing. */
static void finish_short_upload(struct br_attempt *attempt, struct br_error *error) {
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
static void finish_accepted_upload(struct br_attempt *attempt, struct br_error *error) {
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
static bool may_reconnect(const struct br_attempt *attempt) {
    const struct br_exchange *exchange = &attempt->exchange;
    if (!exchange->dropped || attempt->was_dropped)
        return false;
    return !exchange->upload || exchange->upload->repeats_safely || !exchange->sent;
}

static bool must_sign_in_again(struct br_attempt *attempt) {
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
static void conclude_exchange(struct br_attempt *attempt, struct br_error *error) {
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
        br__attempt_note_doubt(attempt);
        attempt->was_dropped = exchange->connects_anew = true;
        queue_exchange(attempt, true);
    } else {
        finish(attempt, error);
    }
}

static void on_sink_closed(struct br_promise *settled, void *user) {
    struct br_attempt *attempt = user;
    attempt->awaits_sink = false;
    conclude_exchange(attempt,
                      br__error_first(attempt->end_error, br_error_ref(br_promise_error(settled))));
}

static void close_sink(struct br_attempt *attempt) {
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
    struct br_attempt *attempt = BR_CONTAINER(exchange, struct br_attempt, exchange);
    attempt->end_error = error;
    if (!attempt->awaits_sink)
        close_sink(attempt);
}

static void on_abort(const struct br_error *reason, void *user) {
    struct br_attempt *attempt = user;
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

static struct br_error *set_first_url(struct br_attempt *attempt) {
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

static void begin(struct br_attempt *attempt) {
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
    struct br_attempt *attempt = br__promise_alloc_for(promise, sizeof *attempt);
    if (!attempt) {
        reply->repeat.allowed = false;
        return promise;
    }
    *attempt = (struct br_attempt){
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
