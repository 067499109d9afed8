#include "stream/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"

enum { POLL_MS = 20 };

static struct br_error *read_block(struct br_stream *stream, char *into, size_t room, size_t *got) {
    struct br_file *file = BR_CONTAINER(stream, struct br_file, stream);
    *got = 0;
    while (!file->ended) {
        struct br_error *err = br_worker_check(file->worker);
        if (err)
            return err;
        if (!file->seekable &&
            poll(&(struct pollfd){.fd = file->fd, .events = POLLIN}, 1, POLL_MS) <= 0)
            continue;
        ssize_t count = file->seekable ? pread(file->fd, into, room, (off_t)file->offset)
                                       : read(file->fd, into, room);
        if (count < 0 && errno != EINTR && errno != EAGAIN)
            return br_error_wrap(br__error_system(BR_UNREADABLE, -errno), "cannot read");
        if (count < 0)
            continue;
        *got = (size_t)count;
        file->offset += *got;
        /* A short read that reaches the known size is the end, which saves one more read. */
        file->ended = !count || (file->seekable && *got < room && file->offset == file->stamp.size);
        break;
    }
    return NULL;
}

void br__file_borrow(struct br_file *file, int fd, uint64_t offset) {
    *file =
        (struct br_file){.stream.read = read_block, .fd = fd, .seekable = true, .offset = offset};
}

static struct br_error *read_memory(struct br_stream *stream, char *into, size_t room,
                                    size_t *got) {
    struct br_file *file = BR_CONTAINER(stream, struct br_file, stream);
    *got = (size_t)BR_MIN(room, file->stamp.size - file->offset);
    if (*got)
        memcpy(into, file->memory + file->offset, *got);
    file->offset += *got;
    return NULL;
}

void br__file_open_memory(struct br_file *file, const char *bytes, size_t length) {
    *file = (struct br_file){.stream.read = read_memory, .memory = bytes, .stamp.size = length};
}

struct br_file br__file_at(const struct br_file *file, uint64_t offset) {
    struct br_file reader = *file;
    reader.offset = BR_MIN(offset, file->stamp.size);
    reader.owns_fd = reader.ended = false;
    return reader;
}

static struct br_error *refuse_kind(mode_t mode) {
    if (S_ISDIR(mode))
        return br_error_new(BR_UNREADABLE, "is a folder, not a file");
    if (S_ISFIFO(mode))
        return br_error_new(BR_UNREADABLE, "is a named pipe, not a regular file");
    return br_error_new(BR_UNREADABLE, "is a %s, not a regular file",
                        S_ISSOCK(mode) ? "socket" : "device");
}

struct br_error *br__file_probe(const char *path) {
    struct stat status;
    if (stat(path, &status) == 0)
        return S_ISREG(status.st_mode) ? NULL : refuse_kind(status.st_mode);
    int cause = errno;
    if (cause == ENOENT && lstat(path, &status) == 0)
        return br_error_new(BR_NOT_FOUND, "is a link to a file that does not exist");
    return br__error_reading(-cause);
}

static struct br_error *open_file(struct br_file *file, const char *path, struct br_worker *worker,
                                  bool any) {
    *file = (struct br_file){.stream.read = read_block, .worker = worker, .fd = STDIN_FILENO};
    if (any && strcmp(path, "-") == 0)
        return NULL;
    /* Without O_NONBLOCK, opening a named pipe would wait for its writer. */
    file->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    file->owns_fd = file->fd >= 0;
    struct stat status;
    if (file->fd < 0 || fstat(file->fd, &status) < 0) {
        int cause = errno;
        struct br_error *err = br__file_probe(path);
        return err ? err : br__error_reading(-cause);
    }
    file->seekable = S_ISREG(status.st_mode);
    file->stamp = br__stamp_of(&status);
    return file->seekable || (any && !S_ISDIR(status.st_mode)) ? NULL : refuse_kind(status.st_mode);
}

struct br_error *br__file_open(struct br_file *file, const char *path, struct br_worker *worker) {
    return open_file(file, path, worker, false);
}

struct br_error *br__file_open_any(struct br_file *file, const char *path,
                                   struct br_worker *worker) {
    return open_file(file, path, worker, true);
}

bool br__file_would_wait(const struct br_file *file) {
    return !file->seekable && file->stream.read == read_block &&
           poll(&(struct pollfd){.fd = file->fd, .events = POLLIN}, 1, 0) <= 0;
}

static struct br_error *compare(const struct stat *status, const struct br_stamp *stamp,
                                const char *when) {
    struct br_stamp now = br__stamp_of(status);
    return br__stamp_equal(&now, stamp)
               ? NULL
               : br_error_retryable(br_error_new(BR_CHANGED, "changed %s", when));
}

struct br_error *br__file_check_unchanged(const struct br_file *file) {
    struct stat status;
    if (!file->seekable)
        return NULL;
    return fstat(file->fd, &status) < 0 ? br__error_reading(-errno)
                                        : compare(&status, &file->stamp, "while it was being read");
}

struct br_error *br__file_check_still(const char *path, const struct br_stamp *stamp) {
    struct stat status;
    return stat(path, &status) < 0 ? br__error_reading(-errno)
                                   : compare(&status, stamp, "after it was read");
}

void br__file_close(struct br_file *file) {
    if (file->owns_fd)
        close(file->fd);
    file->owns_fd = false;
}
