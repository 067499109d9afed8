/* W3C Trace Context: the ids that tie a run's requests and commands to it. */
#ifndef BR_ITEM_TRACE_H
#define BR_ITEM_TRACE_H

#include "base/buf.h"

struct br_trace {
    char id[33], flags[3];
    bool inherited; /**< From TRACEPARENT. */
    uint64_t seed;
};

/** Joins the trace in TRACEPARENT if that is valid, and else starts a new one. */
void br__trace_init(struct br_trace *trace);

/** The id of one attempt at an item. Attempt 0 stands for the item as a whole. Never 0. */
uint64_t br__trace_span(const struct br_trace *trace, uint64_t index, unsigned attempt);

/** Adds the `traceparent` value for that attempt. */
void br__trace_add_parent(struct br_buf *out, const struct br_trace *trace, uint64_t index,
                          unsigned attempt);

#endif
