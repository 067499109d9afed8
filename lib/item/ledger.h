/* What is known of each item by its identity: from the journal, and from this run's sources. */
#ifndef BR_ITEM_LEDGER_H
#define BR_ITEM_LEDGER_H

#include "item/item.h"

/** The letters are those of the journal's lines. */
enum br_verdict {
    BR_NO_VERDICT = 0,
    BR_GOOD = 'G',
    BR_FAILED = 'F',
    BR_IN_DOUBT = 'U', /**< Failed, but the server may have it. */
    BR_SENDING = 'S',  /**< The same, because the run died before it knew. Has no entry. */
};

enum br_move_state { BR_NOT_MOVED = '-', BR_MOVING = 'm', BR_MOVED = 'd' };

struct br_account {
    struct br_key key;
    uint64_t version;
    uint64_t offset : 40, length : 24; /**< Of the report entry in its latest line. */
    uint32_t meetings;                 /**< How often this run has met it. */
    char verdict, move;
    bool reserved; /**< And has had no outcome since. */
};

/** Zero it to start. It takes 48 to 56 bytes an item. */
struct br_ledger {
    struct br_buf accounts;
    uint32_t *table; /* open addressing; an index into `accounts`, plus one, below a tag */
    size_t count, slots;
    size_t latest; /* the account that was last asked for */
};

static inline struct br_account *br__ledger_at(const struct br_ledger *ledger, size_t index) {
    return (struct br_account *)(void *)ledger->accounts.data + index;
}

/** Adds an empty account if there is none. Valid until the next call; NULL when out of memory. */
struct br_account *br__ledger_account(struct br_ledger *ledger, struct br_key key);

/** Counts a meeting. Each repeat of a key gets an account, and so a key, of its own. */
struct br_account *br__ledger_meet(struct br_ledger *ledger, struct br_key key);

void br__ledger_release(struct br_ledger *ledger);

#endif
