/* A reference count to embed in something that several threads keep alive. */
#ifndef BR_BASE_SHARED_H
#define BR_BASE_SHARED_H

#include <stdatomic.h>

#include "base/common.h"

/** Start with `refs` at 1. */
struct br_shared {
    atomic_size_t refs;
};

static inline void br__shared_ref(struct br_shared *shared, size_t count) {
    atomic_fetch_add_explicit(&shared->refs, count, memory_order_relaxed);
}

/** True if those were the last references, so that the caller must free it. */
static inline bool br__shared_unref(struct br_shared *shared, size_t count) {
    return atomic_fetch_sub(&shared->refs, count) == count;
}

#endif
