/* A save folder as the threads of one run share it. The loop takes neither of its mutexes. */
#ifndef BR_MIRROR_MIRROR_H
#define BR_MIRROR_MIRROR_H

#include <pthread.h>
#include <stdatomic.h>

#include "mirror/index.h"
#include "mirror/parts.h"

struct br_mirror {
    const char *folder;
    uint32_t job; /**< The same in each run of one shard of one job. */
    bool is_read_only;
    struct br_folder_index index; /**< Between br__mirror_enter() and br__mirror_leave(). */
    struct br_parts parts;        /**< It does not change once the mirror has been entered. */

    /* Private. */
    pthread_mutex_t mutex, writer;
    bool is_open, is_finished;
    struct br_error *failure; /* to open it */
};

/** Borrows `folder`, and does not look at it yet. NULL when out of memory. */
struct br_mirror *br__mirror_new(const char *folder, uint32_t job, bool is_read_only);

/** Blocks. Gives this thread the index, which the first call reads. Leave it even on error. */
struct br_error *br__mirror_enter(struct br_mirror *mirror);
void br__mirror_leave(struct br_mirror *mirror);

/**
 * Blocks. From here to the end, no other thread or run gives out a name in the folder. Only once
 * the mirror has been entered and left without an error.
 */
void br__mirror_begin_writing(struct br_mirror *mirror);
void br__mirror_end_writing(struct br_mirror *mirror);

/** Blocks. Clears up, unless another run is still at work. `is_done`: every item was good. */
void br__mirror_finish(struct br_mirror *mirror, bool is_done);

/** Accepts NULL. */
void br__mirror_free(struct br_mirror *mirror);

/** Whether the folder keeps something of its own under this name. */
bool br__mirror_uses_name(const char *name);

#endif
