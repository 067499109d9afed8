/*
 * Finds the earlier send that an item of a source stands for. Each pass over a source may claim a
 * send once, which is how repeats are counted.
 */
#ifndef BR_JOURNAL_POST_SEARCH_H
#define BR_JOURNAL_POST_SEARCH_H

#include "journal/journal.h"

/** Set `journal`, and zero the rest. */
struct br_search {
    struct br_journal *journal;
    uint32_t delivery; /**< The source's own. */
    bool is_out_of_memory;

    size_t searchable; /* later entries were made for the source at hand */
    uint32_t pass, expected;
    struct br_hash_table cursors; /* so that many equal items take no more than linear time */
};

enum br_wanted {
    BR_OWN_SENT,
    BR_OWN_REFUSED,
    BR_OTHER_SENT,   /**< Of any other delivery, or under way there. */
    BR_OTHER_GOOD,   /**< Of those, one that was good. */
    BR_RESPELLED,    /**< Sent and not equal, but for how numbers and truth values are spelled. */
    BR_DOUBTFUL,     /**< And of this shard. */
    BR_WATCHED_SENT, /**< Of a delivery that is watched. */
};

/** Starts a pass, in which no send is claimed yet. */
void br__search_begin(struct br_search *search, uint32_t delivery);

/** Lets the pass find the entries that have been added since it began. */
void br__search_widen(struct br_search *search);

/**
 * An unclaimed send with equal text or values, or 0. It is not claimed for you. Unless `since` is
 * 0, only what went after that send counts.
 */
uint32_t br__search_find(struct br_search *search, const struct br_identity *identity,
                         enum br_wanted wanted, uint32_t since);

/** The send that comes next in the source's own delivery, if it was good and has this text. */
const struct br_send *br__search_peek(const struct br_search *search, uint64_t text);

/** The last send with this key that a server may have, or 0. *newest also counts refused ones. */
uint32_t br__search_key(struct br_search *search, uint64_t key, uint32_t *newest);

void br__search_claim(struct br_search *search, uint32_t number);

void br__search_release(struct br_search *search);

#endif
