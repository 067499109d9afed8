/*
 * Takes bodies on the loop, and writes them to their files on a thread, so that a slow disk holds
 * up only the downloads that wait for it. The thread does its tasks in the order they were given.
 */
#ifndef BR_ITEM_BODY_WRITER_H
#define BR_ITEM_BODY_WRITER_H

#include <batchrun/workers.h>

#include "item/body.h"

/** Set the first four members and zero the rest. Loop thread only. */
struct br_body_writer {
    struct br_runtime *runtime;
    struct br_body_store *store;
    unsigned limit;            /**< Bodies at once; at least 1. */
    struct br_signal *give_up; /**< Ends the wait for a disk that hangs. May be NULL. */

    /* Private. */
    struct br_workers *thread; /* NULL until it is needed */
    struct br_promise *last_task;
};

/** br__body_add(), with the writing. After the last bytes, finish, pause or discard the body. */
struct br_error *br__body_writer_add(struct br_body_writer *writer, struct br_body *body,
                                     const char *bytes, size_t length);

/** NULL while `body` has room for more, and else a promise that settles when it has. */
struct br_promise *br__body_writer_room(const struct br_body_writer *writer,
                                        const struct br_body *body);

/** br__body_finish(). NULL if there is nothing to wait for. */
struct br_promise *br__body_writer_finish(struct br_body_writer *writer, struct br_body *body);

/** br__body_pause(). */
struct br_promise *br__body_writer_pause(struct br_body_writer *writer, struct br_body *body);

/** Takes `body`, and `part`, the malloc'd path of a part to delete. Each may be NULL. */
void br__body_writer_discard(struct br_body_writer *writer, struct br_body *body, char *part);

/** Settles, either way, when the thread has done all its tasks. NULL if it has had none. */
struct br_promise *br__body_writer_drain(struct br_body_writer *writer);

/** Once it has been drained. */
void br__body_writer_release(struct br_body_writer *writer);

#endif
