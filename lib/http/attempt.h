/* What client.c, attempt.c and verdict.c share. Nothing else includes this. */
#ifndef BR_HTTP_ATTEMPT_H
#define BR_HTTP_ATTEMPT_H

#include "http/address.h"
#include "http/client.h"
#include "http/library.h"
#include "http/sign_in.h"

struct br_http {
    struct br_runtime *runtime;
    struct br_http_options options;
    struct br_gate *gate;
    struct br_transport *transport; /* NULL until the first request */
    struct br_origins origins;
    struct br_sign_in sign_in;
    struct br_headers secrets;
};

struct br_attempt {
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

static inline bool br__request_has_conditions(const struct br_http_request *request) {
    return request->conditions && request->conditions->first;
}

/** Sets `verdict`, or `next_url` for a redirect. Returns whether the body is what was asked for. */
bool br__attempt_judge_head(struct br_attempt *attempt);

/** Whether the server may have the upload of the exchange that has failed. The reply keeps this. */
bool br__attempt_note_doubt(struct br_attempt *attempt);

/** Takes `error`, decides whether another attempt is allowed, and returns the error to report. */
struct br_error *br__attempt_judge_failure(struct br_attempt *attempt, struct br_error *error);

#endif
