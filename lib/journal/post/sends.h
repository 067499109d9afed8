/*
 * What a post journal knows beyond verdicts: the deliveries, and for each entry of the index what
 * was sent and in which delivery. It holds every destination, but searches only the run's own.
 * A send has the number of its entry. Deliveries count from 1 as well.
 */
#ifndef BR_JOURNAL_POST_SENDS_H
#define BR_JOURNAL_POST_SENDS_H

#include "base/hash_table.h"
#include "journal/identity.h"
#include "journal/line.h"

/** The ways to look a send up. */
enum br_chain { BR_BY_LOOSE, BR_BY_VALUES, BR_BY_KEY, BR_CHAIN_COUNT };

struct br_send {
    struct br_identity identity;
    uint32_t time;     /**< When it was first taken up, in Unix time. */
    uint32_t turn;     /**< Above that of each send that its shard knew of. See siblings.h. */
    uint32_t delivery; /**< 0 for an entry of format 1, which has no identity. */
    uint32_t next[BR_CHAIN_COUNT];
};

struct br_known_delivery {
    struct br_delivery saved;
    uint64_t offset;     /**< Of its latest line. */
    uint32_t sent_count; /**< Of its sends that the server may have. */
    uint32_t last_send;
    uint32_t next_borrowed; /**< Of the same source. */
    bool is_borrowed : 1;   /**< From another shard's journal. */
    bool is_in_this_run : 1;
    bool is_watched : 1; /**< The source at hand is being searched for its sends. */
    bool is_live : 1;    /**< Compaction keeps it. */
};

/** Set `destination`, and zero the rest. */
struct br_sends {
    uint64_t destination;
    uint32_t latest_turn;
    struct br_buf sends, deliveries;
    struct br_hash_table by_id, by_source, borrowed_by_source; /* to the number of a delivery */
    struct br_arena names;
    uint32_t *buckets[BR_CHAIN_COUNT]; /* each chain has the newest send first */
    size_t bucket_count, linked;
};

static inline size_t br__sends_count(const struct br_sends *sends) {
    return sends->sends.length / sizeof(struct br_send);
}

static inline struct br_send *br__send_at(const struct br_sends *sends, size_t number) {
    return (struct br_send *)(void *)sends->sends.data + number - 1;
}

static inline size_t br__delivery_count(const struct br_sends *sends) {
    return sends->deliveries.length / sizeof(struct br_known_delivery);
}

static inline struct br_known_delivery *br__delivery_at(const struct br_sends *sends,
                                                        size_t number) {
    return (struct br_known_delivery *)(void *)sends->deliveries.data + number - 1;
}

/** The delivery of an entry, or NULL if it has none. */
static inline struct br_known_delivery *br__sends_delivery_of(const struct br_sends *sends,
                                                              size_t number) {
    uint32_t delivery = number <= br__sends_count(sends) ? br__send_at(sends, number)->delivery : 0;
    return delivery ? br__delivery_at(sends, delivery) : NULL;
}

/** What `chain` finds it by. */
static inline uint64_t br__send_hash(const struct br_send *send, enum br_chain chain) {
    if (chain == BR_BY_KEY)
        return send->identity.key;
    return chain == BR_BY_LOOSE ? send->identity.loose : send->identity.values;
}

/** Random, and never 0. */
uint64_t br__delivery_new_id(void);

/** The number of the last delivery with the source, manner and key of `like`; or 0. */
uint32_t br__sends_last_delivery(const struct br_sends *sends, const struct br_delivery *like);

/** One such delivery of another shard, or 0. Follow `next_borrowed` for the others. */
uint32_t br__sends_borrowed_delivery(const struct br_sends *sends, const struct br_delivery *like);

/** Adds or updates a delivery, and gives its number. 0 when out of memory. */
uint32_t br__sends_put_delivery(struct br_sends *sends, const struct br_delivery *delivery);

/** Says what entry `number` stands for. False when out of memory. */
bool br__sends_put(struct br_sends *sends, const struct br_journal_entry *entry, size_t number,
                   const struct br_send *send);

/** Changes the verdict of an entry, and with it the count of its delivery. */
void br__sends_set_verdict(struct br_sends *sends, struct br_journal_entry *entry, size_t number,
                           char verdict);

/** Makes the first `count` entries searchable. False when out of memory. */
bool br__sends_link(struct br_sends *sends, size_t count);

/** The newest send that may have this hash. Follow `next` for the others. */
uint32_t br__sends_first(const struct br_sends *sends, enum br_chain chain, uint64_t hash);

/** Both write the text of a line into `text`, and give the line. */
struct br_journal_line br__delivery_line(const struct br_delivery *delivery, struct br_buf *text);
struct br_journal_line br__send_line(const struct br_sends *sends, struct br_key key, size_t number,
                                     struct br_buf *text);

/** Takes what such a line says. An `offset` of 0 means that it is in another shard's journal. */
struct br_error *br__sends_read_delivery(struct br_sends *sends, const struct br_journal_line *line,
                                         uint64_t offset);

/** The same for a send. `entry` is the one with the line's key. */
struct br_error *br__sends_read(struct br_sends *sends, const struct br_journal_line *line,
                                const struct br_journal_entry *entry, size_t number);

/** Keeps only `destination`. */
void br__sends_release(struct br_sends *sends);

#endif
