/* The way of each item through a running job, and what stops that. job.c starts and ends it. */
#ifndef BR_JOB_FLOW_H
#define BR_JOB_FLOW_H

#include "async/next_tick.h"
#include "job/collector.h"
#include "job/locks.h"
#include "job/pipeline.h"
#include "job/source_ends.h"
#include "source/feed.h"

struct br_job {
    const struct br_config *config;
    struct br_step_host host;
    struct br_feed *feed;
    struct br_header_source *header_source; /* or NULL */
    struct br_pipeline pipeline;
    struct br_collector collector;
    struct br_source_ends source_ends;
    struct br_locks locks;
    struct br_workers *saver;
    struct br_tracer *tracer;
    struct br_timer *deadline;
    struct br_next_tick *flush; /* so that one write to the journal serves many outcomes */
    struct br_listener listener;
    struct br_promise *done, *precount;
    struct br_waiter waiter;
    struct br_error *fault;      /* what kept the run itself from working */
    enum br_stop interrupted;    /* why `host.interrupted` was aborted */
    struct br_summary of_shards; /* what merged reports say of themselves */
    uint64_t begun, to_be_run, counted_ahead;
    bool reported;
};

/** Sets the functions through which the steps hand items back. */
void br__flow_open(struct br_job *job);

/** For the pool, whose `user` is the job. Sends each item of `batch` on its way. */
void br__flow_begin(struct br_pool *pool, struct br_batch *batch, void *user);

/** Takes `reason`, and stops the run. The first cause is the one that is reported. */
void br__flow_interrupt(struct br_job *job, enum br_stop why, struct br_error *reason);

#endif
