/* Memory that a thread keeps from one file to the next, so that a small file allocates nothing. */
#ifndef BR_DATA_SCRATCH_H
#define BR_DATA_SCRATCH_H

#include <batchrun/workers.h>

#include "base/buf.h"
#include "data/value.h"

/** Describes one module's state for a thread. Its address is the key. */
struct br_tool {
    size_t size;
    br_destroy_fn *release; /**< Empties the state; may be NULL. */
};

/** Zero it to start. */
struct br_scratch {
    struct br_buf window;
    struct br_tree tree;
    struct br_tool_state *tools;
};

/** The worker's scratch; its workers need br__scratch_free() as `free_local`. NULL: no memory. */
struct br_scratch *br__scratch_of(struct br_worker *worker);

/** This thread's state for `tool`, zeroed at first. NULL when out of memory. */
void *br__scratch_tool(struct br_scratch *scratch, const struct br_tool *tool);

/** Gives back what one large file made it grow by. */
void br__scratch_trim(struct br_scratch *scratch);

void br__scratch_release(struct br_scratch *scratch);
void br__scratch_free(void *scratch);

#endif
