#include "http/reuse.h"

#include <limits.h>

enum {
    REST_MS = 40,
    LONGEST_IDLE_MS = 900, /* servers time an idle connection out after a second at the soonest */
};

void br__reuse_note_reply(struct br_connection_history *history, struct br_server_history *server,
                          CURL *easy, uint64_t now_ms) {
    long connects = 0, version = 0;
    br__curl.easy_getinfo(easy, CURLINFO_NUM_CONNECTS, &connects);
    br__curl.easy_getinfo(easy, CURLINFO_HTTP_VERSION, &version);
    if (version >= CURL_HTTP_VERSION_2_0) /* which announces every close */
        server->outlived = UINT_MAX;
    else if (!connects)
        server->outlived = BR_MAX(server->outlived, history->uses);
    *history = (struct br_connection_history){.uses = connects ? 1 : history->uses + 1,
                                              .idle_since_ms = now_ms};
}

void br__reuse_distrust(struct br_server_history *server) {
    server->is_erratic = true;
}

enum br_reuse br__reuse_judge(const struct br_connection_history *history,
                              const struct br_server_history *server, uint64_t now_ms) {
    uint64_t idle_ms = now_ms - history->idle_since_ms;
    if (idle_ms > LONGEST_IDLE_MS)
        return BR_REUSE_NEVER;
    bool is_proven = history->uses <= server->outlived && !server->is_erratic;
    return is_proven || idle_ms >= REST_MS ? BR_REUSE_NOW : BR_REUSE_LATER;
}
