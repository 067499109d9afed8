/* The symbolic links among a job's files, so that each can follow when its target is moved. */
#ifndef BR_STEP_MOVE_LINKS_H
#define BR_STEP_MOVE_LINKS_H

#include <batchrun/workers.h>

#include <pthread.h>

#include "config/settings.h"

/** Any thread; every call blocks. */
struct br_links {
    const struct br_move_settings *settings;
    pthread_mutex_t mutex;
    void *targets; /* a search tree, by path */
    bool has_searched;
};

/** Moves a file or a link, and sets *to to its new path, which stays the caller's. */
typedef struct br_error *br_links_move_fn(void *user, const char **to);

/** Calls `move` for `from`, and then points the links that led there at its new place. */
struct br_error *br__links_move(struct br_links *links, const char *from, struct br_worker *worker,
                                br_links_move_fn *move, void *user);

/** Returns once no link is in the middle of following its target. */
void br__links_wait(struct br_links *links);

/** NULL when out of memory. Free is shaped to be a destructor. */
struct br_links *br__links_new(const struct br_move_settings *settings);
void br__links_free(void *user);

#endif
