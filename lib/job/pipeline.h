/* The open steps of one job, and the handing of items from one to the next. */
#ifndef BR_JOB_PIPELINE_H
#define BR_JOB_PIPELINE_H

#include "job/limits.h"
#include "job/tracer.h"
#include "step/group.h"

struct br_route br__route_for(const struct br_config *config);

/** Set `route` and `limits`, and zero the rest. */
struct br_pipeline {
    struct br_route route;
    struct br_limits limits;
    struct br_step_host *host;
    struct br_tracer *tracer;
    size_t drained;
    struct br_stage {
        struct br_step *step;
        struct br_pipeline *pipeline;
        struct br_item_queue arrivals;
    } stages[BR_MAX_STEPS];
};

/** `tracer` is borrowed, and may be NULL. */
struct br_error *br__pipeline_open(struct br_pipeline *pipeline, struct br_step_host *host,
                                   struct br_tracer *tracer);

/** Hands `item` to step `next`, together with any others that arrive there in this callback. */
void br__pipeline_forward(struct br_pipeline *pipeline, unsigned next, struct br_item *item);

/** Notes that `item` is no longer in the step that it was handed to last, if any. */
void br__pipeline_leave(struct br_step_host *host, const struct br_item *item);

/** Once the items are over: lets one more step finish its work. NULL after the last. */
struct br_promise *br__pipeline_drain_next(struct br_pipeline *pipeline);

/** Sets `peak`, and `limit` from the steps that have had work. */
void br__pipeline_summarise(const struct br_pipeline *pipeline, struct br_summary *summary);

struct br_running br__pipeline_longest(const struct br_pipeline *pipeline);

void br__pipeline_release(struct br_pipeline *pipeline);

#endif
