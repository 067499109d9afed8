/* Reads small pieces of a file that are asked for nearly in order, through a few cached blocks. */
#ifndef BR_BASE_BLOCKS_H
#define BR_BASE_BLOCKS_H

#include "base/buf.h"

enum { BR_CACHED_BLOCKS = 128, BR_BLOCK_SIZE = 8 * 1024 };

/** Large. Zero it to start, and use it for one file only. */
struct br_blocks {
    uint64_t ends[BR_CACHED_BLOCKS]; /* the offset up to which each block is filled */
    char bytes[BR_CACHED_BLOCKS][BR_BLOCK_SIZE];
};

/** Adds `length` bytes from `offset` to `out`. Returns 0 or a negative errno. */
int br__blocks_copy(struct br_blocks *blocks, int fd, uint64_t offset, size_t length,
                    struct br_buf *out);

#endif
