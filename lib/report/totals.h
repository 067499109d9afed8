/* What the outcomes add up to, beyond the summary: their durations, bytes and retries. */
#ifndef BR_REPORT_TOTALS_H
#define BR_REPORT_TOTALS_H

#include "report/rows.h"

/** Bucket bounds run 10, 20, 50, 100 microseconds and so on to 5,000 s. The last has none. */
enum { BR_DURATION_BUCKETS = 28 };

/** Zero it to start. */
struct br_totals {
    uint64_t durations[BR_DURATION_BUCKETS][2]; /**< Good, then failed. */
    uint64_t microseconds, bytes, retries;
};

/** The longest duration in `bucket`, in microseconds. */
uint64_t br__duration_bound(size_t bucket);

void br__totals_add(struct br_totals *totals, const struct br_row *row);

#endif
