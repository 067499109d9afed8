/*
 * Small files in the user's state folder that say which journal has the posts from some place to
 * some destination. They lead a run there from any working folder, and with any report name.
 */
#ifndef BR_CONFIG_NOTES_H
#define BR_CONFIG_NOTES_H

#include "config/settings.h"

struct br_config;

/** Blocks briefly. Sets the journal's `other_shards` and, if `may_lead`, its path. */
struct br_error *br__notes_follow(struct br_config *config, bool may_lead);

/** Blocks briefly. Leaves notes for the run's sources where none leads anywhere yet. */
void br__notes_write(const struct br_journal_settings *settings);

#endif
