/*
 * One worker process, and the thread that talks to it. It has one item at a time, so a crash or a
 * timeout can only be that item's, and no item is ever given out twice unasked.
 */
#ifndef BR_STEP_WORKER_CONVERSATION_H
#define BR_STEP_WORKER_CONVERSATION_H

#include "step/command/process.h"
#include "step/worker/protocol.h"

/** Set the first three members and zero the rest. Every call blocks. */
struct br_conversation {
    struct br_spawner *spawner;
    const struct br_invocation *invocation;
    uint64_t max_size; /**< Of one line. */

    /** What it has written apart from answers, and how it ended. Yours to take after each call. */
    struct br_process_end end;
    struct br_worker_answer answer;
    bool is_running;

    /* Private. */
    struct br_child child;
    int input_fd;
    bool has_answered;
    uint64_t patience_ms; /* after a near miss */
    struct br_buf request, lines;
    size_t searched; /* the start of `lines` that holds no line break */
};

/**
 * Starts the worker if need be, and waits until it answers for `item`. After an error it is gone,
 * and *has_status says whether `end` tells how. If the run was stopped, `end.cause` says so.
 */
struct br_error *br__conversation_ask(struct br_conversation *conversation, uint64_t id,
                                      const struct br_item *item, bool *has_status);

/** Ends a running worker's input, and waits for it. An error tells of an exit that was not good. */
struct br_error *br__conversation_end(struct br_conversation *conversation);

/** Once it is not running. */
void br__conversation_release(struct br_conversation *conversation);

#endif
