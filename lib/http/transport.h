/* The libcurl handles that exchanges take turns with. Only exchange.c looks into these. */
#ifndef BR_HTTP_TRANSPORT_H
#define BR_HTTP_TRANSPORT_H

#include "base/list.h"
#include "http/exchange.h"
#include "http/multi.h"
#include "http/reuse.h"
#include "http/upload_file.h"

struct br_transport {
    struct br_runtime *runtime;
    const struct br_http_options *options;
    struct br_headers *secrets;
    struct br_multi *multi;
    struct br_workers *readers; /* NULL until a file is uploaded */
    /* Transfers, the longest idle first. One that has uploaded keeps options that a GET must not
     * have. */
    struct br_link idle_for_gets, idle_for_uploads;
    struct br_server_history server;
};

/* A handle keeps its options from one exchange to the next, so only those that differ are set. */
struct br_transfer {
    struct br_multi_owner owner;
    struct br_link link;
    struct br_transport *transport;
    CURL *easy;
    struct br_timer *timer;
    struct br_exchange *exchange;
    struct br_error *error; /* of a callback of ours */
    uint64_t started_ms, heard_ms, answered_ms, due_ms;
    unsigned sends;
    /* An upload that is sent once has a connection of its own, so that its history is known. */
    CURLSH *connection;
    struct br_connection_history history;
    struct br_upload_file *file;
    uint64_t uploaded;
    bool has_whole_body; /* so libcurl asks for none of it, and it counts as sent at once */
    bool is_added, is_ending, wants_body, is_connected, is_announced, has_cookies, is_paused;
    char detail[CURL_ERROR_SIZE];
};

/** Keeps a transfer whose exchange has ended, for another of its kind. */
void br__transport_keep(struct br_transfer *transfer);

/** A kept transfer that may carry `exchange` now, or NULL. */
struct br_transfer *br__transport_take_idle(struct br_transport *transport,
                                            const struct br_exchange *exchange);

void br__transfer_free(struct br_transfer *transfer);

/** The br_multi_done_fn of a transfer. */
void br__transfer_done(void *owner, CURLcode result);

#endif
