/* Who may read a file: handing that on to the file that takes its place, or is made from it. */
#ifndef BR_BASE_ACCESS_H
#define BR_BASE_ACCESS_H

#include <stdbool.h>
#include <sys/types.h>

/**
 * Gives `fd` the owner, group, mode and ACLs of the file or folder at `model`. What cannot be kept
 * leaves it less open, never more. A folder stays open to its owner. 0 or a negative errno.
 */
int br__access_copy(const char *model, int fd);

/** The same for a true copy, which also gets the set-id bits and the other extended attributes. */
int br__access_copy_all(const char *model, int fd);

/** The most people that something may be shown to. Zero it for everyone. */
struct br_readers {
    enum { BR_READERS_ALL, BR_READERS_GROUP, BR_READERS_OWNER } circle;
    gid_t group;
};

/** Leaves those who can read the file, or enter the folder. On any doubt that is the owner. */
void br__readers_narrow(struct br_readers *readers, const char *path);

/** The same for the file and each folder on its way that is not on the way to `output` too. */
void br__readers_narrow_by_way(struct br_readers *readers, const char *path, const char *output);

/** Gives `fd` as much of `mode` as `readers` allow, who must be fewer than everyone. */
void br__readers_apply(const struct br_readers *readers, int fd, mode_t mode);

#endif
