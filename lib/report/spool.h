/*
 * Entries that are written in any order and read back by index. They go to an unlinked file once
 * there are enough of them, so memory holds only 8 bytes an index.
 */
#ifndef BR_REPORT_SPOOL_H
#define BR_REPORT_SPOOL_H

#include "base/blocks.h"

/** Set `folder` and zero the rest. */
struct br_spool {
    /** For the file; NULL is the temporary folder. Borrowed. */
    const char *folder;
    /** Unless 0, a higher one takes no room in the index, and comes last. */
    uint64_t highest_index;
    uint64_t count; /**< Of the entries that it holds. */

    int fd;
    bool has_file;
    uint64_t written;
    struct br_buf pending; /* what follows the `written` bytes */
    struct br_buf places;  /* a uint64_t for each index */
    struct br_buf strays;  /* the same, for an index that is taken or too high */
    struct br_blocks *cache;
};

/** Appends the entry for `index`. After an error from writing, the entry is still held. */
struct br_error *br__spool_add(struct br_spool *spool, uint64_t index, bool failed,
                               const char *bytes, size_t length);

/** Zero it to stand before the first entry. */
struct br_spool_cursor {
    bool failed; /**< As the entry was added. */
    uint64_t next, offset;
};

/** Steps to the next entry in index order. False at the end. */
bool br__spool_next(const struct br_spool *spool, struct br_spool_cursor *cursor);

/** Adds the cursor's entry to `out`. */
struct br_error *br__spool_copy(struct br_spool *spool, const struct br_spool_cursor *cursor,
                                struct br_buf *out);

void br__spool_release(struct br_spool *spool);

#endif
