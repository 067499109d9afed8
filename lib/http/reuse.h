/*
 * When a connection may carry a request that must not be sent twice. A request that meets a silent
 * close cannot be told from one that crashed the server. So where a close is likely, a connection
 * rests until that close would have arrived, and it is checked for life before every reuse.
 *
 * A close is likely after a round number of requests that no connection has outlived yet, and for
 * a while after the server has dropped a request.
 */
#ifndef BR_HTTP_REUSE_H
#define BR_HTTP_REUSE_H

#include "base/common.h"
#include "http/library.h"

/** What has been learned of one server. Zero it to start. */
struct br_server_history {
    unsigned outlived; /* requests after which a connection was still open */
    uint64_t distrust_ms, distrusted_until_ms;
};

/** Of one connection. Zero it to start, and for each new connection. */
struct br_connection_history {
    unsigned uses;
    uint64_t idle_since_ms;
    curl_socket_t socket; /* set once it has been used */
    bool is_http2;
};

/** Counts the request that `easy` has just had answered. */
void br__reuse_note_reply(struct br_connection_history *connection,
                          struct br_server_history *server, CURL *easy, uint64_t now_ms);

/** A reused connection has closed on a request, with no reply. */
void br__reuse_note_drop(struct br_server_history *server, uint64_t now_ms);

/** Whether the server has closed it since its last use. Newer versions of libcurl do not look. */
bool br__reuse_is_closed(const struct br_connection_history *connection);

enum br_reuse { BR_REUSE_NOW, BR_REUSE_LATER, BR_REUSE_NEVER };

enum br_reuse br__reuse_judge(const struct br_connection_history *connection,
                              const struct br_server_history *server, uint64_t now_ms);

#endif
