#include "schema/names.h"

/* Mostly empty slots keep a lookup to one probe. */
enum { FIRST_SLOTS = 8, SLOTS_PER_NAME = 4 };

static bool grow(struct br_names *names, struct br_arena *arena) {
    size_t count = names->slots ? ((size_t)names->mask + 1) * 2 : FIRST_SLOTS;
    size_t size = count * sizeof *names->slots;
    struct br_name **slots = count <= UINT32_MAX ? br__arena_alloc(arena, size) : NULL;
    if (!slots)
        return false;
    names->slots = memset(slots, 0, size);
    names->mask = (uint32_t)(count - 1);
    for (struct br_name *name = names->first; name; name = name->next)
        *br__names_slot(names, name->text, name->length) = name;
    return true;
}

struct br_name *br__names_add(struct br_names *names, struct br_arena *arena, const char *text,
                              size_t length) {
    if (names->count >= (names->mask + 1) / SLOTS_PER_NAME && !grow(names, arena))
        return NULL;
    struct br_name **slot = br__names_slot(names, text, length);
    if (*slot)
        return *slot;
    struct br_name *name = br__arena_alloc(arena, sizeof *name);
    if (!name)
        return NULL;
    *name = (struct br_name){.ends = br__name_ends(text, length),
                             .length = (uint32_t)length,
                             .index = names->count++,
                             .text = text};
    *(names->last ? &names->last->next : &names->first) = name;
    return *slot = names->last = name;
}
