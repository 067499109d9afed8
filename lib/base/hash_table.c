/* Open addressing with linear probing. The table grows by half when it is four fifths full. */
#include "base/hash_table.h"

#include <stdlib.h>

enum { FIRST_COUNT = 32 };

/* The slot that holds the key, or the free one where it belongs. */
static struct br_hash_entry *slot_for(const struct br_hash_table *table, struct br_hash_key key) {
    uint64_t hash = BR_MAX(key.hash, 1);
    for (size_t at = (size_t)((hash >> 32) * table->capacity >> 32);; at++) {
        if (at == table->capacity)
            at = 0;
        struct br_hash_entry *slot = &table->slots[at];
        if (!slot->hash)
            return slot;
        if (slot->hash == hash && (!key.matches || key.matches(slot->value, key.user)))
            return slot;
    }
}

static bool matches_nothing(uint64_t value, const void *user) {
    (void)value, (void)user;
    return false;
}

static size_t slots_needed(size_t count) {
    return count + count / 4 + 1;
}

bool br__hash_table_reserve(struct br_hash_table *table, size_t count) {
    if (slots_needed(count) <= table->capacity)
        return true;
    struct br_hash_table larger = {.count = table->count, .capacity = slots_needed(count)};
    if (count > INT32_MAX || !(larger.slots = calloc(larger.capacity, sizeof *larger.slots)))
        return false;
    for (size_t i = 0; i < table->capacity; i++) {
        struct br_hash_entry entry = table->slots[i];
        if (entry.hash)
            *slot_for(&larger, (struct br_hash_key){entry.hash, matches_nothing, NULL}) = entry;
    }
    free(table->slots);
    *table = larger;
    return true;
}

uint64_t *br__hash_table_find(const struct br_hash_table *table, struct br_hash_key key) {
    struct br_hash_entry *slot = table->count ? slot_for(table, key) : NULL;
    return slot && slot->hash ? &slot->value : NULL;
}

uint64_t *br__hash_table_add(struct br_hash_table *table, struct br_hash_key key, uint64_t value) {
    bool is_full = slots_needed(table->count + 1) > table->capacity;
    if (is_full && !br__hash_table_reserve(table, BR_MAX(table->count * 3 / 2, FIRST_COUNT)))
        return NULL;
    struct br_hash_entry *slot = slot_for(table, key);
    if (!slot->hash) {
        *slot = (struct br_hash_entry){BR_MAX(key.hash, 1), value};
        table->count++;
    }
    return &slot->value;
}

void br__hash_table_release(struct br_hash_table *table) {
    free(table->slots);
    *table = (struct br_hash_table){0};
}
