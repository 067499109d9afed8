#include "job/pipeline.h"

#include <stdlib.h>

struct br_error *br__pipeline_open(struct br_pipeline *pipeline, struct br_step_host *host,
                                   struct br_tracer *tracer) {
    pipeline->host = host;
    pipeline->tracer = tracer;
    struct br_error *err = NULL;
    for (size_t i = 0; !err && i < pipeline->route.count; i++) {
        const struct br_route_step *step = &pipeline->route.steps[i];
        pipeline->stages[i].pipeline = pipeline;
        err = step->kind->open(host, step->settings, pipeline->limits.of_step[i],
                               &pipeline->stages[i].step);
        struct br_step *opened = pipeline->stages[i].step;
        if (!err && step->kind == &br__check_step && opened->let_grow)
            opened->let_grow(opened, pipeline->limits.most_readers);
    }
    return err;
}

static void hand_over_arrivals(void *user) {
    struct br_stage *stage = user;
    struct br_step_host *host = stage->pipeline->host;
    struct br_group *group = br__item_queue_take(&stage->arrivals, SIZE_MAX);
    if (group) {
        br__tracer_hand_over(stage->pipeline->tracer, stage->step, group->items, group->count);
        free(group);
        return;
    }
    host->fail(host, br_error_no_memory());
    br__item_queue_drop(&stage->arrivals, host);
}

void br__pipeline_leave(struct br_step_host *host, const struct br_item *item) {
    if (item->steps_passed)
        host->items_in_step[item->steps_passed - 1]--;
}

void br__pipeline_forward(struct br_pipeline *pipeline, unsigned next, struct br_item *item) {
    struct br_stage *stage = &pipeline->stages[next];
    br__pipeline_leave(pipeline->host, item);
    pipeline->host->items_in_step[next]++;
    item->steps_passed = next + 1;
    if (!br__item_queue_add(&stage->arrivals, &item, 1)) {
        br__tracer_hand_over(pipeline->tracer, stage->step, &item, 1);
        return;
    }
    if (br__item_queue_length(&stage->arrivals) > 1)
        return;
    /* Without the memory to wait for others, it goes alone. */
    struct br_error *err = br_microtask_queue(pipeline->host->runtime, hand_over_arrivals, stage);
    if (err)
        hand_over_arrivals(stage);
    br_error_free(err);
}

struct br_promise *br__pipeline_drain_next(struct br_pipeline *pipeline) {
    while (pipeline->drained < pipeline->route.count) {
        struct br_step *step = pipeline->stages[pipeline->drained++].step;
        struct br_promise *draining = step->drain ? step->drain(step) : NULL;
        if (draining)
            return draining;
    }
    return NULL;
}

void br__pipeline_summarise(const struct br_pipeline *pipeline, struct br_summary *summary) {
    summary->peak = summary->limit = 0;
    for (size_t i = 0; i < pipeline->route.count; i++) {
        struct br_step *step = pipeline->stages[i].step;
        unsigned peak = step->peak ? step->peak(step) : 0;
        summary->peak = BR_MAX(summary->peak, peak);
        if (peak)
            summary->limit = BR_MAX(summary->limit, BR_MAX(pipeline->limits.of_step[i], peak));
    }
    if (!summary->limit)
        summary->limit = pipeline->limits.highest;
}

struct br_running br__pipeline_longest(const struct br_pipeline *pipeline) {
    struct br_running longest = {0};
    for (size_t i = 0; i < pipeline->route.count; i++) {
        struct br_step *step = pipeline->stages[i].step;
        struct br_running own = step->longest ? step->longest(step) : (struct br_running){0};
        if (own.item && (!longest.item || own.started_ns < longest.started_ns))
            longest = own;
    }
    return longest;
}

void br__pipeline_release(struct br_pipeline *pipeline) {
    for (size_t i = 0; i < pipeline->route.count; i++) {
        if (pipeline->stages[i].step)
            pipeline->stages[i].step->free(pipeline->stages[i].step);
        br__item_queue_drop(&pipeline->stages[i].arrivals, pipeline->host);
    }
    *pipeline = (struct br_pipeline){0};
}
