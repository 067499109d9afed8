/*
 * Hashes one file on a thread of its own, so that a read which hangs holds up no source. The feed's
 * thread starts it, waits for it as long as it likes, and lets go of it.
 */
#ifndef BR_SOURCE_DIGEST_TASK_H
#define BR_SOURCE_DIGEST_TASK_H

#include "item/item.h"

struct br_digest_task;

/** NULL when there is no memory or no thread for it. A `timeout_ms` of 0 is none. */
struct br_digest_task *br__digest_task_start(const struct br_item *file, uint64_t timeout_ms);

/** Waits for up to `ms`, and tells whether it is done or has timed out. */
bool br__digest_task_wait(struct br_digest_task *task, unsigned ms);

/** Lets go of it. Unless it is done, that gives a timeout. */
struct br_error *br__digest_task_end(struct br_digest_task *task, uint64_t *digest);

#endif
