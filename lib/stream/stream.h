/* Bytes that a reader pulls, on a worker. Streams stack: a file, unpacked, converted. */
#ifndef BR_STREAM_STREAM_H
#define BR_STREAM_STREAM_H

#include <batchrun/error.h>

struct br_stream {
    /** Gives 1 to `room` bytes, or 0 at the end and from then on. */
    struct br_error *(*read)(struct br_stream *stream, char *into, size_t room, size_t *got);
};

#endif
