/* One request and its reply, on a reused libcurl handle. It neither queues nor follows redirects.
 */
#ifndef BR_HTTP_EXCHANGE_H
#define BR_HTTP_EXCHANGE_H

#include <batchrun/runtime.h>

#include "base/buf.h"
#include "http/headers.h"
#include "http/options.h"
#include "http/upload.h"

/** The handles and connections that exchanges share. */
struct br_transport;

struct br_exchange {
    const char *url; /**< As br__address_encode() leaves it. */
    const struct br_headers *headers;
    const struct br_http_upload *upload; /**< NULL for a GET. */
    void *user;                          /**< For its callbacks. */
    uint64_t spent_ms; /**< Of the timeout. It grows by the time that this exchange takes. */
    bool sent_once;    /**< End as `dropped` where libcurl would send the request again. */
    bool connects_anew;
    bool is_at_home; /**< `url` has the origin that the user named, so we may say who we are. */
    struct curl_slist
        *cookies; /**< Sent where they apply, and brought up to date. You free them. */

    /** It is connected, and the request goes out. */
    void (*on_send)(struct br_exchange *exchange);
    /** The final status has come. Returns whether the body is wanted. */
    bool (*on_head)(struct br_exchange *exchange);
    /** An error ends the exchange with that error. */
    struct br_error *(*on_body)(struct br_exchange *exchange, const char *bytes, size_t length);
    /** Called once, last of all, and never from inside br__exchange_start(). Takes `error`. */
    void (*on_end)(struct br_exchange *exchange, struct br_error *error);

    /* The rest is set for you. */
    int status;       /**< 0 before on_head. */
    int proxy_status; /**< With which a proxy has refused a tunnel, or 0. */
    uint64_t bytes;   /**< Of the body so far. */
    uint64_t unsent;  /**< Bytes of an upload that never went out. Set before on_end. */
    bool sent;        /**< All of the request may have reached the server. */
    bool left;        /**< The body was unwanted and too long, and its end was not awaited. */
    bool dropped;     /**< A reused connection closed with no reply. */
    struct br_transfer *transfer; /**< NULL unless it is under way. */
};

/** Borrows both, and adds what netrc makes it send to `secrets`. NULL when out of memory. */
struct br_transport *br__transport_new(struct br_runtime *runtime,
                                       const struct br_http_options *options,
                                       struct br_headers *secrets);

/** Once no exchange is under way. Accepts NULL. */
void br__transport_free(struct br_transport *transport);

/** `exchange` stays put until on_end. After an error, no callback fires. */
struct br_error *br__exchange_start(struct br_transport *transport, struct br_exchange *exchange);

/** Hangs up. on_end gets `reason`, now or soon. Not from on_head or on_body. */
void br__exchange_abort(struct br_exchange *exchange, struct br_error *reason);

/** From on_body. No more of the body comes until it is resumed, and the wait is no silence. */
void br__exchange_pause(struct br_exchange *exchange);

/** While it is under way. on_body and on_end may fire inside. */
void br__exchange_resume(struct br_exchange *exchange);

/** From on_head. Ends the exchange at once, as `left`, without waiting for any of the body. */
void br__exchange_leave(struct br_exchange *exchange);

/** From on_head. The length that the reply announces for its body; 0 if it announces none. */
uint64_t br__exchange_announced_length(const struct br_exchange *exchange);

/** From on_head. One of the headers of that name, valid until the next call; NULL past the last. */
const char *br__exchange_header(const struct br_exchange *exchange, const char *name, size_t index);

/** From on_head. Adds the name and the value of each header, each with its NUL. */
void br__exchange_add_headers(const struct br_exchange *exchange, struct br_buf *out);

#endif
