/* Takes each settled item once: counts it as good or failed, and records it for the outputs. */
#ifndef BR_JOB_COLLECTOR_H
#define BR_JOB_COLLECTOR_H

#include "config/config.h"
#include "job/unused_picks.h"
#include "report/extensions.h"
#include "report/lists.h"
#include "report/report.h"
#include "run/state.h"

/** Zero it to start. */
struct br_collector {
    struct br_run_record record;
    uint64_t started_ns;
    bool has_moves;
    uint64_t count;
    uint64_t index_sum; /**< In a merge, 0 if each index below `count` came once. */
    const struct br_config *config;
    struct br_journal *journal;
    struct br_buf entry; /* of an item that no worker has rendered */
    struct br_lists lists;
    struct br_extensions unchecked;
    struct br_unused_picks unused_picks;
};

/** `run` is borrowed. */
struct br_error *br__collector_open(struct br_collector *collector, struct br_run_state *run);

/** Blocks briefly. Makes sure that the outputs can be written. */
struct br_error *br__collector_probe(struct br_collector *collector);

/** Queues the outcome for the journal, which you flush. After an error the run cannot go on. */
struct br_error *br__collector_add(struct br_collector *collector, struct br_item *item);

/** Blocks. Writes every output that it can, and returns the first failure. */
struct br_error *br__collector_save(struct br_collector *collector, struct br_worker *worker,
                                    bool *reported);

void br__collector_release(struct br_collector *collector);

#endif
