/* All of a job's sources, one after another, as an async iterator of items. */
#ifndef BR_SOURCE_FEED_H
#define BR_SOURCE_FEED_H

#include <batchrun/iterator.h>

#include "item/plan.h"

struct br_feed;

/** Blocks briefly. Refuses a source that is missing or is one of the run's outputs. */
struct br_error *br__feed_new(struct br_runtime *runtime, struct br_plan *plan, bool only_counts,
                              struct br_feed **out);

/** A source that breaks off yields one failed item, and the next source follows. */
struct br_iterator *br__feed_iterator(struct br_feed *feed);

uint64_t br__feed_skipped(const struct br_feed *feed);
bool br__feed_broke_off(const struct br_feed *feed);

/** Whether a second feed could read the same sources without taking anything from this one. */
bool br__feed_is_repeatable(const struct br_feed *feed);

/** Not while a `next` is pending. Accepts NULL. */
void br__feed_free(struct br_feed *feed);

#endif
