/* How many items ended when, in a fixed number of spans that widen as the run goes on. */
#ifndef BR_REPORT_TIMELINE_H
#define BR_REPORT_TIMELINE_H

#include "base/common.h"

enum { BR_TIMELINE_SPANS = 128 };

/** Zero it to start. Outcomes from an earlier run or from a merge are not in it. */
struct br_timeline {
    unsigned width_bits;                  /**< Each span is 2 to this power microseconds wide. */
    uint64_t ended[BR_TIMELINE_SPANS][2]; /**< Good, then failed. */
};

void br__timeline_add(struct br_timeline *timeline, uint64_t elapsed_us, bool failed);

#endif
