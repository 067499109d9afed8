/* Keeps two runs that move or send items from working on the same source. */
#ifndef BR_JOB_LOCKS_H
#define BR_JOB_LOCKS_H

#include <batchrun/job.h>

#include "base/buf.h"

/** Zero it to start. */
struct br_locks {
    struct br_buf held;
};

/** Locks the sources themselves, so there is no lock file, and a killed run leaves no lock. Shards
 * share theirs. */
struct br_error *br__locks_take(struct br_locks *locks, const struct br_strings *paths,
                                bool shared);

void br__locks_release(struct br_locks *locks);

#endif
