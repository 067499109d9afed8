/*
 * The source interface. A source is one function that runs on the feed's thread and adds items to
 * the intake. Adding blocks while the run has enough to do.
 */
#ifndef BR_SOURCE_SOURCE_H
#define BR_SOURCE_SOURCE_H

#include <batchrun/iterator.h>

#include "async/bridge.h"
#include "format/key_set.h"
#include "item/filenames.h"
#include "item/item.h"
#include "journal/carry_over.h"
#include "journal/place.h"
#include "journal/post/sender.h"
#include "run/state.h"

struct br_digest_task;

/** Where every source's items meet: they get their index here, their identity and their shard. */
struct br_intake {
    const struct br_source_settings *settings;
    struct br_run_state *run;
    struct br_worker *worker;
    struct br_bridge *bridge;
    struct br_runtime *runtime; /**< These three are for what a source has done on the loop. */
    struct br_signal *signal;
    struct br_http *http;
    uint64_t next_index;
    _Atomic uint64_t skipped;
    atomic_bool broke_off;
    bool only_counts; /**< The items will not be run, so the journal must not hear of them. */
    bool *met; /**< For each file of the checksum list, whether a source has come across it. */
    bool is_confirming;    /**< The source at hand is that of --stored. */
    const char *root_name; /**< The named source at hand. */
    uint64_t root;         /**< What it is known by; 0 until that is needed. */
    struct br_places places;
    struct br_key_set used_keys;

    /* For posts. */
    struct br_sender sender;
    struct br_buf slow_files; /**< Those that wait for their digests. */
    struct br_digest_task *idle_digest_task;

    /* Private. */
    struct br_batch *batch;     /* being filled */
    struct br_batch *looked_up; /* full, and being looked up in the journal meanwhile */
    struct br_batch *sent;      /* the loop's until its call is over */
    struct br_known_items filling, looking_up; /* for the first two */
    size_t most, weight;
    br_bridge_fn *hand_over; /* settles when the next batch is wanted */

    struct br_slabs slab;
    struct br_locator locator;
};

/** An error means that the source broke off, or that the run is stopping. */
typedef struct br_error *br_source_fn(struct br_intake *intake, const struct br_named *named);

/** For making files and records. */
struct br_slabs *br__intake_slab(struct br_intake *intake);

/** Takes `item` as it is. */
struct br_error *br__intake_put(struct br_intake *intake, struct br_item *item);

/** The same for one that may have an outcome in `entry`, unless that is NULL. */
struct br_error *br__intake_put_known(struct br_intake *intake, struct br_item *item,
                                      const struct br_journal_entry *entry);

/** The same for one that is looked up by its key, if there is a journal. */
struct br_error *br__intake_put_by_key(struct br_intake *intake, struct br_item *item);

/** Whether what has this hash is for this shard. */
bool br__intake_owns(const struct br_intake *intake, uint64_t hash);

/** Hands on what has been added, and waits until more is wanted. Call it before any long wait. */
struct br_error *br__intake_flush(struct br_intake *intake);

/** After the last source, even after `err`, which it takes. On success it sets *last. */
struct br_error *br__intake_end(struct br_intake *intake, struct br_error *err,
                                struct br_batch **last);

/** Gives `item` its index. If `shard_key` is another shard's, it frees the item and gives false. */
bool br__intake_admit(struct br_intake *intake, struct br_item *item, struct br_key shard_key);

/** Admits and puts an item that is known by `text`. NULL gives the error for no memory. */
struct br_error *br__intake_add_named(struct br_intake *intake, struct br_item *item,
                                      const char *text);

/** Whether items need their `key`, for the journal or for the shard. */
bool br__intake_needs_keys(const struct br_intake *intake);

/**
 * Takes `cause`, and adds the failed item that stands for a source which broke off. NULL passes
 * through, and so does the reason why the run is stopping.
 */
struct br_error *br__intake_add_break(struct br_intake *intake, const char *name,
                                      struct br_error *cause);

void br__intake_release(struct br_intake *intake);

#endif
