/*
 * Takes the sources of a post job in turn, on the feed's thread. For each it settles whether the
 * last delivery from there continues (delivery.c), and then what becomes of each item (match.c).
 */
#ifndef BR_JOURNAL_POST_SENDER_H
#define BR_JOURNAL_POST_SENDER_H

#include "journal/decision.h"
#include "journal/post/search.h"

/** Set `search.journal`, `worker` and `wait`, and zero the rest. */
struct br_sender {
    struct br_search search;
    struct br_worker *worker;
    /** Blocks until every item that has been matched is settled. */
    struct br_error *(*wait)(struct br_sender *sender);

    struct br_delivery delivery; /**< Of the source at hand. */
    uint32_t last_delivery, still_held;
    bool has_caught_up; /* since this source began */
    struct br_key next_id;
    struct br_buf text;
    struct br_hash_table old_repeats; /* how many entries of format 1 each key has passed */
    struct br_hash_table busy_addresses, address_progress, latest;
    bool has_latest;
};

/** Gives the last delivery from `source` if there is one, which is valid until the next call. */
const struct br_delivery *br__sender_last(struct br_sender *sender,
                                          const struct br_delivery *source);

/**
 * Takes up a source, of which `source`, `root`, `name`, both stamps and the digest are set. If it
 * sets *must_look, show it every item with br__sender_look() before you begin.
 */
struct br_error *br__sender_open(struct br_sender *sender, const struct br_delivery *source,
                                 bool *must_look);

void br__sender_look(struct br_sender *sender, const struct br_identity *identity);

/** Whether the items shown so far include all that the last delivery sent. */
bool br__sender_has_seen_all(const struct br_sender *sender);

/** Continues the last delivery or starts a new one, and notes that in the journal. */
struct br_error *br__sender_begin(struct br_sender *sender);

/**
 * Decides what becomes of `item`. `old_key` is how format 1 knew it. It is left ready to be sent,
 * or failed, or else *carried is set to the entry whose outcome it is to get.
 */
struct br_error *br__sender_match(struct br_sender *sender, struct br_item *item,
                                  const struct br_identity *identity, struct br_key old_key,
                                  const struct br_journal_entry **carried);

/** For --stored. Makes the doubtful send of `item` good. `file` is set for one that went whole. */
struct br_error *br__sender_confirm(struct br_sender *sender, struct br_item *item,
                                    const struct br_identity *identity, struct br_key old_key,
                                    const struct br_delivery *file);

/** Waits for what is under way, and reads its outcomes back. */
struct br_error *br__sender_catch_up(struct br_sender *sender);

void br__sender_release(struct br_sender *sender);

#endif
