/* Which send was the last to reach each key or address, and so is what the server holds now. */
#ifndef BR_JOURNAL_POST_LATEST_H
#define BR_JOURNAL_POST_LATEST_H

#include "journal/journal.h"

/** Fills an empty table, for the run's destination. Out of memory, it stays empty and gives false.
 */
bool br__latest_sends_find(struct br_hash_table *latest, const struct br_journal *journal);

/** The last send with the key of send `number` or, if that has none, with its address; or 0. */
size_t br__latest_send(const struct br_hash_table *latest, const struct br_sends *sends,
                       size_t number);

#endif
