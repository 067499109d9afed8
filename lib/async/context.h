#ifndef BR_ASYNC_CONTEXT_H
#define BR_ASYNC_CONTEXT_H

#include <batchrun/runtime.h>

/** This thread's context; NULL when nothing is set. Borrowed from whoever made it current. */
extern _Thread_local struct br_context *br__context_current;

/** Any thread. Both accept NULL. */
struct br_context *br__context_ref(struct br_context *context);
void br__context_release(struct br_context *context);

#endif
