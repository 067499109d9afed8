#include "item/slab.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/common.h"

#define SLAB_SIZE (32 * BR_KIB)

struct br_slab {
    atomic_size_t refs;
    size_t used, size;
    char bytes[];
};

void *br__slab_alloc(struct br_slab **current, size_t size, struct br_slab **owner) {
    size = (size + 7) & ~(size_t)7;
    struct br_slab *slab = *current;
    if (!slab || size > slab->size - slab->used) {
        size_t room = BR_MAX(size, SLAB_SIZE);
        if (!(slab = malloc(sizeof *slab + room)))
            return NULL;
        *slab = (struct br_slab){.refs = 1, .size = room};
        br__slab_release(*current);
        *current = slab;
    }
    atomic_fetch_add_explicit(&slab->refs, 1, memory_order_relaxed);
    *owner = slab;
    slab->used += size;
    return slab->bytes + slab->used - size;
}

void br__slab_release(struct br_slab *slab) {
    if (slab && atomic_fetch_sub(&slab->refs, 1) == 1)
        free(slab);
}
