/*
 * When a connection may carry a request that must not be sent twice. A request that meets a silent
 * close cannot be told from one that crashed the server, so a connection rests before each reuse,
 * long enough for a close to arrive, until one has outlived that many requests.
 */
#ifndef BR_HTTP_REUSE_H
#define BR_HTTP_REUSE_H

#include "http/library.h"

#include "base/common.h"

/** What has been learned of one server. Zero it to start. */
struct br_server_history {
    unsigned outlived; /* requests after which a connection was still open */
    bool is_erratic;
};

/** Of one connection. Zero it to start. */
struct br_connection_history {
    unsigned uses;
    uint64_t idle_since_ms;
};

/** Counts the request that `easy` has just had answered. */
void br__reuse_note_reply(struct br_connection_history *history, struct br_server_history *server,
                          CURL *easy, uint64_t now_ms);

/** A reused connection has closed with no reply, so from now on every one rests. */
void br__reuse_distrust(struct br_server_history *server);

enum br_reuse { BR_REUSE_NOW, BR_REUSE_LATER, BR_REUSE_NEVER };

enum br_reuse br__reuse_judge(const struct br_connection_history *history,
                              const struct br_server_history *server, uint64_t now_ms);

#endif
