#include "base/arena.h"

#include <stdlib.h>
#include <string.h>

#define FIRST_BLOCK (4 * BR_KIB)
#define LARGEST_BLOCK (4 * BR_MIB)

struct br_arena_block {
    struct br_arena_block *older;
    size_t size;
    char bytes[];
};

void *br__arena_alloc(struct br_arena *arena, size_t size) {
    if (size > SIZE_MAX / 2)
        return NULL;
    size = (size + 7) & ~(size_t)7;
    struct br_arena_block *block = arena->blocks;
    if (!block || size > block->size - arena->used) {
        size_t usual = block ? BR_MIN(block->size * 2, LARGEST_BLOCK) : FIRST_BLOCK;
        size_t block_size = BR_MAX(size, usual);
        block = malloc(sizeof *block + block_size);
        if (!block)
            return NULL;
        *block = (struct br_arena_block){.older = arena->blocks, .size = block_size};
        *arena = (struct br_arena){.blocks = block};
    }
    arena->used += size;
    return block->bytes + arena->used - size;
}

char *br__arena_copy(struct br_arena *arena, const char *text, size_t length) {
    char *copy = br__arena_alloc(arena, length + 1);
    if (!copy)
        return NULL;
    if (length)
        memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

static void free_blocks(struct br_arena_block *block) {
    while (block) {
        struct br_arena_block *older = block->older;
        free(block);
        block = older;
    }
}

void br__arena_clear(struct br_arena *arena) {
    arena->used = 0;
    if (arena->blocks) {
        free_blocks(arena->blocks->older);
        arena->blocks->older = NULL;
    }
}

void br__arena_release(struct br_arena *arena) {
    free_blocks(arena->blocks);
    *arena = (struct br_arena){0};
}
