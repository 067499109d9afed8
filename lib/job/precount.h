/* Counts a job's items ahead of it, for a progress bar, once the job has turned out to be long. */
#ifndef BR_JOB_PRECOUNT_H
#define BR_JOB_PRECOUNT_H

#include "run/state.h"

/** Sets *count once it is known. Settles then, or soon after `signal` aborts. */
struct br_promise *br__precount_start(struct br_runtime *runtime, struct br_run_state *run,
                                      struct br_signal *signal, uint64_t *count);

#endif
