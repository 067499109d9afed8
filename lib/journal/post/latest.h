/* Which send was the last to reach each key or address, and so is what the server holds now. */
#ifndef BR_JOURNAL_POST_LATEST_H
#define BR_JOURNAL_POST_LATEST_H

#include "journal/journal.h"

/** Whether send `number` went after send `other`. */
bool br__send_is_later(const struct br_journal *journal, size_t number, size_t other);

/** Fills an empty table, for the run's destination. False, and empty, when out of memory. */
bool br__latest_sends_find(struct br_hash_table *latest, const struct br_journal *journal);

/** The last send with the key of send `number` or, if that has none, with its address; or 0. */
size_t br__latest_send(const struct br_hash_table *latest, const struct br_sends *sends,
                       size_t number);

#endif
