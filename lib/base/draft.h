/*
 * An output file that appears whole or not at all: it is written beside its target and renamed
 * into place. "-" (standard output), pipes and devices cannot be replaced, so they are written to.
 */
#ifndef BR_BASE_DRAFT_H
#define BR_BASE_DRAFT_H

#include "base/access.h"
#include "base/buf.h"

/** Zero it to start. */
struct br_draft {
    struct br_buf pending; /**< Add bytes here, then call br__draft_spill(). */
    int fd, status;        /* `status` is the first failed write's negative errno */
    bool must_be_new;      /**< Publishing then fails with -EEXIST in place of replacing a file. */
    bool owns_fd;
    char *target, *temporary;
};

/** 1 or 2 if `path` is standard output or error by any name, else -1. */
int br__draft_standard_descriptor(const char *path);

/** Whether `path` is written to in place, and not replaced. */
bool br__draft_is_stream(const char *path);

/** Finds out whether a draft of `path` could be published, leaving nothing behind. */
struct br_error *br__draft_probe(const char *path);

struct br_error *br__draft_open(struct br_draft *draft, const char *path);

/** The same for content that only `readers` may see, whatever the old file allowed. */
struct br_error *br__draft_open_for(struct br_draft *draft, const char *path,
                                    const struct br_readers *readers);

/** Writes `pending` once it is large. False after any failure, which publishing reports. */
bool br__draft_spill(struct br_draft *draft);

/** Write, fsync, close, rename, fsync of the folder: each one checked. */
struct br_error *br__draft_publish(struct br_draft *draft);

/** Deletes the draft unless it was published. */
void br__draft_release(struct br_draft *draft);

#endif
