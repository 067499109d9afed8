/* Keeps two runs that move or send items from working on the same source. */
#ifndef BR_JOB_LOCKS_H
#define BR_JOB_LOCKS_H

#include <batchrun/error.h>

#include "config/named.h"

/** Zero it to start. */
struct br_locks {
    struct br_lock_set *sets;
    void *seen; /* a search tree of the sources that are locked */
};

/** Blocks. `paths` is borrowed until the release. Shards share their locks. */
struct br_error *br__locks_take(struct br_locks *locks, const struct br_names *paths, bool shared);

void br__locks_release(struct br_locks *locks);

#endif
