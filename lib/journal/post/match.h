/* Finds the earlier send that decides what becomes of one item of a post job. */
#ifndef BR_JOURNAL_POST_MATCH_H
#define BR_JOURNAL_POST_MATCH_H

#include "journal/decision.h"
#include "journal/post/sender.h"

struct br_match {
    uint32_t number;  /**< Of the entry that decides; 0 for none. */
    uint32_t refused; /**< Of an entry to use again if the item is sent; 0 for none. */
    enum br_likeness likeness;
    bool is_overwritten;   /**< The server has had something else in its place since. */
    bool has_other_values; /**< Only the key is the same. */
    bool is_respelled;     /**< The entry must stay free for a record that is spelled as it was. */
    bool is_foreign;       /**< The entry is another source's, and is not told of this outcome. */
};

/** Blocks, if the answer depends on a request that is under way. */
struct br_error *br__match_find(struct br_sender *sender, const struct br_candidate *candidate,
                                struct br_match *match);

/** Makes entry `number` a send of the delivery at hand, and notes that in the journal. */
struct br_error *br__match_bind(struct br_sender *sender, uint32_t number,
                                const struct br_identity *identity, uint32_t turn);

/** Notes in the journal what send `number` is now. */
struct br_error *br__match_write(struct br_sender *sender, uint32_t number);

/** Notes that the item is sent to its address, so that all later ones for there must go too. */
struct br_error *br__match_note_overwrite(struct br_sender *sender,
                                          const struct br_identity *identity);

/** For --stored. The send that the item stands for, which is a doubtful one if possible; or 0. */
uint32_t br__match_stored(struct br_sender *sender, const struct br_candidate *candidate,
                          const struct br_delivery *file);

static inline struct br_hash_key br__address_key(const struct br_identity *identity) {
    return (struct br_hash_key){.hash = br__hash_number(0, identity->address)};
}

#endif
