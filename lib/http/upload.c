#include "http/upload.h"

enum {
    REST_MS = 40,
    LONGEST_IDLE_MS = 900, /* servers time an idle connection out after a second at the soonest */
};

bool br__upload_is_in_doubt(const struct br_http_upload *upload, int status, bool turned_away) {
    if (status / 100 == 4)
        return status == 409 && upload->has_key;
    return !turned_away && status != 307 && status != 308;
}

struct br_error *br__upload_doubt(struct br_error *cause, bool repeats_safely) {
    struct br_error *error = br_error_new(BR_UNCONFIRMED, "sent, but not confirmed");
    if (error == br_error_no_memory()) {
        br_error_free(cause);
        return error;
    }
    error->cause = cause;
    error->retryable = repeats_safely;
    return error;
}

enum br_reuse br__wear_judge(const struct br_wear *wear, unsigned uses, uint64_t idle_ms) {
    if (idle_ms > LONGEST_IDLE_MS)
        return BR_REUSE_NEVER;
    return idle_ms >= REST_MS || (uses <= wear->outlived && !wear->is_erratic) ? BR_REUSE_NOW
                                                                               : BR_REUSE_LATER;
}
