#include "http/upload.h"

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
