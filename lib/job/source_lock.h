/* The lock on one source. The kernel holds it, so a killed run leaves none. */
#ifndef BR_JOB_SOURCE_LOCK_H
#define BR_JOB_SOURCE_LOCK_H

#include <stdbool.h>

struct br_source_lock {
    int fd;      /* of the source */
    int file_fd; /* of the lock file in a folder on NFS, or -1 */
};

/** Returns 0, -EWOULDBLOCK if another run has it, or the negative errno of opening it. */
int br__source_lock_take(struct br_source_lock *lock, const char *path, bool shared);

/** Only after it was taken. */
void br__source_lock_release(struct br_source_lock *lock);

#endif
