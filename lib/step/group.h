/* Turns several items into one unit of work, and back. */
#ifndef BR_STEP_GROUP_H
#define BR_STEP_GROUP_H

#include "step/step.h"

/** It owns its items, in input order. Free an empty one with free(). */
struct br_group {
    size_t count;
    struct br_item *items[];
};

/** Takes the items, but not the array. Out of memory, it takes nothing and gives NULL. */
struct br_group *br__group_new(struct br_item *const *items, size_t count);

/** Each frees the group, and accepts NULL. They hand its items back to the job, or free them. */
void br__group_pass(struct br_group *group, struct br_step_host *host);
void br__group_drop(struct br_group *group, struct br_step_host *host);
void br__group_free(struct br_group *group);

/** Items that wait to become a group. Zero it to start. */
struct br_item_queue {
    struct br_buf items;
};

static inline size_t br__item_queue_length(const struct br_item_queue *queue) {
    return queue->items.length / sizeof(struct br_item *);
}

/** Takes the items. Out of memory, it takes nothing and gives false. */
bool br__item_queue_add(struct br_item_queue *queue, struct br_item *const *items, size_t count);

/** The first `most` items, or all. Out of memory, they stay and it gives NULL. */
struct br_group *br__item_queue_take(struct br_item_queue *queue, size_t most);

/** Drops every item, and releases the queue's memory. */
void br__item_queue_drop(struct br_item_queue *queue, struct br_step_host *host);

/**
 * Collects the items of one step into groups, in their order. A part group waits for more only
 * while more can come, and for no more than a second unless every slot has a full one to work on.
 * When the run stops, the items that wait are dropped. Set the public members and zero the rest.
 */
struct br_grouper {
    struct br_step_host *host;
    size_t most_items, most_bytes; /**< An item that is larger than that goes alone. */
    unsigned limit;                /**< The step's. */
    size_t (*measure)(const struct br_grouper *grouper, const struct br_item *item);
    /** Takes the group, which is never empty. It may fire inside br__grouper_add(). */
    void (*on_group)(struct br_grouper *grouper, struct br_group *group);

    /* Private. */
    struct br_item_queue waiting;
    size_t bytes;
    unsigned step; /* its place in the route */
    uint64_t since_ms;
    struct br_timer *timer;
    struct br_listener stopping;
};

void br__grouper_open(struct br_grouper *grouper);

/** Takes the items, but not the array. */
void br__grouper_add(struct br_grouper *grouper, struct br_item **items, size_t count);

/** Accepts a zeroed one. */
void br__grouper_release(struct br_grouper *grouper);

#endif
