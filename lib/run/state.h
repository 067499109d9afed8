/*
 * What changes while a job runs, and is shared by its threads. It is reference-counted, and owns
 * the config, because an abandoned thread may still use both after the job is gone.
 */
#ifndef BR_RUN_STATE_H
#define BR_RUN_STATE_H

#include "base/shared.h"
#include "item/trace.h"
#include "journal/journal.h"
#include "mirror/mirror.h"
#include "stream/budget.h"

struct br_config;

struct br_run_state {
    struct br_shared shared;
    struct br_config *config; /**< Only the job looks into it. */
    struct br_journal journal;
    struct br_mirror *mirror; /**< NULL unless the job saves downloads. */
    struct br_budget budget;
    struct br_trace trace;
};

/** Takes `config`, even if it gives NULL for lack of memory. */
struct br_run_state *br__run_state_new(struct br_config *config);

/** Once the config is resolved. Sets `mirror` if the job needs one. */
struct br_error *br__run_state_add_mirror(struct br_run_state *run);

/** Any thread. Release is shaped to be a destructor, and accepts NULL. */
struct br_run_state *br__run_state_ref(struct br_run_state *run);
void br__run_state_release(void *run);

#endif
