#include "data/scratch.h"

#include <stdalign.h>
#include <stdlib.h>

#define KEPT_BYTES (2 * BR_MIB)

struct br_tool_state {
    struct br_tool_state *next;
    const struct br_tool *tool;
    alignas(max_align_t) char bytes[];
};

struct br_scratch *br__scratch_of(struct br_worker *worker) {
    void **local = br_worker_local(worker);
    if (!*local)
        *local = calloc(1, sizeof(struct br_scratch));
    return *local;
}

void *br__scratch_tool(struct br_scratch *scratch, const struct br_tool *tool) {
    struct br_tool_state *state = scratch->tools;
    while (state && state->tool != tool)
        state = state->next;
    if (!state && (state = calloc(1, sizeof *state + tool->size))) {
        state->tool = tool;
        state->next = scratch->tools;
        scratch->tools = state;
    }
    return state ? state->bytes : NULL;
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
    while (scratch->tools) {
        struct br_tool_state *state = scratch->tools;
        scratch->tools = state->next;
        if (state->tool->release)
            state->tool->release(state->bytes);
        free(state);
    }
}

void br__scratch_free(void *scratch) {
    br__scratch_release(scratch);
    free(scratch);
}
