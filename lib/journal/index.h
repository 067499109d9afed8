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
    union {
        uint32_t times_seen;      /**< In this run. */
        uint32_t claimed_in_pass; /**< For a send. See post/search.h. */
    };
    char verdict, move;
    bool is_reserved : 1;  /**< And has had no outcome since. */
    bool is_met : 1;       /**< An item of this run stands for it. */
    bool is_under_way : 1; /**< It is being sent, or its outcome has not been read back yet. */
    bool is_borrowed : 1;  /**< From another shard's journal. It has no outcome here. */
    bool is_live : 1;      /**< Compaction keeps it. */
};

static inline bool br__entry_is_doubtful(const struct br_journal_entry *entry) {
    return br__verdict_is_doubtful((enum br_verdict)entry->verdict);
}

/** Whether a server may have it, if it is a send. */
static inline bool br__entry_was_sent(const struct br_journal_entry *entry) {
    return entry->verdict == BR_GOOD || br__entry_is_doubtful(entry);
}

/** Zero it to start. It takes 48 to 56 bytes an item. Entries count from 1, so that 0 is none. */
struct br_journal_index {
    struct br_buf entries;
    uint32_t *table; /* open addressing; each slot is the number of an entry, below a tag */
    size_t count, slots;
    size_t latest; /* the entry that was last asked for */
};

static inline struct br_journal_entry *br__index_at(const struct br_journal_index *index,
                                                    size_t number) {
    return (struct br_journal_entry *)(void *)index->entries.data + number - 1;
}

static inline uint32_t br__index_number(const struct br_journal_index *index,
                                        const struct br_journal_entry *entry) {
    return (uint32_t)(entry - br__index_at(index, 1)) + 1;
}

/** Starts to fetch the memory that a look for `key` will need. */
static inline void br__index_prefetch(const struct br_journal_index *index, struct br_key key) {
    if (index->table)
        __builtin_prefetch(&index->table[key.high & (index->slots - 1)], 1);
}

/** NULL if there is none. */
struct br_journal_entry *br__index_find(const struct br_journal_index *index, struct br_key key);

/** Adds an empty entry if there is none. Valid until the next call; NULL when out of memory. */
struct br_journal_entry *br__index_entry(struct br_journal_index *index, struct br_key key);

/** Counts a sighting. Each repeat of a key gets an entry, and so a key, of its own. */
struct br_journal_entry *br__index_see(struct br_journal_index *index, struct br_key key);

void br__index_release(struct br_journal_index *index);

#endif
