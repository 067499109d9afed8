/* Hashes that tell whether two runs do the same. Journals and reports store them. */
#ifndef BR_JOB_FINGERPRINT_H
#define BR_JOB_FINGERPRINT_H

#include "item/plan.h"

/** What is done to the items, in so many shards: the command, the target or the save folder. 0 when
 * out of memory. */
uint64_t br__fingerprint_action(const struct br_plan *plan, unsigned shards);

/** Blocks briefly. How their content is checked, the schemas' text included. */
uint64_t br__fingerprint_checks(const struct br_plan *plan);

/** The same for every shard of one job, wherever its files are mounted. */
uint64_t br__fingerprint_job(const struct br_plan *plan);

/** Blocks briefly. The sources' names, sizes and times. 0 when out of memory. */
uint64_t br__fingerprint_sources(const struct br_plan *plan);

#endif
