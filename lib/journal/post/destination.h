/* Opening a post journal for one destination, and refusing a run that would send things twice. */
#ifndef BR_JOURNAL_POST_DESTINATION_H
#define BR_JOURNAL_POST_DESTINATION_H

#include "journal/journal.h"

/** Blocks. For an open journal: creates, loads or migrates it, and forgets under --restart. */
struct br_error *br__destination_open(struct br_journal *journal,
                                      const struct br_journal_header *header);

/** After a run in which everything was good. */
void br__destination_note_all_good(struct br_journal *journal);

#endif
