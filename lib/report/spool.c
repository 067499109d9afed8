#include "report/spool.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/fs.h"

#define FLUSH_SIZE (256 * BR_KIB)

enum { LENGTH_BITS = 23, OFFSET_BITS = 40 };

struct place {
    uint64_t offset : OFFSET_BITS, length : LENGTH_BITS, failed : 1; /* no entry has length 0 */
};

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
    if (length >> LENGTH_BITS || offset >> OFFSET_BITS)
        return br_error_new(BR_TOO_LARGE, "an entry is over 8 MiB, or all are over 1 TiB");
    struct place place = {.offset = offset & ((UINT64_C(1) << OFFSET_BITS) - 1),
                          .length = length & ((1U << LENGTH_BITS) - 1),
                          .failed = failed};
    bool indexed = (!spool->highest_index || index <= spool->highest_index) &&
                   br__buf_extend(&spool->places, ((size_t)index + 1) * sizeof place);
    br__buf_add(&spool->pending, bytes, length);
    if (spool->places.failed || spool->pending.failed)
        return br_error_no_memory();
    struct place *places = (void *)spool->places.data;
    if (indexed && !places[index].length)
        places[index] = place;
    else
        br__buf_add(&spool->strays, &place, sizeof place);
    if (spool->strays.failed)
        return br_error_no_memory();
    spool->count++;
    return spool->pending.length >= FLUSH_SIZE ? flush(spool) : NULL;
}

static struct br_error *copy_written(struct br_spool *spool, uint64_t offset, size_t length,
                                     struct br_buf *out) {
    if (!spool->cache && !(spool->cache = calloc(1, sizeof *spool->cache)))
        return br_error_no_memory();
    int status = br__blocks_copy(spool->cache, spool->fd, offset, length, out);
    return status ? br__error_system(BR_WRITE, status) : NULL;
}

static bool find_next(const struct br_spool *spool, uint64_t *index, struct place *place) {
    const struct place *places = (void *)spool->places.data, *strays = (void *)spool->strays.data;
    size_t indexed = spool->places.length / sizeof *places;
    while (*index < indexed + spool->strays.length / sizeof *strays) {
        *place = *index < indexed ? places[*index] : strays[*index - indexed];
        ++*index;
        if (place->length)
            return true;
    }
    return false;
}

static bool copy(struct br_spool *spool, struct place place, struct br_buf *out,
                 struct br_error **err) {
    if (place.offset < spool->written)
        *err = copy_written(spool, place.offset, place.length, out);
    else
        br__buf_add(out, spool->pending.data + (place.offset - spool->written), place.length);
    return !*err;
}

bool br__spool_copy_next(struct br_spool *spool, uint64_t *index, bool failed, const char *prefix,
                         struct br_buf *out, struct br_error **err) {
    for (struct place place; find_next(spool, index, &place);) {
        if (place.failed != failed)
            continue;
        br__buf_add_text(out, prefix);
        return copy(spool, place, out, err);
    }
    return false;
}

bool br__spool_copy_any(struct br_spool *spool, uint64_t *index, bool *failed, struct br_buf *out,
                        struct br_error **err) {
    struct place place;
    if (!find_next(spool, index, &place))
        return false;
    *failed = place.failed;
    return copy(spool, place, out, err);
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
