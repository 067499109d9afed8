/* Puts a group of downloads under their names, each whole or not at all, and on the disk. */
#ifndef BR_STEP_SAVE_PUBLISH_H
#define BR_STEP_SAVE_PUBLISH_H

#include <batchrun/workers.h>

#include "item/filenames.h"

/** Set `item`, and zero the rest. The caller frees `error` and `path`. */
struct br_publication {
    const struct br_item *item;
    struct br_error *error;
    struct br_buf path; /**< Where it is, unless there is an error. */

    /* Private. */
    struct br_stamp file;
    bool is_new, has_new_folder;
};

struct br_publisher {
    struct br_mirror *mirror;
    const struct br_naming_settings *naming;
    int file_system; /**< From br__publisher_open_file_system(). */
};

/** A descriptor of `folder` if one call makes all its files durable, and else -1. */
int br__publisher_open_file_system(const char *folder);

/** Blocks. An item that has failed is not saved, but the index stops vouching for its file. */
void br__publish(const struct br_publisher *publisher, struct br_publication *all, size_t count,
                 struct br_worker *worker);

#endif
