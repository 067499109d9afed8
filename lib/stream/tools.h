/* State that a module keeps for each thread, such as a decompressor, so that files can share it. */
#ifndef BR_STREAM_TOOLS_H
#define BR_STREAM_TOOLS_H

#include <batchrun/promise.h>

/** Describes one module's state. Its address is the key. */
struct br_tool {
    size_t size;
    br_destroy_fn *release; /**< Empties the state; may be NULL. */
};

/** One thread's states. Zero it to start. */
struct br_tools {
    struct br_tool_state *first;
};

/** The state for `tool`, zeroed at first. NULL when out of memory. */
void *br__tools_get(struct br_tools *tools, const struct br_tool *tool);

void br__tools_release(struct br_tools *tools);

#endif
