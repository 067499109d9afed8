/*
 * The record of a run, which every report is made from. It is JSON Lines: a header, then each
 * outcome in the order it happened.
 */
#ifndef BR_REPORT_JOURNAL_H
#define BR_REPORT_JOURNAL_H

#include <batchrun/outcome.h>

#include "report/spool.h"

struct br_journal {
    struct br_spool spool;
};

/** `folder` is borrowed; NULL is the temporary folder. */
void br__journal_start(struct br_journal *journal, const char *folder,
                       const struct br_summary *summary);

struct br_error *br__journal_add(struct br_journal *journal, const struct br_outcome *outcome);

/** Accepts a zeroed journal. */
void br__journal_release(struct br_journal *journal);

#endif
