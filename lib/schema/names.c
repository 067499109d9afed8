#include "schema/names.h"

#include <xxhash.h>

/* Mostly empty slots keep a lookup to one probe. */
enum { FIRST_SLOTS = 8, SLOTS_PER_NAME = 4 };

/* The slot that holds a name, or the empty one where it belongs. There must be slots. */
BR_ALWAYS_INLINE struct br_name **slot_of(const struct br_names *names, const char *text,
                                          size_t length) {
    struct br_name_ends ends = br__name_ends(text, length);
    uint64_t hash = length <= sizeof ends ? br__name_ends_hash(ends) : XXH3_64bits(text, length);
    for (uint32_t at = (uint32_t)__builtin_bswap64(hash);; at++) {
        struct br_name **slot = &names->slots[at & names->mask];
        if (!*slot || br__name_is(*slot, ends, text, length))
            return slot;
    }
}

struct br_name *br__names_find(const struct br_names *names, const char *text, size_t length) {
    return names->slots ? *slot_of(names, text, length) : NULL;
}

static bool grow(struct br_names *names, struct br_arena *arena) {
    size_t count = names->slots ? ((size_t)names->mask + 1) * 2 : FIRST_SLOTS;
    size_t size = count * sizeof *names->slots;
    struct br_name **slots = count <= UINT32_MAX ? br__arena_alloc(arena, size) : NULL;
    if (!slots)
        return false;
    names->slots = memset(slots, 0, size);
    names->mask = (uint32_t)(count - 1);
    for (struct br_name *name = names->first; name; name = name->next)
        *slot_of(names, name->text, name->length) = name;
    return true;
}

struct br_name *br__names_add(struct br_names *names, struct br_arena *arena, const char *text,
                              size_t length) {
    if (names->count >= (names->mask + 1) / SLOTS_PER_NAME && !grow(names, arena))
        return NULL;
    struct br_name **slot = slot_of(names, text, length);
    if (*slot)
        return *slot;
    struct br_name *name = br__arena_alloc(arena, sizeof *name);
    if (!name)
        return NULL;
    *name = (struct br_name){.ends = br__name_ends(text, length),
                             .length = (uint32_t)length,
                             .index = names->count++,
                             .text = text};
    if (names->last)
        names->last->next = name;
    else
        names->first = name;
    return *slot = names->last = name;
}

struct br_name *br__names_add_hash(struct br_names *names, struct br_arena *arena, uint64_t hash) {
    struct br_name *name = br__names_add(names, arena, (const char *)&hash, sizeof hash);
    if (name)
        name->text = (const char *)&name->ends.head;
    return name;
}
