/* How much one stored file may unpack to, counted over every archive and packed member in it. */
#ifndef BR_STREAM_ALLOWANCE_H
#define BR_STREAM_ALLOWANCE_H

#include "stream/file.h"

/** Set the first two members, and zero the rest. */
struct br_allowance {
    const struct br_file *stored; /**< Of a pipe, what has been read so far counts as its size. */
    uint64_t max_size;            /**< --max-size, or 0. It can only raise the limit. */
    uint64_t bytes, members;
};

/** Each counts, and gives a `too-large` error from the limit on. */
struct br_error *br__allowance_add_bytes(struct br_allowance *allowance, uint64_t count);
struct br_error *br__allowance_add_members(struct br_allowance *allowance, uint64_t count);

/** Whether a limit has been passed, so that there is no point in reading on. */
bool br__allowance_is_spent(const struct br_allowance *allowance);

/** Passes `source` through, and counts its bytes. */
struct br_counted_stream {
    struct br_stream stream;
    struct br_stream *source;
    struct br_allowance *allowance;
};

struct br_counted_stream br__counted_stream(struct br_stream *source,
                                            struct br_allowance *allowance);

#endif
