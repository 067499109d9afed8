/* What is known of each item by its identity: from the journal, and from this run's sources. */
#ifndef BR_JOURNAL_INDEX_H
#define BR_JOURNAL_INDEX_H

#include "item/item.h"

/** The letters are those of the journal's lines. */
enum br_verdict {
    BR_NO_VERDICT = 0,
    BR_GOOD = 'G',
    BR_FAILED = 'F',
    BR_IN_DOUBT = 'U', /**< Failed, but the server may have it. */
    BR_SENDING = 'S',  /**< The same, because the run died before it knew. Has no outcome. */
};

static inline bool br__verdict_is_doubtful(enum br_verdict verdict) {
    return verdict == BR_IN_DOUBT || verdict == BR_SENDING;
}

enum br_move_state { BR_NOT_MOVED = '-', BR_MOVING = 'm', BR_MOVED = 'd' };

struct br_journal_entry {
    struct br_key key;
    uint64_t version;
    uint64_t offset : 40, length : 24; /**< Of the report outcome in its latest line. */
    uint32_t times_seen;               /**< How often this run has met it. */
    char verdict, move;
    bool reserved; /**< And has had no outcome since. */
};

/** Zero it to start. It takes 48 to 56 bytes an item. */
struct br_journal_index {
    struct br_buf entries;
    uint32_t *table; /* open addressing; an place into `entries`, plus one, below a tag */
    size_t count, slots;
    size_t latest; /* the entry that was last asked for */
};

static inline struct br_journal_entry *br__index_at(const struct br_journal_index *index,
                                                    size_t place) {
    return (struct br_journal_entry *)(void *)index->entries.data + place;
}

/** Adds an empty entry if there is none. Valid until the next call; NULL when out of memory. */
struct br_journal_entry *br__index_entry(struct br_journal_index *index, struct br_key key);

/** Counts a sighting. Each repeat of a key gets an entry, and so a key, of its own. */
struct br_journal_entry *br__index_see(struct br_journal_index *index, struct br_key key);

void br__index_release(struct br_journal_index *index);

#endif
