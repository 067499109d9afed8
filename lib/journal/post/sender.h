/*
 * Takes the sources of a post job in turn, on the feed's thread. For each it settles whether the
 * last delivery from there continues (delivery.c). For each item it finds the earlier send that
 * decides (match.c), and acts on the decision (sender.c).
 */
#ifndef BR_JOURNAL_POST_SENDER_H
#define BR_JOURNAL_POST_SENDER_H

#include "journal/post/search.h"

/** An item, and what it is known by. */
struct br_candidate {
    struct br_item *item;
    struct br_identity identity;
    struct br_key old_key; /**< In a journal of format 1. */
};

/** Set `journal`, `search.journal`, `worker` and `wait`, and zero the rest. */
struct br_sender {
    struct br_journal *journal;
    struct br_search search;
    struct br_worker *worker;
    /** Blocks until every item that has been matched is settled. */
    struct br_error *(*wait)(struct br_sender *sender);

    /* Of the source at hand. */
    struct br_delivery delivery; /**< Its id is 0 unless it has begun, or may continue the last. */
    uint32_t last_delivery;
    uint64_t not_seen; /* of the sends that it must still hold */
    bool has_caught_up;

    struct br_key next_id;
    struct br_buf text;
    struct br_buf unannounced;             /* the sends that other shards may not know of yet */
    struct br_hash_table old_repeats;      /* how many entries of format 1 each key has passed */
    struct br_hash_table busy_addresses;   /* that requests may be under way to */
    struct br_hash_table address_progress; /* the journal's offset of the last send carried over */
    struct br_hash_table latest;           /* see latest.h */
    bool has_latest;
};

/** Gives the last delivery from `source` if there is one, which is valid until the next call. */
const struct br_delivery *br__sender_last(struct br_sender *sender,
                                          const struct br_delivery *source);

/**
 * Takes up a source, of which `source`, `root`, `name`, both stamps and the digest are set. Unless
 * it has seen all by then, show it every item with br__sender_look() before you begin.
 */
struct br_error *br__sender_open(struct br_sender *sender, const struct br_delivery *source);

void br__sender_look(struct br_sender *sender, const struct br_identity *identity);

/** Whether the items shown so far include all that the last delivery sent. */
static inline bool br__sender_has_seen_all(const struct br_sender *sender) {
    return !sender->not_seen;
}

/** Continues the last delivery or starts a new one, and notes that in the journal. */
struct br_error *br__sender_begin(struct br_sender *sender);

/**
 * Decides what becomes of an item. It is left ready to be sent, or failed, or else *carried is set
 * to the entry whose outcome it is to get.
 */
struct br_error *br__sender_decide(struct br_sender *sender, const struct br_candidate *candidate,
                                   const struct br_journal_entry **carried);

/**
 * Blocks. Call it before items that were left ready go on. It fails those of them that another
 * shard has taken up meanwhile.
 */
void br__sender_announce(struct br_sender *sender);

/** For the item that was decided last, if it cannot go on after all. */
void br__sender_forget(struct br_sender *sender, const struct br_item *item);

/** For --stored. Makes an item's doubtful send good. `file` is set for one that went whole. */
struct br_error *br__sender_confirm(struct br_sender *sender, const struct br_candidate *candidate,
                                    const struct br_delivery *file);

/** Waits for what is under way, and reads its outcomes back. */
struct br_error *br__sender_catch_up(struct br_sender *sender);

void br__sender_release(struct br_sender *sender);

#endif
