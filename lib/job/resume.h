/* Which journal a job has, and whether it goes on from it. */
#ifndef BR_JOB_RESUME_H
#define BR_JOB_RESUME_H

#include "item/plan.h"

/** Names the journal, and tells the plan of it and of those that other kinds of run leave. */
struct br_error *br__resume_prepare(struct br_plan *plan);

/** Blocks. Locks the journal, and loads or restarts it. */
struct br_error *br__resume_open(struct br_plan *plan);

/** Blocks. Notes how the run ended. */
struct br_error *br__resume_close(struct br_plan *plan, const struct br_summary *summary,
                                  bool reported);

#endif
