/* A checksum list whose names are resolved, so that a file finds its line under any spelling. */
#ifndef BR_CONFIG_MANIFEST_H
#define BR_CONFIG_MANIFEST_H

#include "base/hash_table.h"
#include "format/checksums.h"

/** Remembers the last folder it resolved, since neighbours mostly share one. Zero it to start. */
struct br_locator {
    struct br_buf folder, place;
    size_t resolved_length; /* of the folder, at the start of `place` */
};

/** The absolute path, with its folders resolved. Valid until the next call; NULL: no memory. */
const char *br__locator_place(struct br_locator *locator, const char *path);
void br__locator_release(struct br_locator *locator);

struct br_listed_file {
    const char *path;  /**< From the working folder. */
    const char *place; /**< As br__locator_place() gives it. */
    struct br_checksum *checksum;
};

/** Zero it to start. */
struct br_manifest {
    struct br_listed_file *files; /**< Each once, in the list's order. */
    size_t count;
    struct br_checksums checksums;
    struct br_hash_table table; /* from a place to its index in `files` */
};

/** Blocks. Names resolve from the list's folder, else from the working folder. */
struct br_error *br__manifest_load(struct br_manifest *manifest, const char *path);

/** NULL if it is not listed. */
const struct br_listed_file *br__manifest_find(const struct br_manifest *manifest,
                                               const char *place);

void br__manifest_release(struct br_manifest *manifest);

#endif
