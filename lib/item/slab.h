/*
 * Memory for items that one thread makes and another soon frees. With malloc() the two would meet
 * at its lock for every item. One item keeps its whole slab, so none that may wait long is made
 * here.
 */
#ifndef BR_ITEM_SLAB_H
#define BR_ITEM_SLAB_H

#include <stddef.h>

struct br_slab;

/**
 * From *current, which is replaced when it is full and may start as NULL. Release *current when you
 * are done with it, and *owner to free the memory. NULL when out of memory.
 */
void *br__slab_alloc(struct br_slab **current, size_t size, struct br_slab **owner);

/** Any thread. Accepts NULL. */
void br__slab_release(struct br_slab *slab);

#endif
