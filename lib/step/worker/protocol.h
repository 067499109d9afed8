/* The lines that a worker gets, and those that it writes. */
#ifndef BR_STEP_WORKER_PROTOCOL_H
#define BR_STEP_WORKER_PROTOCOL_H

#include "step/code/attempts.h"

/** Adds the line that asks a worker to work on `item`, with its line break. */
void br__worker_request_add(struct br_buf *out, uint64_t id, const struct br_item *item);

enum br_worker_line {
    BR_WORKER_OUTPUT,
    BR_WORKER_NEAR_MISS, /**< Output that may have been meant as the answer. */
    BR_WORKER_ANSWER,
    BR_WORKER_NO_MEMORY,
};

/** Zero it to start, and use it for many lines. */
struct br_worker_answer {
    struct br_buf text;
    struct br_tree tree;
};

/** Tells whether `line`, which has no line break, answers `id`. If so, `answer` holds it. */
enum br_worker_line br__worker_line_read(struct br_worker_answer *answer, const char *line,
                                         size_t length, uint64_t id);

/** Sets the results of `attempt` from an answer. */
void br__worker_answer_apply(const struct br_worker_answer *answer,
                             const struct br_code_settings *settings, struct br_attempt *attempt);

void br__worker_answer_release(struct br_worker_answer *answer);

#endif
