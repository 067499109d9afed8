/*
 * What the other shards of the same job have sent. Their journals are only read, and their sends
 * and deliveries join this journal's in memory, marked as borrowed. A shard needs them in two
 * cases.
 *
 * Where shards divide files, an item that comes again in another file may fall to another shard.
 * So borrowed sends are matched like any other. Clocks cannot order them, and turns do: a send's
 * turn is above all that its shard had read. Shards that run at once each write down what they are
 * about to send, and then read the others again, so at least one of two sees the other in time.
 *
 * Where shards divide the records of a file, no shard can tell alone whether the file still holds
 * all that was sent from it. See delivery.c.
 */
#ifndef BR_JOURNAL_POST_SIBLINGS_H
#define BR_JOURNAL_POST_SIBLINGS_H

#include "base/buf.h"
#include "base/hash_table.h"

struct br_journal;

/** Zero it to start. */
struct br_siblings {
    bool has_deliveries, has_sends; /**< They have been read at least once. */
    struct br_buf taken_up;         /**< The numbers of the sends that the last reading found. */
    struct br_buf readings;         /* one for each of their journals */
    struct br_hash_table by_path;
};

/** Whether borrowed sends are to be matched. */
bool br__siblings_share_items(const struct br_journal *journal);

/** Whether other shards have records from the same sources as this one. */
bool br__siblings_share_sources(const struct br_journal *journal);

/** Blocks. Reads what they have written since the last time: only deliveries, unless `sends`. */
struct br_error *br__siblings_read(struct br_journal *journal, bool sends);

void br__siblings_release(struct br_siblings *siblings);

#endif
