#include "item/ledger.h"

#include <stdlib.h>

#include "item/identity.h"

enum { NEARBY = 8, FETCHED_AHEAD = 16 };

static bool has_key(const struct br_ledger *ledger, size_t index, struct br_key key) {
    return br__key_equal(br__ledger_at(ledger, index)->key, key);
}

/* The bits of a slot that no index needs hold part of the key, which saves most looks at an
 * account. */
static uint32_t tag_of(const struct br_ledger *ledger, struct br_key key) {
    return (uint32_t)(key.low & ~(ledger->slots - 1));
}

static size_t index_in(const struct br_ledger *ledger, uint32_t slot) {
    return (slot & (ledger->slots - 1)) - 1;
}

static uint32_t *slot_for(const struct br_ledger *ledger, struct br_key key) {
    for (uint64_t i = key.high;; i++) {
        uint32_t *slot = &ledger->table[i & (ledger->slots - 1)];
        if (!*slot || ((*slot ^ tag_of(ledger, key)) < ledger->slots &&
                       has_key(ledger, index_in(ledger, *slot), key)))
            return slot;
    }
}

static bool grow(struct br_ledger *ledger) {
    size_t slots = BR_MAX(ledger->slots * 2, 1024);
    uint32_t *table = slots <= UINT32_MAX ? calloc(slots, sizeof *table) : NULL;
    if (!table)
        return false;
    free(ledger->table);
    ledger->table = table;
    ledger->slots = slots;
    for (size_t index = 0; index < ledger->count; index++) {
        size_t ahead = BR_MIN(index + FETCHED_AHEAD, ledger->count - 1);
        __builtin_prefetch(&table[br__ledger_at(ledger, ahead)->key.high & (slots - 1)], 1);
        struct br_key key = br__ledger_at(ledger, index)->key;
        *slot_for(ledger, key) = tag_of(ledger, key) | (uint32_t)(index + 1);
    }
    return true;
}

struct br_account *br__ledger_account(struct br_ledger *ledger, struct br_key key) {
    /* Items come again in nearly the same order, and the table costs two cache misses. */
    size_t end = BR_MIN(ledger->latest + NEARBY, ledger->count);
    for (size_t i = ledger->latest - BR_MIN(ledger->latest, NEARBY); i < end; i++)
        if (has_key(ledger, i, key))
            return br__ledger_at(ledger, ledger->latest = i);
    if (ledger->count >= ledger->slots / 2 && !grow(ledger))
        return NULL;
    uint32_t *slot = slot_for(ledger, key);
    if (!*slot) {
        const struct br_account account = {.key = key, .move = BR_NOT_MOVED};
        br__buf_add(&ledger->accounts, &account, sizeof account);
        if (ledger->accounts.failed)
            return NULL;
        *slot = tag_of(ledger, key) | (uint32_t)++ledger->count;
    }
    return br__ledger_at(ledger, ledger->latest = index_in(ledger, *slot));
}

struct br_account *br__ledger_meet(struct br_ledger *ledger, struct br_key key) {
    struct br_account *first = br__ledger_account(ledger, key);
    if (!first || first->meetings++ == 0)
        return first;
    struct br_account *repeat = br__ledger_account(ledger, br__key_of_repeat(key, first->meetings));
    if (repeat)
        repeat->meetings = 1;
    return repeat;
}

void br__ledger_release(struct br_ledger *ledger) {
    br__buf_release(&ledger->accounts);
    free(ledger->table);
    *ledger = (struct br_ledger){0};
}
