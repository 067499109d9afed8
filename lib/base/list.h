/* A circular, doubly linked list whose links sit inside its members, so joining never fails. */
#ifndef BR_BASE_LIST_H
#define BR_BASE_LIST_H

#include <batchrun/link.h>

#include "base/common.h"

#define BR_LIST_EACH(link, list)                                                                   \
    for (struct br_link * (link) = (list)->next, *link##_after = (link)->next; (link) != (list);   \
         (link) = link##_after, link##_after = (link)->next)

static inline void br__list_init(struct br_link *list) {
    list->next = list->previous = list;
}

static inline bool br__list_empty(const struct br_link *list) {
    return list->next == list;
}

static inline void br__list_append(struct br_link *list, struct br_link *link) {
    link->next = list;
    link->previous = list->previous;
    list->previous->next = link;
    list->previous = link;
}

/** Does nothing to a link that is zeroed or already removed. */
static inline void br__list_remove(struct br_link *link) {
    if (!link->next)
        return;
    link->previous->next = link->next;
    link->next->previous = link->previous;
    link->next = link->previous = NULL;
}

/** Removes and returns the first link, or NULL. */
static inline struct br_link *br__list_shift(struct br_link *list) {
    struct br_link *first = list->next;
    if (first == list)
        return NULL;
    list->next = first->next;
    first->next->previous = list;
    first->next = first->previous = NULL;
    return first;
}

#endif
