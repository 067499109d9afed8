/*
 * A callback for the loop's next turn, so that all of this turn's events can share one piece of
 * work. A microtask would come after each of them, and a timer a whole millisecond later.
 */
#ifndef BR_ASYNC_NEXT_TICK_H
#define BR_ASYNC_NEXT_TICK_H

#include <batchrun/runtime.h>

struct br_next_tick;

/** NULL when out of memory. */
struct br_next_tick *br__next_tick_new(struct br_runtime *runtime, br_callback_fn *callback,
                                       void *user);

/** It fires once before the loop next waits for events, however often it is asked for. */
void br__next_tick_ask(struct br_next_tick *tick);

/** Also from its own callback. Accepts NULL. */
void br__next_tick_free(struct br_next_tick *tick);

#endif
