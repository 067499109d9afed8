#include "format/scratch.h"

#include <stdlib.h>

#define KEPT_BYTES (2 * BR_MIB)

struct br_scratch *br__scratch_of(struct br_worker *worker) {
    void **local = br_worker_local(worker);
    if (!*local)
        *local = calloc(1, sizeof(struct br_scratch));
    return *local;
}

void br__scratch_trim(struct br_scratch *scratch) {
    bool large_text = scratch->window.capacity > KEPT_BYTES;
    if (large_text)
        br__buf_release(&scratch->window);
    if (large_text || scratch->tree.capacity * sizeof(struct br_value) > KEPT_BYTES)
        br__tree_release(&scratch->tree);
}

void br__scratch_release(struct br_scratch *scratch) {
    br__buf_release(&scratch->window);
    br__tree_release(&scratch->tree);
    br__tools_release(&scratch->tools);
}

void br__scratch_free(void *scratch) {
    br__scratch_release(scratch);
    free(scratch);
}
