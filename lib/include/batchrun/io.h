/* Reading a file and fetching a URL, as promises. Put a limiter in front of many of them. */
#ifndef BATCHRUN_IO_H
#define BATCHRUN_IO_H

#include <batchrun/outcome.h>
#include <batchrun/signal.h>

/** A NUL follows them. */
struct br_bytes {
    const char *data;
    size_t length;
};

/** All zero is the default. */
struct br_read_file_options {
    struct br_signal *signal;
    uint64_t max_size; /**< A larger file is BR_TOO_LARGE; 0: 1 GiB. */
};

/**
 * Reads a regular file on a thread, and is fulfilled with a `struct br_bytes`. A file that is
 * written to meanwhile is BR_CHANGED. `path` is copied, and `options` may be NULL.
 */
struct br_promise *br_read_file(struct br_runtime *runtime, const char *path,
                                const struct br_read_file_options *options);

/** All zero is a GET. Everything is copied. */
struct br_fetch_options {
    const char *method;        /**< GET, POST, PUT, PATCH or DELETE; NULL: POST if it has a body. */
    struct br_strings headers; /**< Each "Name: value". They go to the URL's own origin only. */
    struct br_bytes body;      /**< It needs no NUL. */
    struct br_signal *signal;  /**< Hangs up. For a timeout, use br_signal_timeout(). */
    uint64_t max_size;         /**< A larger reply is BR_TOO_LARGE; 0: 1 GiB. */
};

struct br_header {
    const char *name, *value;
};

struct br_response {
    int status;
    size_t header_count;
    const struct br_header *headers;
    struct br_bytes body;
};

/**
 * Makes one request and follows its redirects. It is fulfilled with a `struct br_response`,
 * whatever the status. A POST or PATCH that went out and got no whole reply is BR_UNCONFIRMED.
 * The calls on one runtime share their connections. `options` may be NULL.
 */
struct br_promise *br_fetch(struct br_runtime *runtime, const char *url,
                            const struct br_fetch_options *options);

/** The value of the first header of that name, in any case; NULL if there is none. */
const char *br_response_header(const struct br_response *response, const char *name);

#endif
