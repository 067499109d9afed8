/*
 * Memory for items that one thread makes and another soon frees. With malloc() the two would meet
 * at its lock for every item. One item keeps its whole slab, so none that may wait long is made
 * here.
 */
#ifndef BR_ITEM_SLAB_H
#define BR_ITEM_SLAB_H

#include <stddef.h>

struct br_slab;

/** What one thread makes items from. Zero it to start. */
struct br_slabs {
    struct br_slab *current;
    size_t size, used, handed_out;
};

/** Without `slabs` it is malloc(). Keep *owner for br__slab_free(). NULL when out of memory. */
void *br__slab_alloc(struct br_slabs *slabs, size_t size, struct br_slab **owner);

/** The items stay valid. */
void br__slabs_release(struct br_slabs *slabs);

/** Any thread. */
void br__slab_free(void *memory, struct br_slab *owner);

#endif
