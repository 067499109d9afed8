#include "stream/tools.h"

#include <stdalign.h>
#include <stdlib.h>

struct br_tool_state {
    struct br_tool_state *next;
    const struct br_tool *tool;
    alignas(max_align_t) char bytes[];
};

void *br__tools_get(struct br_tools *tools, const struct br_tool *tool) {
    struct br_tool_state *state = tools->first;
    while (state && state->tool != tool)
        state = state->next;
    if (!state && (state = calloc(1, sizeof *state + tool->size))) {
        state->tool = tool;
        state->next = tools->first;
        tools->first = state;
    }
    return state ? state->bytes : NULL;
}

void br__tools_release(struct br_tools *tools) {
    while (tools->first) {
        struct br_tool_state *state = tools->first;
        tools->first = state->next;
        if (state->tool->release)
            state->tool->release(state->bytes);
        free(state);
    }
}
