/* The source interface. Sources block, on the feed's thread, and add items to an intake. */
#ifndef BR_SOURCE_SOURCE_H
#define BR_SOURCE_SOURCE_H

#include <batchrun/iterator.h>

#include "item/filenames.h"
#include "item/item.h"
#include "item/plan.h"

/** Where every source's items meet: they get their index here, and their checksum line. */
struct br_intake {
    struct br_plan *plan;
    struct br_worker *worker;
    struct br_batch *batch;
    size_t most;
    uint64_t next_index;
    _Atomic uint64_t skipped;
    struct br_locator locator;
    struct br_filenames names;
    char *working_folder;  /* resolved, once an identity needs it */
    bool only_counts;      /**< The items will not be run, so the journal must not hear of them. */
    bool has_one_folder;   /**< And no other source. */
    struct br_buf recalls; /**< Of br_recall: the items of this batch that the journal knows. */
    bool *met; /**< For each file of the checksum list, whether a source has come across it. */
};

struct br_source {
    /**
     * Adds items until the intake is full, or it would have to wait with some already added. Sets
     * `ended` after the last. An error means that the source broke off.
     */
    struct br_error *(*fill)(struct br_source *source, struct br_intake *intake);
    void (*free)(struct br_source *source);
    const char *name;
    bool ended;
};

/** `name` is borrowed from the plan. NULL when out of memory. Opening waits for the first fill. */
typedef struct br_source *br_source_new_fn(const char *name);

br_source_new_fn br__folder_source_new, br__file_source_new, br__list_source_new,
    br__manifest_source_new, br__departed_source_new, br__report_source_new;

static inline bool br__intake_full(const struct br_intake *intake) {
    return intake->batch->count == intake->most;
}

/** Takes `item`, for which there must be room, as it is. */
static inline void br__intake_put(struct br_intake *intake, struct br_item *item) {
    intake->batch->items[intake->batch->count++] = item;
}

/**
 * Takes `item`, for which there must be room, and gives it its index; NULL gives the error for no
 * memory. It is dropped if `shard_key` is another shard's. `item->key` must be set if there is a
 * journal.
 */
struct br_error *br__intake_add(struct br_intake *intake, struct br_item *item,
                                struct br_key shard_key);

/** The same for an item that is known by `text`. */
struct br_error *br__intake_add_named(struct br_intake *intake, struct br_item *item,
                                      const char *text);

/** Adds a URL, unless it is filtered out. */
struct br_error *br__intake_add_url(struct br_intake *intake, const char *url);

struct br_found_file {
    const char *path;
    size_t relative;                     /**< Where the path below the source starts. */
    bool is_in_folder;                   /**< It was found by walking a source. */
    const struct br_listed_file *listed; /**< In the checksum list, if that is known already. */
    bool may_be_link;                    /**< To one of the run's own files. */
    struct br_error *fault; /**< Taken. Why it cannot be read, if that is known already. */
};

/** Adds a file, unless it is the run's own, filtered out or too young. */
struct br_error *br__intake_add_file(struct br_intake *intake, struct br_found_file file);

/** Whether --exclude matches a path below a source. */
bool br__intake_excludes(const struct br_intake *intake, const char *relative);

/** Where the part of a listed path starts that can safely be put below another folder. */
size_t br__intake_listed_relative(const char *path);

#endif
