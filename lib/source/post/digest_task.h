/*
 * Hashes a file on another thread, so that a read which hangs holds up no source. The feed's thread
 * starts it, waits for it as long as it likes, and ends it. A thread that was done serves the next.
 */
#ifndef BR_SOURCE_POST_DIGEST_TASK_H
#define BR_SOURCE_POST_DIGEST_TASK_H

#include "item/item.h"

struct br_digest_task;

/** Takes *idle if that is set. NULL without memory or a thread. A `timeout_ms` of 0 is none. */
struct br_digest_task *br__digest_task_start(struct br_digest_task **idle,
                                             const struct br_item *file, uint64_t timeout_ms);

/** Waits for up to `ms`, and tells whether it is done or has timed out. */
bool br__digest_task_wait(struct br_digest_task *task, unsigned ms);

/** Takes `task`, and may leave it in *idle. Unless it is done, that gives a timeout. */
struct br_error *br__digest_task_end(struct br_digest_task **idle, struct br_digest_task *task,
                                     uint64_t *digest);

/** Accepts NULL. */
void br__digest_task_free(struct br_digest_task *task);

#endif
