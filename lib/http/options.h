#ifndef BR_HTTP_OPTIONS_H
#define BR_HTTP_OPTIONS_H

#include <batchrun/secret.h>

#include "base/common.h"

enum {
    BR_HTTP_MOST_SPARE = 256,  /**< Each costs memory, and a TLS one over 100 KiB. */
    BR_HTTP_IDLE_PER_SLOT = 2, /**< Connections that are kept for reuse. */
    /** Those, and the most that a request holds: three while its host is looked up, then fewer. */
    BR_HTTP_DESCRIPTORS_PER_SLOT = BR_HTTP_IDLE_PER_SLOT + 3,
};

/** Where headers that expire come from. `fetch` promises a `struct br_headers`. */
struct br_header_source {
    struct br_promise *(*fetch)(struct br_header_source *source);
};

/** What holds for every request of one client. */
struct br_http_options {
    unsigned limit;    /**< Requests at once; at least 1. */
    unsigned spare;    /**< Descriptors beyond those of its slots, for connections to more hosts. */
    unsigned per_host; /**< Requests at once to one origin; 0 for `limit`. */
    uint64_t interval_ns;    /**< Between the starts of any two requests; 0 for none. */
    uint64_t retry_delay_ms; /**< Scales the pause of a host that refuses and names no wait. */

    uint64_t timeout_ms; /**< For one attempt. Unless 0, it replaces the next two. */
    uint64_t connect_ms;
    uint64_t silence_ms;
    uint64_t unwanted_ms; /**< How long a body that nobody wants is read. */

    /**
     * Each request under way has a connection to itself. libcurl goes on reading a shared HTTP/2
     * connection, and keeps up to 32 MiB for each paused reply on it.
     */
    bool never_multiplexes;

    const char *cacert; /**< Borrowed. Replaces the system's certificates; may be NULL. */
    bool insecure;
    struct br_secrets stand_ins; /**< Borrowed. */

    /* Each is borrowed, may be NULL, and is used only for a request's own origin. */
    const char *cert, *cert_key;
    const char *netrc;
    struct br_header_source *header_source;
};

#define BR_HTTP_OPTIONS_DEFAULT                                                                    \
    ((struct br_http_options){                                                                     \
        .limit = 1, .connect_ms = 10000, .silence_ms = 30000, .unwanted_ms = 30000})

#endif
