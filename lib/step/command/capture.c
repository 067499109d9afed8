#include "step/command/capture.h"

#include <errno.h>
#include <unistd.h>

#include "base/error.h"
#include "base/fs.h"

#define KEPT_IN_MEMORY (128 * BR_KIB)

struct br_error *br__capture_add(struct br_capture *capture, const char *bytes, size_t length,
                                 const char *folder) {
    struct br_buf *tail = &capture->tail;
    if (tail->length + length <= KEPT_IN_MEMORY) {
        br__buf_add(tail, bytes, length);
        return br__buf_error(tail);
    }
    struct br_error *err = capture->filed ? NULL : br__fs_create_unlinked(folder, &capture->fd);
    if (!err) {
        int status = br__fs_write(capture->fd, tail->data, tail->length);
        if (!status)
            status = br__fs_write(capture->fd, bytes, length);
        capture->filed += tail->length + length;
        tail->length = 0;
        err = status ? br__error_system(BR_WRITE, status) : NULL;
    }
    if (err)
        br__capture_release(capture);
    return br_error_wrap(err, "cannot keep the command's output");
}

int br__capture_read(const struct br_capture *capture, uint64_t offset, char *into, size_t length) {
    size_t filed = offset < capture->filed ? (size_t)BR_MIN(length, capture->filed - offset) : 0;
    ssize_t count = filed ? pread(capture->fd, into, filed, (off_t)offset) : 0;
    if (count != (ssize_t)filed)
        return count < 0 ? -errno : -EIO;
    if (length > filed)
        memcpy(into + filed, capture->tail.data + (offset + filed - capture->filed),
               length - filed);
    return 0;
}

void br__capture_release(struct br_capture *capture) {
    if (capture->filed)
        close(capture->fd);
    br__buf_release(&capture->tail);
    *capture = (struct br_capture){0};
}
