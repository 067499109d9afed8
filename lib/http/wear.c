#include "http/wear.h"

#include <limits.h>

enum {
    REST_MS = 40,
    LONGEST_IDLE_MS = 900, /* servers time an idle connection out after a second at the soonest */
};

void br__wear_add(struct br_wear *wear, struct br_durability *server, CURL *easy, uint64_t now_ms) {
    long connects = 0, version = 0;
    br__curl.easy_getinfo(easy, CURLINFO_NUM_CONNECTS, &connects);
    br__curl.easy_getinfo(easy, CURLINFO_HTTP_VERSION, &version);
    if (version >= CURL_HTTP_VERSION_2_0) /* which announces every close */
        server->outlived = UINT_MAX;
    else if (!connects)
        server->outlived = BR_MAX(server->outlived, wear->uses);
    *wear = (struct br_wear){.uses = connects ? 1 : wear->uses + 1, .idle_since_ms = now_ms};
}

void br__durability_distrust(struct br_durability *server) {
    server->is_erratic = true;
}

enum br_reuse br__wear_judge(const struct br_wear *wear, const struct br_durability *server,
                             uint64_t now_ms) {
    uint64_t idle_ms = now_ms - wear->idle_since_ms;
    if (idle_ms > LONGEST_IDLE_MS)
        return BR_REUSE_NEVER;
    bool is_proven = wear->uses <= server->outlived && !server->is_erratic;
    return is_proven || idle_ms >= REST_MS ? BR_REUSE_NOW : BR_REUSE_LATER;
}
