/* Blocking file calls. Each `int` result is 0 or a negative errno. */
#ifndef BR_BASE_FS_H
#define BR_BASE_FS_H

#include <batchrun/error.h>

#include <sys/stat.h>

#include "base/common.h"

/** Stands in for a folder that cannot be locked itself. It is never an item. */
#define BR_LOCK_FILE ".batchrun-lock.tmp"

/** Enough to tell whether a path still holds the file that was seen before. */
struct br_stamp {
    uint64_t device, inode, size;
    int64_t modified_ns;
    int64_t changed_ns; /**< No program can set it back. Equal stamps may differ in it. */
};

struct br_stamp br__stamp_of(const struct stat *status);

/** Zero unless `path` is a regular file. */
struct br_stamp br__stamp_at(const char *path);

bool br__stamp_equal(const struct br_stamp *a, const struct br_stamp *b);

/** Writes every byte, waiting if `fd` is non-blocking. */
int br__fs_write(int fd, const void *bytes, size_t length);

/**
 * A command holds copies of our descriptors while it starts, so a lock can outlast a killed run
 * by a moment. This pauses before another try, and is false once a second has been spent on them.
 */
bool br__fs_wait_for_lock(unsigned *tries);

/** Makes the names in the folder that holds `path` durable. */
int br__fs_sync_parent(const char *path);

/** Creates `folder` and those above it, where they are missing. */
int br__fs_make_folders(const char *folder);

/** Whether link() gave this negative errno because the file cannot have a second name there. */
bool br__fs_lacks_links(int status);

/** Renames, but gives -EEXIST instead of replacing `to`. */
int br__fs_rename_new(const char *from, const char *to);

/** Points the link at `path` to `target`, in one step. */
int br__fs_replace_link(const char *path, const char *target);

/** A new hidden name in `folder`, as a path that you free(). NULL when out of memory. */
char *br__fs_unique_path(const char *folder);

/** Creates a file with a new hidden name in `folder`. You free() *path. */
struct br_error *br__fs_create_unique(const char *folder, mode_t mode, int *fd, char **path);

/** $TMPDIR, or /tmp. */
const char *br__fs_temporary_folder(void);

/** A private file with no name in `folder`, or in the temporary folder when that is NULL. */
struct br_error *br__fs_create_unlinked(const char *folder, int *fd);

/** Whether `name` is one that br__fs_create_unique() gives. */
bool br__fs_is_unique_name(const char *name);

#endif
