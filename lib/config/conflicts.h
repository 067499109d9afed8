#ifndef BR_CONFIG_CONFLICTS_H
#define BR_CONFIG_CONFLICTS_H

#include <batchrun/job.h>

/** Refuses options that contradict each other, or that would be silently without effect. */
struct br_error *br__options_check(const struct br_job_options *options);

/** Whether requests carry headers or credentials of the user. */
bool br__options_sign_in(const struct br_job_options *options);

#endif
