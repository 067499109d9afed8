/* A file as a stream. It asks its worker before each block whether to go on. */
#ifndef BR_STREAM_FILE_H
#define BR_STREAM_FILE_H

#include <batchrun/workers.h>

#include "base/fs.h"
#include "stream/stream.h"

/** A copy with another `offset` and `worker` reads another part of a seekable file. */
struct br_file {
    struct br_stream stream;
    struct br_worker *worker;
    int fd;
    const char *memory; /* in place of `fd` */
    bool seekable, owns_fd, ended;
    struct br_stamp stamp; /**< As it was when opened. */
    uint64_t offset;       /**< Of the next byte. */
};

/** Opens a regular file; anything else is refused without waiting on it. */
struct br_error *br__file_open(struct br_file *file, const char *path, struct br_worker *worker);

/** Also takes pipes, such as a shell's <(...), and "-" for standard input. */
struct br_error *br__file_open_any(struct br_file *file, const char *path,
                                   struct br_worker *worker);

/** Reads a regular file that someone else has open, from `offset`. */
void br__file_borrow(struct br_file *file, int fd, uint64_t offset);

/** Reads `bytes`, which are borrowed, as if they were a file that cannot seek. */
void br__file_open_memory(struct br_file *file, const char *bytes, size_t length);

/** A second reader, from `offset`, of a file that is seekable or in memory. It needs no closing. */
struct br_file br__file_at(const struct br_file *file, uint64_t offset);

/** Why `path` is no regular file, or NULL if it is one. Opens nothing. */
struct br_error *br__file_probe(const char *path);

/** Whether the next read would have to wait for a writer. */
bool br__file_would_wait(const struct br_file *file);

/** A `changed` error if the file was written to since it was opened. */
struct br_error *br__file_check_unchanged(const struct br_file *file);

/** A `changed` error unless `path` still holds the file that `stamp` describes. */
struct br_error *br__file_check_still(const char *path, const struct br_stamp *stamp);

/** Also after a failed open. */
void br__file_close(struct br_file *file);

#endif
