#include "schema/equal.h"

#include <uv.h>
#include <xxhash.h>

#include "schema/decimal.h"
#include "schema/names.h"

/* Up to these sizes, comparing pairs beats hashing, and stamps seldom collide. */
enum { FEW = 8, STAMPED_KEYS = 128 };

/*
 * A hash set of one container's elements or keys. Sets nest on a stack, which may move. They do not
 * use br_hash_table, since allocating one for each short array slows `uniqueItems` by a third.
 */
struct set {
    const struct br_value *container;
    size_t start, mask;
};

struct slot {
    uint32_t hash, distance; /* from the container; 0 marks an empty slot */
};

uint64_t br__value_hash(const struct br_value *value, uint64_t seed) {
    if (value->type == BR_STRING)
        return XXH3_64bits_withSeed(value->text, value->length, seed);
    if (value->type == BR_NUMBER)
        return br__decimal_hash(value, seed);
    uint64_t state[] = {value->type, value->type == BR_BOOLEAN && value->flags & BR_TRUE};
    if (value->type == BR_ARRAY)
        BR_EACH_ELEMENT (element, value)
            state[1] = br__value_hash(element, seed + state[1]);
    else if (value->type == BR_OBJECT)
        BR_EACH_KEY (key, value)
            state[1] += br__value_hash(key + 1, br__value_hash(key, seed));
    return XXH3_64bits_withSeed(state, sizeof state, seed);
}

static bool set_open(struct br_comparer *comparer, const struct br_value *container,
                     struct set *set) {
    /* A seed that input cannot foresee, so that no file can make every entry collide. */
    if (!comparer->seed)
        comparer->seed = uv_hrtime() ^ (uintptr_t)comparer;
    size_t slots = FEW;
    while (slots < 2 * (size_t)container->length)
        slots *= 2;
    struct br_buf *tables = &comparer->tables;
    if (!br__buf_reserve(tables, slots * sizeof(struct slot)))
        return false;
    *set = (struct set){.container = container, .start = tables->length, .mask = slots - 1};
    memset(tables->data + set->start, 0, slots * sizeof(struct slot));
    tables->length += slots * sizeof(struct slot);
    return true;
}

/* The entry that equals `value`. If there is none and `add` is set, `value` becomes one. */
static const struct br_value *set_find(struct br_comparer *comparer, const struct set *set,
                                       const struct br_value *value, bool add) {
    uint64_t hash = br__value_hash(value, comparer->seed);
    for (size_t at = hash >> 32;; at++) {
        struct slot *slot =
            (struct slot *)(void *)(comparer->tables.data + set->start) + (at & set->mask);
        if (!slot->distance) {
            if (add)
                *slot = (struct slot){(uint32_t)hash, (uint32_t)(value - set->container)};
            return NULL;
        }
        const struct br_value *entry = set->container + slot->distance;
        if (slot->hash == (uint32_t)hash && br__values_equal(comparer, entry, value))
            return entry;
    }
}

const struct br_value *br__member_with_key(const struct br_value *object,
                                           const struct br_value *key) {
    BR_EACH_KEY (other, object)
        if (br__strings_equal(other, key))
            return other + 1;
    return NULL;
}

static bool large_objects_equal(struct br_comparer *comparer, const struct br_value *a,
                                const struct br_value *b) {
    struct set keys;
    if (!set_open(comparer, b, &keys))
        return false;
    BR_EACH_KEY (key, b)
        set_find(comparer, &keys, key, true);
    bool equal = true;
    BR_EACH_KEY (key, a) {
        const struct br_value *other = set_find(comparer, &keys, key, false);
        equal = other && br__values_equal(comparer, key + 1, other + 1);
        if (!equal)
            break;
    }
    comparer->tables.length = keys.start;
    return equal;
}

static bool objects_equal(struct br_comparer *comparer, const struct br_value *a,
                          const struct br_value *b) {
    if (a->length > 4 * FEW)
        return large_objects_equal(comparer, a, b);
    BR_EACH_KEY (key, a) {
        const struct br_value *other = br__member_with_key(b, key);
        if (!other || !br__values_equal(comparer, key + 1, other))
            return false;
    }
    return true;
}

static bool arrays_equal(struct br_comparer *comparer, const struct br_value *a,
                         const struct br_value *b) {
    const struct br_value *other = b + 1;
    BR_EACH_ELEMENT (element, a) {
        if (!br__values_equal(comparer, element, other))
            return false;
        other = br__value_next(other);
    }
    return true;
}

static bool numbers_equal(const struct br_value *a, const struct br_value *b) {
    bool one_spelling = a->flags & b->flags & BR_DIGITS_ONLY && *a->text != '-' && *b->text != '-';
    if (one_spelling || (a->flags | b->flags) & BR_NOT_FINITE)
        return br__strings_equal(a, b);
    struct br_decimal x = br__decimal_of(a), y = br__decimal_of(b);
    return br__decimal_compare(&x, &y) == 0;
}

bool br__values_equal(struct br_comparer *comparer, const struct br_value *a,
                      const struct br_value *b) {
    if (a->type != b->type || a->span != b->span)
        return false;
    switch (a->type) {
    case BR_STRING:
        return br__strings_equal(a, b);
    case BR_NUMBER:
        return numbers_equal(a, b);
    case BR_ARRAY:
        return a->length == b->length && arrays_equal(comparer, a, b);
    case BR_OBJECT:
        return a->length == b->length && objects_equal(comparer, a, b);
    default:
        return a->type == BR_NULL || !((a->flags ^ b->flags) & BR_TRUE);
    }
}

static const struct br_value *entry_after(const struct br_value *container,
                                          const struct br_value *entry) {
    return br__value_next(entry + (container->type == BR_OBJECT));
}

static const struct br_value *earlier_equal(struct br_comparer *comparer,
                                            const struct br_value *container,
                                            const struct br_value *value) {
    for (const struct br_value *entry = container + 1; entry < value;
         entry = entry_after(container, entry))
        if (br__values_equal(comparer, entry, value))
            return entry;
    return NULL;
}

bool br__repeats_in(struct br_comparer *comparer, const struct br_value *container,
                    br_repeat_fn *found, void *user) {
    struct set seen = {.start = comparer->tables.length};
    bool hashed = container->length > FEW, go_on = !hashed || set_open(comparer, container, &seen);
    for (const struct br_value *entry = container + 1; go_on && entry < br__value_next(container);
         entry = entry_after(container, entry)) {
        const struct br_value *first = hashed ? set_find(comparer, &seen, entry, true)
                                              : earlier_equal(comparer, container, entry);
        go_on = !first || found(first, entry, user);
    }
    comparer->tables.length = seen.start;
    return go_on;
}

/*
 * Each key marks a slot, picked by its first and last bytes, with a number that is new for each
 * object. Only a key whose slot is marked already can be a repeat.
 */
static bool has_repeated_key(struct br_comparer *comparer, const struct br_value *object) {
    uint16_t stamp = ++comparer->stamp;
    BR_EACH_KEY (key, object) {
        uint64_t hash = br__name_ends_hash(br__name_ends(key->text, key->length));
        uint16_t *slot = &comparer->stamps[hash >> (64 - BR_KEY_STAMP_BITS)];
        if (BR_UNLIKELY(*slot == stamp) && br__member_with_key(object, key) != key + 1)
            return true;
        *slot = stamp;
    }
    return false;
}

bool br__repeated_keys(struct br_comparer *comparer, const struct br_value *root,
                       br_repeat_fn *found, void *user) {
    for (const struct br_value *value = root, *end = br__value_next(root); value < end; value++) {
        if (value->type != BR_OBJECT)
            continue;
        bool suspect = value->length > STAMPED_KEYS || has_repeated_key(comparer, value);
        if (suspect && !br__repeats_in(comparer, value, found, user))
            return false;
    }
    return true;
}
