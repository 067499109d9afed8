/* A whole file in memory, for br_read_file() and for a caller's step. */
#ifndef BR_STREAM_WHOLE_FILE_H
#define BR_STREAM_WHOLE_FILE_H

#include "base/buf.h"
#include "stream/budget.h"
#include "stream/file.h"

struct br_whole_file {
    const char *path;
    uint64_t max_size;    /**< 0: 1 GiB. */
    struct br_loan *loan; /**< Raised to the file's size. */
    struct br_worker *worker;
};

/** Blocks. Replaces the content of `out`, and sets *stamp to the file as it was read. */
struct br_error *br__whole_file_read(const struct br_whole_file *whole, struct br_buf *out,
                                     struct br_stamp *stamp);

#endif
