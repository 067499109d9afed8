/* Many small allocations that never move and are freed together. Zero it to start. */
#ifndef BR_BASE_ARENA_H
#define BR_BASE_ARENA_H

#include "base/common.h"

struct br_arena {
    struct br_arena_block *blocks;
    size_t used; /* of the newest block */
};

/** Uninitialised and aligned to 8 bytes. NULL when out of memory. */
void *br__arena_alloc(struct br_arena *arena, size_t size);

/** A terminated copy. NULL when out of memory. */
char *br__arena_copy(struct br_arena *arena, const char *text, size_t length);

/** Forgets every allocation but keeps the newest block, so that steady use allocates nothing. */
void br__arena_clear(struct br_arena *arena);

void br__arena_release(struct br_arena *arena);

#endif
