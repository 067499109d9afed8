#include "http/reuse.h"

#include <poll.h>

enum {
    REST_MS = 40,
    LONGEST_IDLE_MS = 900, /* servers time an idle connection out after a second at the soonest */
    FIRST_DISTRUST_MS = 100,
    DISTRUST_GROWTH = 8,
    FORGOTTEN_AFTER_MS = 60 * 1000,
};

void br__reuse_note_reply(struct br_connection_history *connection,
                          struct br_server_history *server, CURL *easy, uint64_t now_ms) {
    long version = 0;
    curl_socket_t socket = CURL_SOCKET_BAD;
    br__curl.easy_getinfo(easy, CURLINFO_HTTP_VERSION, &version);
    br__curl.easy_getinfo(easy, CURLINFO_ACTIVESOCKET, &socket);
    server->outlived = BR_MAX(server->outlived, connection->uses);
    *connection =
        (struct br_connection_history){.uses = socket == CURL_SOCKET_BAD ? 0 : connection->uses + 1,
                                       .idle_since_ms = now_ms,
                                       .socket = socket,
                                       .is_http2 = version >= CURL_HTTP_VERSION_2_0};
}

/* One reload costs little this way, and a server that keeps dropping is soon distrusted for long.
 */
void br__reuse_note_drop(struct br_server_history *server, uint64_t now_ms) {
    if (now_ms < server->distrusted_until_ms)
        return;
    if (server->distrust_ms && now_ms < server->distrusted_until_ms + FORGOTTEN_AFTER_MS)
        server->distrust_ms *= DISTRUST_GROWTH;
    else
        server->distrust_ms = FIRST_DISTRUST_MS;
    server->distrusted_until_ms = now_ms + server->distrust_ms;
}

bool br__reuse_is_closed(const struct br_connection_history *connection) {
    struct pollfd watched = {.fd = connection->socket, .events = POLLRDHUP};
    return connection->uses && poll(&watched, 1, 0) > 0;
}

/* 1 to 5, 10 to 50, 100 to 500 and so on: the limits that people give their servers. */
static bool is_round(unsigned number) {
    while (number >= 10 && number % 10 == 0)
        number /= 10;
    return number <= 5;
}

static bool is_close_likely(const struct br_connection_history *connection,
                            const struct br_server_history *server, uint64_t now_ms) {
    if (!connection->uses || connection->is_http2) /* HTTP/2 announces every close. */
        return false;
    return now_ms < server->distrusted_until_ms ||
           (connection->uses > server->outlived && is_round(connection->uses));
}

enum br_reuse br__reuse_judge(const struct br_connection_history *connection,
                              const struct br_server_history *server, uint64_t now_ms) {
    uint64_t idle_ms = now_ms - connection->idle_since_ms;
    if (idle_ms < REST_MS && is_close_likely(connection, server, now_ms))
        return BR_REUSE_LATER;
    if (idle_ms > LONGEST_IDLE_MS || br__reuse_is_closed(connection))
        return BR_REUSE_NEVER;
    return BR_REUSE_NOW;
}
