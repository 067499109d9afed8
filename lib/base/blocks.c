#include "base/blocks.h"

#include <errno.h>
#include <unistd.h>

int br__blocks_copy(struct br_blocks *blocks, int fd, uint64_t offset, size_t length,
                    struct br_buf *out) {
    while (length) {
        uint64_t number = offset / BR_BLOCK_SIZE, start = number * BR_BLOCK_SIZE;
        char *block = blocks->bytes[number % BR_CACHED_BLOCKS];
        uint64_t *end = &blocks->ends[number % BR_CACHED_BLOCKS];
        if (*end <= offset || *end > start + BR_BLOCK_SIZE) {
            ssize_t count = pread(fd, block, BR_BLOCK_SIZE, (off_t)start);
            *end = count < 0 ? 0 : start + (uint64_t)count;
            if (*end <= offset)
                return count < 0 ? -errno : -EIO;
        }
        size_t part = (size_t)BR_MIN(length, *end - offset);
        br__buf_add(out, block + (offset - start), part);
        offset += part;
        length -= part;
    }
    return out->failed ? -ENOMEM : 0;
}
