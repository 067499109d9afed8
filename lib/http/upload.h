/* A request that changes something, and so must not be repeated without knowing what became of it.
 */
#ifndef BR_HTTP_UPLOAD_H
#define BR_HTTP_UPLOAD_H

#include <batchrun/signal.h>

#include "base/fs.h"

/** Its callbacks get the request's `user`. */
struct br_http_upload {
    const char *method;
    uint64_t length;
    const char *bytes; /**< The body, or NULL for the file at `path`. */
    const char *path;
    const struct br_stamp *stamp; /**< A file that no longer has it is never sent whole. */
    const char *frame;            /**< Unless NULL, the file goes in at `file_at` of these bytes. */
    size_t file_at;
    bool repeats_safely;    /**< The server takes it once, however often it is sent. */
    bool has_key;           /**< Then 409 means that the server is still at work on it. */
    bool needs_whole_reply; /**< Else a good status is enough. */
    /** Called once before each send: early over an open connection, so that many can prepare at
     * once. */
    void (*announce)(void *user);
    /** The last moment at which nothing has gone out. An error keeps it that way. */
    struct br_error *(*before_sending)(void *user);
    /** Once it has gone out, the request's own signal no longer ends it; only this one does. */
    struct br_signal *hang_up;
};

/** Whether a server that was sent all of it may have taken it. `status` is 0 if none came. */
bool br__upload_is_in_doubt(const struct br_http_upload *upload, int status, bool turned_away);

/** Takes `cause`, and gives the `unconfirmed` error for it. */
struct br_error *br__upload_doubt(struct br_error *cause, bool repeats_safely);

#endif
