#include "step/group.h"

#include <stdlib.h>

#define ITEM_SIZE sizeof(struct br_item *)

enum { LONGEST_WAIT_MS = 1000, LOOKING_PERIOD_MS = 5 };

struct br_group *br__group_new(struct br_item *const *items, size_t count) {
    struct br_group *group = malloc(sizeof *group + count * ITEM_SIZE);
    if (!group)
        return NULL;
    group->count = count;
    memcpy(group->items, items, count * ITEM_SIZE);
    return group;
}

void br__group_pass(struct br_group *group, struct br_step_host *host) {
    for (size_t i = 0; group && i < group->count; i++)
        host->pass(host, group->items[i]);
    free(group);
}

void br__group_drop(struct br_group *group, struct br_step_host *host) {
    for (size_t i = 0; group && i < group->count; i++)
        host->drop(host, group->items[i]);
    free(group);
}

void br__group_free(struct br_group *group) {
    for (size_t i = 0; group && i < group->count; i++)
        br__item_free(group->items[i]);
    free(group);
}

bool br__item_queue_add(struct br_item_queue *queue, struct br_item *const *items, size_t count) {
    queue->items.failed = false;
    br__buf_add(&queue->items, items, count * ITEM_SIZE);
    return !queue->items.failed;
}

struct br_group *br__item_queue_take(struct br_item_queue *queue, size_t most) {
    struct br_buf *items = &queue->items;
    size_t count = BR_MIN(most, br__item_queue_length(queue));
    struct br_group *group = br__group_new((void *)items->data, count);
    if (group) {
        items->length -= count * ITEM_SIZE;
        memmove(items->data, items->data + count * ITEM_SIZE, items->length);
    }
    return group;
}

/* Dropping an item may stop the run, which may come back to this queue, so it is emptied first. */
void br__item_queue_drop(struct br_item_queue *queue, struct br_step_host *host) {
    struct br_item_queue taken = *queue;
    *queue = (struct br_item_queue){0};
    struct br_item **items = (void *)taken.items.data;
    for (size_t i = 0; i < br__item_queue_length(&taken); i++)
        host->drop(host, items[i]);
    br__buf_release(&taken.items);
}

static void stop_waiting(struct br_grouper *grouper) {
    br_timer_free(grouper->timer);
    grouper->timer = NULL;
    grouper->bytes = 0;
}

static void drop_waiting(struct br_grouper *grouper) {
    stop_waiting(grouper);
    br__item_queue_drop(&grouper->waiting, grouper->host);
}

static void hand_over(struct br_grouper *grouper) {
    struct br_group *group = br__item_queue_take(&grouper->waiting, SIZE_MAX);
    stop_waiting(grouper);
    if (group) {
        grouper->on_group(grouper, group);
        return;
    }
    grouper->host->fail(grouper->host, br_error_no_memory());
    drop_waiting(grouper);
}

static uint64_t now_ms(const struct br_grouper *grouper) {
    return uv_now(br_runtime_loop(grouper->host->runtime));
}

static bool is_worth_waiting(const struct br_grouper *grouper) {
    const struct br_step_host *host = grouper->host;
    size_t coming = 0;
    for (unsigned i = 0; i < grouper->step; i++)
        coming += host->items_in_step[i];
    size_t at_work = host->items_in_step[grouper->step] - br__item_queue_length(&grouper->waiting);
    if (!coming && br_pool_drained(host->pool))
        return false;
    /* The groups at work will make room in a full window. */
    if (!coming && !at_work && br_pool_is_full(host->pool))
        return false;
    bool is_overdue = now_ms(grouper) - grouper->since_ms >= LONGEST_WAIT_MS;
    return !is_overdue || at_work >= grouper->limit * grouper->most_items;
}

/* On a timer, since nothing tells a step that an item has failed in an earlier one. */
static void look_for_more(void *user) {
    if (!is_worth_waiting(user))
        hand_over(user);
}

static void add_one(struct br_grouper *grouper, struct br_item *item) {
    struct br_step_host *host = grouper->host;
    size_t bytes = grouper->measure(grouper, item);
    if (br__item_queue_length(&grouper->waiting) && grouper->bytes + bytes > grouper->most_bytes)
        hand_over(grouper);
    if (!br__host_may_begin(host)) {
        host->drop(host, item);
        return;
    }
    if (!br__item_queue_add(&grouper->waiting, &item, 1)) {
        host->fail(host, br_error_no_memory());
        host->drop(host, item);
        return;
    }
    grouper->step = item->steps_passed - 1;
    grouper->bytes += bytes;
    if (br__item_queue_length(&grouper->waiting) >= grouper->most_items)
        hand_over(grouper);
}

void br__grouper_add(struct br_grouper *grouper, struct br_item **items, size_t count) {
    for (size_t i = 0; i < count; i++)
        add_one(grouper, items[i]);
    if (grouper->timer || !br__item_queue_length(&grouper->waiting))
        return;
    /* Each part group has a timer of its own, so that it is traced in the context of a member. */
    grouper->timer = br_timer_new(grouper->host->runtime, look_for_more, grouper);
    grouper->since_ms = now_ms(grouper);
    if (grouper->timer)
        br_timer_start(grouper->timer, 0, LOOKING_PERIOD_MS);
    else
        hand_over(grouper);
}

static void on_stopping(const struct br_error *reason, void *user) {
    (void)reason;
    drop_waiting(user);
}

void br__grouper_open(struct br_grouper *grouper) {
    br_signal_listen(br_pool_stopping(grouper->host->pool), &grouper->stopping, on_stopping,
                     grouper);
}

void br__grouper_release(struct br_grouper *grouper) {
    br_listener_stop(&grouper->stopping);
    drop_waiting(grouper);
}
