#include "schema/equal.h"

#include <uv.h>
#include <xxhash.h>

#include "base/hash_table.h"
#include "schema/decimal.h"
#include "schema/names.h"

/* Up to these sizes, comparing pairs beats hashing, and stamps seldom collide. */
enum { FEW = 8, STAMPED_KEYS = 128 };

/* A hash set of one container's elements or keys, each kept as its distance from the container. */
struct set {
    struct br_comparer *comparer;
    const struct br_value *container;
    struct br_hash_table table;
    const struct br_value *wanted; /* by the lookup at hand */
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

static bool set_open(struct set *set, struct br_comparer *comparer,
                     const struct br_value *container) {
    /* The seed cannot be foreseen, so no file can make every entry collide. */
    if (!comparer->seed)
        comparer->seed = uv_hrtime() ^ (uintptr_t)comparer;
    *set = (struct set){.comparer = comparer, .container = container};
    bool is_open = br__hash_table_reserve(&set->table, container->length);
    comparer->is_out_of_memory |= !is_open;
    return is_open;
}

static bool is_wanted(uint64_t distance, const void *user) {
    const struct set *set = user;
    return br__values_equal(set->comparer, set->container + distance, set->wanted);
}

static struct br_hash_key key_for(struct set *set, const struct br_value *value) {
    set->wanted = value;
    return (struct br_hash_key){br__value_hash(value, set->comparer->seed), is_wanted, set};
}

/* Gives the earlier entry that equals `value`, or adds it and gives NULL. The room is reserved. */
static const struct br_value *set_add(struct set *set, const struct br_value *value) {
    uint64_t distance = (uint64_t)(value - set->container);
    uint64_t first = *br__hash_table_add(&set->table, key_for(set, value), distance);
    return first == distance ? NULL : set->container + first;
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
    if (!set_open(&keys, comparer, b))
        return false;
    BR_EACH_KEY (key, b)
        set_add(&keys, key);
    bool equal = true;
    BR_EACH_KEY (key, a) {
        const uint64_t *distance = br__hash_table_find(&keys.table, key_for(&keys, key));
        equal = distance && br__values_equal(comparer, key + 1, b + *distance + 1);
        if (!equal)
            break;
    }
    br__hash_table_release(&keys.table);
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
    struct set seen = {0};
    bool hashed = container->length > FEW, go_on = !hashed || set_open(&seen, comparer, container);
    for (const struct br_value *entry = container + 1; go_on && entry < br__value_next(container);
         entry = entry_after(container, entry)) {
        const struct br_value *first =
            hashed ? set_add(&seen, entry) : earlier_equal(comparer, container, entry);
        go_on = !first || found(first, entry, user);
    }
    br__hash_table_release(&seen.table);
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
