/*
 * Finds the earlier send that an item of a source stands for. Each pass over a source may claim a
 * send once, which is how repeats are counted. Numbers are places in the index, counted from 1.
 */
#ifndef BR_JOURNAL_POST_SEARCH_H
#define BR_JOURNAL_POST_SEARCH_H

#include "journal/journal.h"

/** Set `journal`, and zero the rest. */
struct br_search {
    struct br_journal *journal;
    uint32_t delivery;   /**< The source's own. */
    size_t source_start; /**< Entries above this number were made for the source at hand. */
    bool is_out_of_memory;

    uint32_t pass, expected;
    struct br_hash_table cursors; /* so that many equal items take no more than linear time */
};

enum br_wanted {
    BR_OWN_SENT,
    BR_OWN_REFUSED,
    BR_OTHER_SENT,       /**< Of any other delivery, or under way there. */
    BR_OTHER_SENT_SINCE, /**< The same, but only if that was after `since`. */
    BR_RESPELLED, /**< Sent and not equal, but for how numbers and truth values are spelled. */
    BR_DOUBTFUL,
};

/** Starts a pass, in which no send is claimed yet. */
void br__search_begin(struct br_search *search, uint32_t delivery);

/** An unclaimed send with equal text or values, or 0. It is not claimed for you. */
uint32_t br__search_find(struct br_search *search, const struct br_identity *identity,
                         enum br_wanted wanted, uint64_t since);

/** The newest entry with this key, and the newest that was sent or is under way. Either may be 0.
 */
uint32_t br__search_key(struct br_search *search, uint64_t key, uint32_t *newest);

void br__search_claim(struct br_search *search, uint32_t number);

static inline struct br_journal_entry *br__search_entry(const struct br_search *search,
                                                        size_t number) {
    return br__index_at(&search->journal->index, number - 1);
}

void br__search_release(struct br_search *search);

#endif
