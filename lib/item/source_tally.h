/* What has become of the records of one file, pipe or address, for what must wait for them all. */
#ifndef BR_ITEM_SOURCE_TALLY_H
#define BR_ITEM_SOURCE_TALLY_H

#include <batchrun/link.h>
#include <batchrun/outcome.h>

#include "base/shared.h"

/** The letters are those of the journal's lines. */
enum br_delivery_state {
    BR_DELIVERY_OPEN = 'o',
    BR_DELIVERY_ALL_GOOD = 's',     /**< Every record of its source was good. */
    BR_DELIVERY_RUN_ALL_GOOD = 'g', /**< So was the rest of that run. */
    BR_DELIVERY_MOVING = 'm',       /**< Its file was about to go to --move-good. */
    BR_DELIVERY_ENDED = 'e',
};

/** What has been sent from one source to one destination. All numbers are hashes or random. */
struct br_delivery {
    uint64_t id; /**< 0 for none. */
    uint64_t destination, source;
    uint64_t root;        /**< The named source that led to it, such as a folder. */
    uint64_t manner;      /**< The method, the headers and the shape of the body. */
    uint64_t key_fields;  /**< 0 without --key. */
    uint64_t stamp;       /**< The file's size and time. */
    uint64_t exact_stamp; /**< With its inode and the time of its last change. */
    uint64_t digest;      /**< Of a file that is sent whole. */
    const char *name;     /**< As it may be shown. */
    uint32_t generation;  /**< Equal for the deliveries of shards that belong together. */
    uint32_t first_stamp; /**< For such shards, part of the exact stamp at its start; or 0. */
    unsigned shard_count;
    char shard_rule, state;
    bool overwrites; /**< By PUT or DELETE. */
};

/** The source's thread has it until it hands on the item that ends the source; then the loop. */
struct br_source_tally {
    struct br_shared shared;
    struct br_delivery delivery;
    uint64_t total;
    bool source_failed, source_must_stay; /**< It broke off. */

    /* The loop's alone. */
    uint64_t arrived, left;
    bool has_failed, must_stay;
    struct br_item *end; /**< While it waits for the records. */
    struct br_link link;
};

/** NULL when out of memory. */
struct br_source_tally *br__source_tally_new(void);

/** Any thread. Both accept NULL. */
struct br_source_tally *br__source_tally_ref(struct br_source_tally *tally);
void br__source_tally_release(struct br_source_tally *tally);

/** Whether a failure says nothing final, so that the next run should find the file where it is. */
bool br__failure_is_open(const struct br_error *error, int64_t status);

#endif
