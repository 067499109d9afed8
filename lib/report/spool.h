/*
 * Entries that are written in any order and read back by index. They go to an unlinked file once
 * there are enough of them, so memory holds only 8 bytes an index.
 */
#ifndef BR_REPORT_SPOOL_H
#define BR_REPORT_SPOOL_H

#include "base/blocks.h"

/** Set `folder` and zero the rest. */
struct br_spool {
    const char *folder; /**< For the file; NULL is the temporary folder. Borrowed. */
    uint64_t
        highest_index; /**< Unless 0, a higher one takes no room in the index, and comes last. */
    int fd;
    bool has_file;
    uint64_t count; /**< Of the entries that it holds. */
    uint64_t written;
    struct br_buf pending; /* what follows the `written` bytes */
    struct br_buf places;  /* a uint64_t for each index */
    struct br_buf strays;  /* the same, for an index that is taken or too high */
    struct br_blocks *cache;
};

/** Appends the entry for `index`. After an error from writing, the entry is still held. */
struct br_error *br__spool_add(struct br_spool *spool, uint64_t index, bool failed,
                               const char *bytes, size_t length);

/** Adds the next entry of that kind, from *index on, to `out`, after `prefix`. False at the end. */
bool br__spool_copy_next(struct br_spool *spool, uint64_t *index, bool failed, const char *prefix,
                         struct br_buf *out, struct br_error **err);

/** The same for the next entry of either kind, which *failed then tells. */
bool br__spool_copy_any(struct br_spool *spool, uint64_t *index, bool *failed, struct br_buf *out,
                        struct br_error **err);

void br__spool_release(struct br_spool *spool);

#endif
