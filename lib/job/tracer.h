/* --trace: a Chrome trace of the run, made only from what the runtime's hooks and context show. */
#ifndef BR_JOB_TRACER_H
#define BR_JOB_TRACER_H

#include "step/step.h"

struct br_tracer;

/** Takes over the runtime's hooks until it is freed. Free *out even on error. */
struct br_error *br__tracer_new(struct br_runtime *runtime, const char *path,
                                const struct br_trace *trace, struct br_tracer **out);

/** Gives each item to `step` in a context of its own. With no tracer, gives them all at once. */
void br__tracer_hand_over(struct br_tracer *tracer, struct br_step *step, struct br_item **items,
                          size_t count);

/** Blocks. Once no item is under way. Accepts NULL. */
struct br_error *br__tracer_save(struct br_tracer *tracer);

/** Accepts NULL. */
void br__tracer_free(struct br_tracer *tracer);

#endif
