/* Lets one blocking thread have something done on the loop, and wait for its promise. */
#ifndef BR_ASYNC_BRIDGE_H
#define BR_ASYNC_BRIDGE_H

#include <batchrun/promise.h>

struct br_bridge;

/** It does not keep the loop alive. Calls run in the context that is current now. */
struct br_error *br__bridge_new(struct br_runtime *runtime, struct br_bridge **out);

/** Off the loop, one call at a time. Blocks until the promise that `start` returns has settled. */
struct br_error *br__bridge_call(struct br_bridge *bridge, struct br_promise *(*start)(void *user),
                                 void *user);

/** On the loop. From now on calls fail as cancelled. Accepts NULL. */
void br__bridge_close(struct br_bridge *bridge);

/** Any thread, once it is closed and no call can come any more. Accepts NULL. */
void br__bridge_free(struct br_bridge *bridge);

#endif
