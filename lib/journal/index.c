#include "journal/index.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "journal/identity.h"

enum { NEARBY = 8, FETCHED_AHEAD = 16 };

#define HUGE_PAGE (2 * BR_MIB)

static bool has_key(const struct br_journal_index *index, size_t number, struct br_key key) {
    return br__key_equal(br__index_at(index, number)->key, key);
}

/* The bits of a slot that no number needs hold part of the key, so few entries are looked at. */
static uint32_t tag_of(const struct br_journal_index *index, struct br_key key) {
    return (uint32_t)(key.low & ~(index->slots - 1));
}

static size_t number_in(const struct br_journal_index *index, uint32_t slot) {
    return slot & (index->slots - 1);
}

static uint32_t *slot_for(const struct br_journal_index *index, struct br_key key) {
    for (uint64_t i = key.high;; i++) {
        uint32_t *slot = &index->table[i & (index->slots - 1)];
        if (!*slot || ((*slot ^ tag_of(index, key)) < index->slots &&
                       has_key(index, number_in(index, *slot), key)))
            return slot;
    }
}

/* With small pages, each look into a large table would also miss the TLB. */
static uint32_t *new_table(size_t slots) {
    size_t size = slots * sizeof(uint32_t);
    if (size < HUGE_PAGE)
        return calloc(slots, sizeof(uint32_t));
    uint32_t *table = aligned_alloc(HUGE_PAGE, size);
    if (!table)
        return NULL;
    madvise(table, size, MADV_HUGEPAGE);
    return memset(table, 0, size);
}

static bool grow(struct br_journal_index *index) {
    size_t slots = BR_MAX(index->slots * 2, 1024);
    uint32_t *table = slots <= UINT32_MAX ? new_table(slots) : NULL;
    if (!table)
        return false;
    free(index->table);
    index->table = table;
    index->slots = slots;
    for (size_t number = 1; number <= index->count; number++) {
        size_t ahead = BR_MIN(number + FETCHED_AHEAD, index->count);
        br__index_prefetch(index, br__index_at(index, ahead)->key);
        struct br_key key = br__index_at(index, number)->key;
        *slot_for(index, key) = tag_of(index, key) | (uint32_t)number;
    }
    return true;
}

struct br_journal_entry *br__index_find(const struct br_journal_index *index, struct br_key key) {
    uint32_t slot = index->count ? *slot_for(index, key) : 0;
    return slot ? br__index_at(index, number_in(index, slot)) : NULL;
}

struct br_journal_entry *br__index_entry(struct br_journal_index *index, struct br_key key) {
    /* Items come again in nearly the same order, and the table costs two cache misses. */
    size_t end = BR_MIN(index->latest + NEARBY, index->count);
    for (size_t i = index->latest - BR_MIN(index->latest, NEARBY) + 1; i <= end; i++)
        if (has_key(index, i, key))
            return br__index_at(index, index->latest = i);
    if (index->count >= index->slots / 2 && !grow(index))
        return NULL;
    uint32_t *slot = slot_for(index, key);
    if (!*slot) {
        const struct br_journal_entry entry = {.key = key, .move = BR_NOT_MOVED};
        br__buf_add(&index->entries, &entry, sizeof entry);
        if (index->entries.failed)
            return NULL;
        *slot = tag_of(index, key) | (uint32_t)++index->count;
    }
    return br__index_at(index, index->latest = number_in(index, *slot));
}

struct br_journal_entry *br__index_see(struct br_journal_index *index, struct br_key key) {
    struct br_journal_entry *entry = br__index_entry(index, key);
    if (entry && entry->times_seen++)
        entry = br__index_entry(index, br__key_of_repeat(key, entry->times_seen));
    if (entry)
        entry->is_met = true;
    return entry;
}

void br__index_release(struct br_journal_index *index) {
    br__buf_release(&index->entries);
    free(index->table);
    *index = (struct br_journal_index){0};
}
