/* How many items each step works on at once, within what the process may use. */
#ifndef BR_JOB_LIMITS_H
#define BR_JOB_LIMITS_H

#include "config/config.h"
#include "step/step.h"

struct br_limits {
    unsigned of_step[BR_MAX_STEPS];
    unsigned highest;
    unsigned most_readers;      /**< What the check may grow to while it waits on storage, or 0. */
    unsigned requests;          /**< At least 1, for pages. */
    unsigned spare_descriptors; /**< That no slot of any step needs. */
};

/** May raise the soft limit on open files. Gives notice where a limit had to be lowered. */
struct br_limits br__limits_choose(const struct br_route *route, const struct br_config *config);

#endif
