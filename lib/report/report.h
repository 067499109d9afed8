/* The forms that a report can take. Each is one file over the journal. */
#ifndef BR_REPORT_REPORT_H
#define BR_REPORT_REPORT_H

#include "base/draft.h"
#include "report/journal.h"

/** Blocks. A failed write may be left in the draft. */
typedef struct br_error *br_report_fn(struct br_draft *draft, struct br_journal *journal,
                                      const struct br_summary *summary);

br_report_fn br__json_report;

/** Whether `path` names a known form, and could be written. */
struct br_error *br__report_probe(const char *path);

/** Blocks. The report appears whole, or the old one stays. */
struct br_error *br__report_save(const char *path, struct br_journal *journal,
                                 const struct br_summary *summary);

#endif
