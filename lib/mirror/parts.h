/*
 * The hidden folder where downloads lie until they are saved. A part is the start of one that can
 * go on later. Its file's name says all there is to know of it, so the two cannot disagree.
 */
#ifndef BR_MIRROR_PARTS_H
#define BR_MIRROR_PARTS_H

#include "base/buf.h"
#include "base/hash_table.h"

#define BR_PARTS_FOLDER ".batchrun-parts"

enum { BR_LONGEST_PART_VALIDATOR = 96 };

/** What the first reply had, which the later ones must have too. */
enum { BR_PART_IS_ENCODED = 1, BR_PART_IS_NAMED = 2 };

struct br_part_file {
    uint64_t key; /**< Of the download. */
    uint32_t job; /**< That began it. */
    unsigned flags;
    uint64_t total; /**< The length of the whole; 0 if it is unknown. */
    char validator[BR_LONGEST_PART_VALIDATOR + 1];
};

struct br_parts {
    char *folder;
    struct br_hash_table keys; /* from a key to its place in `found` */
    struct br_buf found;
};

/** False when out of memory. */
bool br__parts_init(struct br_parts *parts, const char *save_folder);

/** Blocks. Makes the folder, and notes which parts are in it. */
struct br_error *br__parts_open(struct br_parts *parts);

/** Any thread. One that was there at the start, or NULL. */
const struct br_part_file *br__parts_find(const struct br_parts *parts, uint64_t key);

/** You free() it. NULL when out of memory. */
char *br__parts_path(const struct br_parts *parts, const struct br_part_file *part);

/** Blocks. How many bytes of the part at `path` can be relied on. */
uint64_t br__part_file_length(const char *path);

/** Opens a part to write to it, and locks it. -1 if that fails, or another download has it. */
int br__part_file_open(const char *path, bool creates);

/** Deletes a part, unless another download has it. */
void br__part_file_delete(const char *path);

/**
 * Blocks, and is only for the folder's last user. Deletes what no run will go on with, and makes
 * the rest durable. If `job` is done, it needs none of its parts.
 */
void br__parts_clear(const struct br_parts *parts, uint32_t job, bool is_done);

void br__parts_release(struct br_parts *parts);

#endif
