/* The rows of --results-to as CSV. */
#ifndef BR_REPORT_RESULTS_TABLE_H
#define BR_REPORT_RESULTS_TABLE_H

#include <batchrun/outcome.h>

#include "base/draft.h"
#include "report/spool.h"

/**
 * Blocks. Each of `rows` is a JSON object: the item's fields, "ok", "error" and picked values. The
 * columns are in that order, and otherwise in the order of `picks` and of their first rows.
 */
struct br_error *br__results_write_table(struct br_draft *draft, struct br_spool *rows,
                                         const struct br_strings *picks);

#endif
