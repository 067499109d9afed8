/* Counts a job's items ahead of it, for a progress bar, once the job has turned out to be long. */
#ifndef BR_JOB_CENSUS_H
#define BR_JOB_CENSUS_H

#include "item/plan.h"

/** Sets *count once it is known. Settles then, or soon after `signal` aborts. */
struct br_promise *br__census_take(struct br_runtime *runtime, struct br_plan *plan,
                                   struct br_signal *signal, uint64_t *count);

#endif
