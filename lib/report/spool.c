#include "report/spool.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/fs.h"

#define FLUSH_SIZE (256 * BR_KIB)

/* An entry is stored after its length. Its place is its offset above these bits; 0 is no entry. */
enum { IS_TAKEN = 1, IS_FAILED = 2, FLAG_BITS = 2 };

static struct br_error *flush(struct br_spool *spool) {
    struct br_error *err =
        spool->has_file ? NULL : br__fs_create_unlinked(spool->folder, &spool->fd);
    if (err)
        return err;
    spool->has_file = true;
    int status = lseek(spool->fd, (off_t)spool->written, SEEK_SET) < 0
                     ? -errno
                     : br__fs_write(spool->fd, spool->pending.data, spool->pending.length);
    if (status)
        return br__error_system(BR_WRITE, status);
    spool->written += spool->pending.length;
    spool->pending.length = 0;
    return NULL;
}

struct br_error *br__spool_add(struct br_spool *spool, uint64_t index, bool failed,
                               const char *bytes, size_t length) {
    uint64_t offset = spool->written + spool->pending.length;
    uint64_t place = offset << FLAG_BITS | IS_TAKEN | (failed ? IS_FAILED : 0);
    bool indexed = (!spool->highest_index || index <= spool->highest_index) &&
                   br__buf_extend(&spool->places, ((size_t)index + 1) * sizeof place);
    br__buf_add(&spool->pending, &length, sizeof length);
    br__buf_add(&spool->pending, bytes, length);
    if (spool->places.failed || spool->pending.failed)
        return br_error_no_memory();
    uint64_t *places = (void *)spool->places.data;
    if (indexed && !places[index])
        places[index] = place;
    else
        br__buf_add(&spool->strays, &place, sizeof place);
    if (spool->strays.failed)
        return br_error_no_memory();
    spool->count++;
    return spool->pending.length >= FLUSH_SIZE ? flush(spool) : NULL;
}

bool br__spool_next(const struct br_spool *spool, struct br_spool_cursor *cursor) {
    const uint64_t *places = (void *)spool->places.data, *strays = (void *)spool->strays.data;
    size_t indexed = spool->places.length / sizeof *places;
    for (uint64_t i = cursor->next; i < indexed + spool->strays.length / sizeof *strays; i++) {
        uint64_t place = i < indexed ? places[i] : strays[i - indexed];
        if (place) {
            *cursor = (struct br_spool_cursor){
                .failed = place & IS_FAILED, .next = i + 1, .offset = place >> FLAG_BITS};
            return true;
        }
    }
    return false;
}

static int copy_bytes(struct br_spool *spool, uint64_t offset, size_t length, struct br_buf *out) {
    if (offset >= spool->written) {
        br__buf_add(out, spool->pending.data + (offset - spool->written), length);
        return out->failed ? -ENOMEM : 0;
    }
    if (!spool->cache && !(spool->cache = calloc(1, sizeof *spool->cache)))
        return -ENOMEM;
    return br__blocks_copy(spool->cache, spool->fd, offset, length, out);
}

struct br_error *br__spool_copy(struct br_spool *spool, const struct br_spool_cursor *cursor,
                                struct br_buf *out) {
    size_t length;
    int status = copy_bytes(spool, cursor->offset, sizeof length, out);
    if (!status) {
        out->length -= sizeof length;
        memcpy(&length, out->data + out->length, sizeof length);
        status = copy_bytes(spool, cursor->offset + sizeof length, length, out);
    }
    return status ? br__error_system(BR_WRITE, status) : NULL;
}

void br__spool_release(struct br_spool *spool) {
    if (spool->has_file)
        close(spool->fd);
    br__buf_release(&spool->pending);
    br__buf_release(&spool->places);
    br__buf_release(&spool->strays);
    free(spool->cache);
    *spool = (struct br_spool){0};
}
