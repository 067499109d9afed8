/* Memory that a thread keeps from one file to the next, so that a small file allocates nothing. */
#ifndef BR_FORMAT_SCRATCH_H
#define BR_FORMAT_SCRATCH_H

#include <batchrun/workers.h>

#include "base/buf.h"
#include "format/value.h"
#include "stream/tools.h"

/** Zero it to start. */
struct br_scratch {
    struct br_buf window;
    struct br_tree tree;
    struct br_tools tools;
};

/** The worker's scratch; its workers need br__scratch_free() as `free_local`. NULL: no memory. */
struct br_scratch *br__scratch_of(struct br_worker *worker);

/** Gives back what one large file made it grow by. */
void br__scratch_trim(struct br_scratch *scratch);

void br__scratch_release(struct br_scratch *scratch);
void br__scratch_free(void *scratch);

#endif
