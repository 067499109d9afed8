/* The item that ends a source of records waits here until all of those have left the run. */
#ifndef BR_JOB_SOURCE_ENDS_H
#define BR_JOB_SOURCE_ENDS_H

#include "step/step.h"

/** Zero it to start. */
struct br_source_ends {
    struct br_step_host *host;
    struct br_link waiting; /* of tallies */
    struct br_listener stopping;
};

void br__source_ends_open(struct br_source_ends *ends, struct br_step_host *host);

/** Takes `end`. It is passed on if its file may be moved, and is otherwise dropped. */
void br__source_ends_add(struct br_source_ends *ends, struct br_item *end);

/** For each item that is about to leave. Unless it `has_settled`, it never began. */
void br__source_ends_count(struct br_source_ends *ends, const struct br_item *item,
                           bool has_settled);

/** For an end that has been through the steps. Notes in the journal what became of its file. */
void br__source_ends_finish(struct br_source_ends *ends, const struct br_item *end);

void br__source_ends_release(struct br_source_ends *ends);

#endif
