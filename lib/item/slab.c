#include "item/slab.h"

#include <stdlib.h>

#include "base/shared.h"

#define SLAB_SIZE (32 * BR_KIB)

/* Its maker holds this many references and hands them out, so that only freeing an item is atomic.
 */
#define MAKERS_REFS (SIZE_MAX / 2)

struct br_slab {
    struct br_shared shared;
    char bytes[];
};

static void release(struct br_slab *slab, size_t refs) {
    if (slab && br__shared_unref(&slab->shared, refs))
        free(slab);
}

void *br__slab_alloc(struct br_slabs *slabs, size_t size, struct br_slab **owner) {
    if (!slabs) {
        *owner = NULL;
        return malloc(size);
    }
    size = (size + 7) & ~(size_t)7;
    if (size > slabs->size - slabs->used) {
        size_t room = BR_MAX(size, SLAB_SIZE);
        struct br_slab *slab = malloc(sizeof *slab + room);
        if (!slab)
            return NULL;
        *slab = (struct br_slab){.shared.refs = MAKERS_REFS};
        br__slabs_release(slabs);
        *slabs = (struct br_slabs){.current = slab, .size = room};
    }
    *owner = slabs->current;
    slabs->handed_out++;
    slabs->used += size;
    return slabs->current->bytes + slabs->used - size;
}

void br__slab_free(void *memory, struct br_slab *owner) {
    if (owner)
        release(owner, 1);
    else
        free(memory);
}

void br__slabs_release(struct br_slabs *slabs) {
    release(slabs->current, MAKERS_REFS - slabs->handed_out);
}
