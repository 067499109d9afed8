/* Lets one blocking thread have something done on the loop, and wait for its promise. */
#ifndef BR_ASYNC_BRIDGE_H
#define BR_ASYNC_BRIDGE_H

#include <batchrun/promise.h>

struct br_bridge;

/** Runs on the loop. The call is over once its promise has settled. */
typedef struct br_promise *br_bridge_fn(void *user);

/** It does not keep the loop alive. Calls run in the context that is current now. */
struct br_error *br__bridge_new(struct br_runtime *runtime, struct br_bridge **out);

/** Off the loop, once the last call has been waited for. Does not block. */
void br__bridge_start(struct br_bridge *bridge, br_bridge_fn *start, void *user);

/** Off the loop. Blocks until the last call is over, if it is not, and gives its error. */
struct br_error *br__bridge_wait(struct br_bridge *bridge);

/** Waits for the last call, makes this one, and waits for it too. */
struct br_error *br__bridge_call(struct br_bridge *bridge, br_bridge_fn *start, void *user);

/** On the loop. From now on calls fail as cancelled. Accepts NULL. */
void br__bridge_close(struct br_bridge *bridge);

/** Any thread, once it is closed and no call can come any more. Accepts NULL. */
void br__bridge_free(struct br_bridge *bridge);

#endif
