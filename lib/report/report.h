/* The forms that a report can take. Each is one file over the spool of outcomes. */
#ifndef BR_REPORT_REPORT_H
#define BR_REPORT_REPORT_H

#include <batchrun/outcome.h>

#include "base/draft.h"
#include "report/spool.h"
#include "report/timeline.h"

/** What every report is made from. */
struct br_run_record {
    struct br_summary summary;
    struct br_spool outcomes; /**< Each is a report entry. */
    struct br_timeline timeline;
};

/** Blocks. A failed write may be left in the draft. */
typedef struct br_error *br_report_fn(struct br_draft *draft, struct br_run_record *run);

br_report_fn br__json_report, br__jsonl_report, br__csv_report, br__junit_report,
    br__prometheus_report, br__html_report;

/** Whether `path` names a known form, and could be written. */
struct br_error *br__report_probe(const char *path);

/** It need not exist. */
struct br_error *br__report_remove(const char *path);

/** Blocks. The report appears whole, or the old one stays. */
struct br_error *br__report_save(const char *path, struct br_run_record *run);

#endif
