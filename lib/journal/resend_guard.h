/* Sending the same items twice must take a decision, never just a repeated command line. */
#ifndef BR_JOURNAL_RESEND_GUARD_H
#define BR_JOURNAL_RESEND_GUARD_H

#include "journal/journal.h"

/**
 * Blocks. For a run with neither --resume nor --restart, whose open journal is one of posts:
 * refuses it, or tells whether it goes on from the journal or starts it anew.
 */
struct br_error *br__resend_guard_judge(struct br_journal *journal, uint64_t action, bool *goes_on);

/** Blocks. Refuses a run whose items may have been sent under other shard numbers, and so are in
 * journals that it would not read. */
struct br_error *br__resend_guard_check_shards(const struct br_journal_settings *settings,
                                               uint64_t action);

#endif
