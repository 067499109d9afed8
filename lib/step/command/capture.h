/* What a command wrote to one stream: in memory while it is small, then in an unlinked file. */
#ifndef BR_STEP_COMMAND_CAPTURE_H
#define BR_STEP_COMMAND_CAPTURE_H

#include "base/buf.h"

/** Zero it to start. */
struct br_capture {
    struct br_buf tail; /**< The bytes after those in the file. */
    int fd;
    uint64_t filed;
};

static inline uint64_t br__capture_length(const struct br_capture *capture) {
    return capture->filed + capture->tail.length;
}

/** `folder` is for the file; NULL is the temporary folder. */
struct br_error *br__capture_add(struct br_capture *capture, const char *bytes, size_t length,
                                 const char *folder);

/** Fills `into` from `offset`. Returns 0 or a negative errno. */
int br__capture_read(const struct br_capture *capture, uint64_t offset, char *into, size_t length);

void br__capture_release(struct br_capture *capture);

#endif
