/* The steps of one job, and the way of an item through them. */
#ifndef BR_JOB_PIPELINE_H
#define BR_JOB_PIPELINE_H

#include "step/step.h"

enum { BR_MAX_STEPS = 8 };

/** Zero it to start. */
struct br_pipeline {
    struct br_step_host *host;
    size_t count, drained;
    unsigned limit; /**< The highest of any step. */
    unsigned spare_descriptors;
    struct br_stage {
        const struct br_step_kind *kind;
        unsigned limit;
        struct br_step *step;
        struct br_pipeline *pipeline;
        struct br_buf arrivals; /* of struct br_item * */
    } stages[BR_MAX_STEPS];
};

/** Chooses the steps and their limits, within the descriptors that the process can have. */
void br__pipeline_plan(struct br_pipeline *pipeline, const struct br_plan *plan);

struct br_error *br__pipeline_open(struct br_pipeline *pipeline, struct br_step_host *host);

/** Gives an item fresh from its source its route. */
void br__pipeline_route(const struct br_pipeline *pipeline, const struct br_plan *plan,
                        struct br_item *item);

/** Hands items that have the same next step to it. */
void br__pipeline_forward(struct br_pipeline *pipeline, struct br_item **items, size_t count);

/** The same for one item, together with any others that leave a step in this callback. */
void br__pipeline_forward_soon(struct br_pipeline *pipeline, struct br_item *item);

/** Once the items are over: lets one more step finish its work. NULL after the last. */
struct br_promise *br__pipeline_drain_next(struct br_pipeline *pipeline);

/** Sets `peak`, and `limit` from the steps that have had work. */
void br__pipeline_summarise(const struct br_pipeline *pipeline, struct br_summary *summary);

void br__pipeline_release(struct br_pipeline *pipeline);

#endif
