/*
 * Each shard has a journal of its own, so a run with other shard numbers would not see what they
 * sent. They are looked for beside the run's own journal, and where the user's notes lead.
 */
#ifndef BR_JOURNAL_POST_OTHER_SHARDS_H
#define BR_JOURNAL_POST_OTHER_SHARDS_H

#include "config/settings.h"

typedef struct br_error *br_journal_path_fn(const char *path, void *user);

/** Blocks. Calls `visit` for each of those journals, whatever its number of shards. */
struct br_error *br__other_shards_each(const struct br_journal_settings *settings,
                                       br_journal_path_fn *visit, void *user);

/** Whether, under the run's number of shards, a journal of this name is another shard's. */
bool br__is_sibling_journal(const struct br_journal_settings *settings, const char *path);

/** Blocks. Refuses the run if one of those journals holds what went to its destination. */
struct br_error *br__other_shards_check(const struct br_journal_settings *settings);

/** Blocks. Makes them forget the destination. */
struct br_error *br__other_shards_forget(const struct br_journal_settings *settings);

/** Blocks. Whether another shard of this very job has, or once had, a journal of format 1. */
bool br__other_shards_began_in_old_format(const struct br_journal_settings *settings);

#endif
