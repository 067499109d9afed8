/* A list of digests, as sha256sum and its kin write it. */
#ifndef BR_FORMAT_CHECKSUMS_H
#define BR_FORMAT_CHECKSUMS_H

#include "base/arena.h"
#include "stream/digest.h"

struct br_checksum {
    const char *name;
    const unsigned char *digest;
    enum br_hash hash;
    struct br_checksum
        *also; /**< Another line for the same file; linked by whoever resolves names. */
};

/** Zero it to start. */
struct br_checksums {
    struct br_checksum *lines;
    size_t count;
    struct br_arena arena;
};

/**
 * Blocks. A malformed line is an error, and so is a list without lines. `path` may be "-". Of a
 * clearsigned list only the signed text is read; the signature is not verified.
 */
struct br_error *br__checksums_load(struct br_checksums *checksums, const char *path);

void br__checksums_release(struct br_checksums *checksums);

#endif
