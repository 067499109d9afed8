/* A hash table of names that remembers their order. It lives in an arena and borrows the text. */
#ifndef BR_SCHEMA_NAMES_H
#define BR_SCHEMA_NAMES_H

#include <string.h>

#include "base/arena.h"

/** A name's first and last bytes. With its length, they are all of a short name. */
struct br_name_ends {
    uint64_t head, tail;
};

struct br_name {
    struct br_name_ends ends;
    uint32_t length, index;
    void *value;   /**< Yours; NULL at first. */
    uint64_t bits; /**< Yours; 0 at first. */
    const char *text;
    struct br_name *next;
};

/** Zero it to start. */
struct br_names {
    struct br_name **slots;
    uint32_t mask, count;
    struct br_name *first, *last;
};

/** The entry for a name, which is added if it is new. NULL when out of memory. */
struct br_name *br__names_add(struct br_names *names, struct br_arena *arena, const char *text,
                              size_t length);

BR_ALWAYS_INLINE struct br_name_ends br__name_ends(const char *text, size_t length) {
    struct br_name_ends ends = {0};
    if (length >= 8) {
        memcpy(&ends.head, text, 8);
        memcpy(&ends.tail, text + length - 8, 8);
    } else if (length >= 4) {
        uint32_t head, tail;
        memcpy(&head, text, 4);
        memcpy(&tail, text + length - 4, 4);
        ends = (struct br_name_ends){head, tail};
    } else if (length) {
        ends.head = (unsigned char)text[0] | (uint64_t)(unsigned char)text[length / 2] << 8;
        ends.tail = (unsigned char)text[length - 1];
    }
    return ends;
}

BR_ALWAYS_INLINE uint64_t br__name_ends_hash(struct br_name_ends ends) {
    return ends.head * 0x9e3779b97f4a7c15 + ends.tail * 0xc2b2ae3d27d4eb4f;
}

BR_ALWAYS_INLINE bool br__name_is(const struct br_name *name, struct br_name_ends ends,
                                  const char *text, size_t length) {
    return name->ends.head == ends.head && name->ends.tail == ends.tail && name->length == length &&
           (BR_LIKELY(length <= sizeof ends) || memcmp(name->text, text, length) == 0);
}

/** NULL if there is no such name. */
struct br_name *br__names_find(const struct br_names *names, const char *text, size_t length);

/** The same, and faster if it is `likely`, which may be NULL. */
BR_ALWAYS_INLINE const struct br_name *br__names_expect(const struct br_names *names,
                                                        const struct br_name *likely,
                                                        const char *text, size_t length) {
    if (BR_LIKELY(likely && br__name_is(likely, br__name_ends(text, length), text, length)))
        return likely;
    return br__names_find(names, text, length);
}

/** For a table whose names are hashes, which it keeps itself. */
struct br_name *br__names_add_hash(struct br_names *names, struct br_arena *arena, uint64_t hash);

static inline struct br_name *br__names_find_hash(const struct br_names *names, uint64_t hash) {
    return br__names_find(names, (const char *)&hash, sizeof hash);
}

#endif
