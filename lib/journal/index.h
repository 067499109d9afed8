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
    uint64_t offset : 40, length : 24; /**< Of the outcome in its latest line. */
    uint32_t
        times_seen; /**< In this run. For a send, the last pass over a source that claimed it. */
    char verdict, move;
    bool is_reserved : 1;  /**< And has had no outcome since. */
    bool is_met : 1;       /**< An item of this run stands for it. */
    bool is_under_way : 1; /**< This run sends it, and has not read its outcome back. */
    bool is_live : 1;      /**< For compaction. */
};

/** Whether a server may have it, if it is a send. */
static inline bool br__entry_was_sent(const struct br_journal_entry *entry) {
    return entry->verdict == BR_GOOD || br__verdict_is_doubtful((enum br_verdict)entry->verdict);
}

/** Zero it to start. It takes 48 to 56 bytes an item. */
struct br_journal_index {
    struct br_buf entries;
    uint32_t *table; /* open addressing; a place in `entries`, plus one, below a tag */
    size_t count, slots;
    size_t latest; /* the entry that was last asked for */
};

static inline struct br_journal_entry *br__index_at(const struct br_journal_index *index,
                                                    size_t place) {
    return (struct br_journal_entry *)(void *)index->entries.data + place;
}

static inline size_t br__index_place(const struct br_journal_index *index,
                                     const struct br_journal_entry *entry) {
    return (size_t)(entry - br__index_at(index, 0));
}

/** NULL if there is none. */
struct br_journal_entry *br__index_find(const struct br_journal_index *index, struct br_key key);

/** Adds an empty entry if there is none. Valid until the next call; NULL when out of memory. */
struct br_journal_entry *br__index_entry(struct br_journal_index *index, struct br_key key);

/** Counts a sighting. Each repeat of a key gets an entry, and so a key, of its own. */
struct br_journal_entry *br__index_see(struct br_journal_index *index, struct br_key key);

void br__index_release(struct br_journal_index *index);

#endif
