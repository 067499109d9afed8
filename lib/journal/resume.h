/* Whether a run goes on from its journal, and how it leaves it. */
#ifndef BR_JOURNAL_RESUME_H
#define BR_JOURNAL_RESUME_H

#include "journal/journal.h"

/** Blocks. Locks the journal, and loads or restarts it. Without a path it does nothing. */
struct br_error *br__resume_open(struct br_journal *journal,
                                 const struct br_journal_settings *settings);

/** Blocks. Notes how the run ended. */
struct br_error *br__resume_close(struct br_journal *journal, const struct br_summary *summary,
                                  bool reported);

#endif
