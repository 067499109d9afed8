/* What several forms say about the run as a whole. */
#ifndef BR_REPORT_SUMMARY_H
#define BR_REPORT_SUMMARY_H

#include <batchrun/outcome.h>

#include "base/buf.h"

/** As reports spell it. NULL for BR_NOT_STOPPED and past the last. */
const char *br__stop_name(enum br_stop stop);

/** In UTC, as ISO 8601 without the zone. */
void br__summary_add_start(struct br_buf *out, const struct br_summary *summary);

void br__summary_add_json(struct br_buf *out, const struct br_summary *summary);

#endif
