#include "step/group.h"

#include <stdlib.h>

#define ITEM_SIZE sizeof(struct br_item *)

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
