/*
 * An HTTP client on the runtime's loop. It makes one attempt at a request, redirects included, and
 * says whether another is worth making. Each request that goes out has a slot of its own host and
 * of the run, and time spent waiting for one never counts against a timeout.
 */
#ifndef BR_HTTP_CLIENT_H
#define BR_HTTP_CLIENT_H

#include <batchrun/retry.h>

#include "http/exchange.h"
#include "http/gate.h"
#include "http/headers.h"
#include "http/statuses.h"

struct br_http;

/** Takes the body of a reply that is both accepted and 2xx, or any reply to an upload. An error
 * fails the attempt for good. */
struct br_http_sink {
    /** The reply's headers can be read now. After an error, nothing else is called. */
    struct br_error *(*open)(const struct br_exchange *exchange, void *user);
    struct br_error *(*write)(const char *bytes, size_t length, void *user);
    /** Optional. After each write: NULL, or a promise that the rest of the body must wait for. */
    struct br_promise *(*room)(void *user);
    /** Optional. NULL, or a promise that the attempt waits for, and fails with. */
    struct br_promise *(*close)(bool whole, void *user);
};

struct br_http_request {
    const char *url;
    const struct br_headers *headers; /**< Sent to the origin of `url` only. May be NULL. */
    /**
     * Optional. Validators and ranges, which go to every origin. While there are any, the sink is
     * the judge of a 206, 304 or 416.
     */
    struct br_headers *conditions;
    const struct br_statuses *accept;    /**< The good statuses; NULL for 2xx. */
    bool takes_any_status;               /**< Each is good, and its body goes to the sink. */
    const struct br_http_sink *sink;     /**< NULL leaves the body after 1 MiB. */
    const struct br_http_upload *upload; /**< NULL for a GET. */
    struct br_signal *signal;            /**< Ends a wait, or hangs up. */
    void *user;
    const struct br_headers *secrets; /**< br__http_secrets(), for whoever quotes the reply. */
    bool skips_sign_in; /**< The headers of the header source are meant for another origin. */
};

/** Zero it before the first attempt, and keep it from one to the next. */
struct br_http_reply {
    unsigned attempts;       /**< That got as far as a slot. */
    int status;              /**< The last one that any attempt got; 0 if there was none. */
    int64_t bytes;           /**< The length of a good reply's body; -1 if it was left. */
    struct br_repeat repeat; /**< What to do about the attempt, if it failed. */
    bool timed_out;
    bool was_in_doubt;  /**< The server may have taken some attempt at an upload. */
    bool proxy_refused; /**< A proxy asked for a password, with 407. */
    bool turned_away;   /**< The host asked us to slow down. */
};

/** Copies `options`. Cheap: libcurl starts with the first request. NULL when out of memory. */
struct br_http *br__http_new(struct br_runtime *runtime, const struct br_http_options *options);

/** Once every place is given up. Accepts NULL. */
void br__http_free(struct br_http *http);

struct br_runtime *br__http_runtime(const struct br_http *http);
struct br_gate *br__http_gate(struct br_http *http);

/** The headers that the client has added by itself. Their values must not be shown. */
const struct br_headers *br__http_secrets(const struct br_http *http);

/** An error if no request can be made for `url`. */
struct br_error *br__http_check_url(struct br_http *http, const char *url);

/** br__gate_enter() for the origin of `url`. A place is all the memory that waiting takes. */
struct br_error *br__http_queue(struct br_http *http, struct br_queue_place *place, const char *url,
                                bool ahead, br_callback_fn *callback, void *user);

/**
 * One attempt, fulfilled if the reply is good. It waits for a slot unless `place` has one, and
 * leaves it to you to call br__place_leave(). Everything is borrowed until the promise settles.
 */
struct br_promise *br__http_send(struct br_http *http, struct br_queue_place *place,
                                 const struct br_http_request *request,
                                 struct br_http_reply *reply);

/** The arguments of br__http_send(), for every attempt. The callbacks get the request's `user`. */
struct br_http_attempts {
    struct br_http *http;
    struct br_queue_place *place;
    const struct br_http_request *request;
    struct br_http_reply *reply;
    struct br_error *(*before_each)(void *user); /**< Optional. An error ends the attempts. */
    void (*on_retry)(void *user);                /**< Optional. The wait for the next one begins. */
};

/** Attempts the request as often as `policy` allows, and gives up its slot during each wait. */
struct br_promise *br__http_send_with_retries(struct br_http_attempts *attempts,
                                              const struct br_retry_options *policy);

#endif
