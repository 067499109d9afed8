/* All of a job's sources, one after another, as an async iterator of items. */
#ifndef BR_SOURCE_FEED_H
#define BR_SOURCE_FEED_H

#include <batchrun/iterator.h>

#include "run/state.h"

struct br_feed;
struct br_http;

/** Blocks briefly. `http` is borrowed, for pages. Free *out even on error. */
struct br_error *br__feed_new(struct br_runtime *runtime, const struct br_source_settings *settings,
                              struct br_run_state *run, struct br_http *http, struct br_feed **out);

/** The same for repeatable sources, whose items are only counted and must not be run. */
struct br_error *br__feed_new_for_counting(struct br_runtime *runtime,
                                           const struct br_source_settings *settings,
                                           struct br_run_state *run, struct br_feed **out);

/**
 * A source that breaks off yields one failed item, and the next source follows. Give every `next`
 * the same `most` and signal.
 */
struct br_iterator *br__feed_iterator(struct br_feed *feed);

/** Call it for each item that leaves the run, since a source may be waiting for them all. */
void br__feed_note_leaving(struct br_feed *feed);

/** Settles once its thread is done, which after an abort is soon. */
struct br_promise *br__feed_over(struct br_feed *feed);

uint64_t br__feed_skipped(const struct br_feed *feed);
bool br__feed_broke_off(const struct br_feed *feed);

/** Whether a second feed could read the same sources without taking anything from this one. */
bool br__feed_is_repeatable(const struct br_feed *feed);

/** Only once br__feed_over() has settled. Accepts NULL. */
void br__feed_free(struct br_feed *feed);

#endif
