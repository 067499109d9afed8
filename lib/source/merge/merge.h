/* Whether the JSON reports of shards belong together, and what they add up to. */
#ifndef BR_SOURCE_MERGE_MERGE_H
#define BR_SOURCE_MERGE_MERGE_H

#include <batchrun/outcome.h>

#include "config/named.h"

/**
 * Blocks. Reads only the summaries, and puts what the outcomes cannot tell into `merged`. Reports
 * that do not belong together are an error. *gap is set if a shard is missing or incomplete.
 */
struct br_error *br__merge_survey(const struct br_names *reports, struct br_summary *merged,
                                  struct br_error **gap);

#endif
