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

/* clang-format off */
/** The table of forms: a row is the extension, and the function that writes it. */
#define BR_REPORT_FORMS(ROW) \
    ROW(".json", br__json_report) \
    ROW(".jsonl", br__jsonl_report) \
    ROW(".ndjson", br__jsonl_report) \
    ROW(".csv", br__csv_report) \
    ROW(".xml", br__junit_report) \
    ROW(".prom", br__prometheus_report) \
    ROW(".html", br__html_report) \
    ROW(".htm", br__html_report)
/* clang-format on */

#define BR_DECLARE_FORM(extension, write) br_report_fn write;
BR_REPORT_FORMS(BR_DECLARE_FORM)

/** Whether `path` names a known form, and could be written. */
struct br_error *br__report_probe(const char *path);

/** It need not exist. */
struct br_error *br__report_remove(const char *path);

/** Blocks. The report appears whole, or the old one stays. */
struct br_error *br__report_save(const char *path, struct br_run_record *run);

#endif
