/*
 * gzip, zstd, xz and bzip2 as streams. A cut or corrupt one is an error, and so is anything after
 * its end.
 */
#ifndef BR_STREAM_UNPACK_H
#define BR_STREAM_UNPACK_H

#include <batchrun/workers.h>

#include "stream/tools.h"
#include "stream/window.h"

struct br_packing;

/** By the extension of `name`, which it takes off *length. NULL if the name shows none. */
const struct br_packing *br__packing_of(const char *name, size_t *length);

/** By a short extension such as ".tgz". NULL if the name has none. */
const struct br_packing *br__packing_of_tar(const char *name);

/** Such as "gzip" or "zstd", in any letter case. NULL for any other name, and for NULL. */
const struct br_packing *br__packing_named(const char *name);

const char *br__packing_media_type(const struct br_packing *packing);

struct br_unpack_stream {
    struct br_stream stream;
    const struct br_packing *packing;
    struct br_unpackers *unpackers;
    struct br_worker *worker;
    struct br_window input;
    uint64_t members; /* that have ended */
    bool in_member;
};

/** `tools` serves one such stream at a time. */
struct br_error *br__unpack_open(struct br_unpack_stream *unpack, const struct br_packing *packing,
                                 struct br_stream *source, struct br_worker *worker,
                                 struct br_tools *tools);

#endif
