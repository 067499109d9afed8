/*
 * Decides when a request may start. It queues for its host first, and only then for the run's
 * slots and rate, so one that waits for a paused or full host is in nobody else's way.
 */
#ifndef BR_HTTP_GATE_H
#define BR_HTTP_GATE_H

#include <batchrun/limiter.h>

#include "http/options.h"

struct br_gate;

enum br_place_state { BR_PLACE_NONE, BR_PLACE_AT_HOST, BR_PLACE_AT_RUN, BR_PLACE_RUNNING };

/** A place in the queues, and then a slot. Zero it to start. Only `state` is for you to read. */
struct br_queue_place {
    struct br_ticket ticket;
    struct br_host *host;
    br_callback_fn *callback;
    void *user;
    uint64_t since;         /* the gate's clock when it first queued, or was last turned away */
    unsigned round, number; /* its host's `round` and `starts`, when it started */
    enum br_place_state state;
    bool ahead;
};

/** `options` is borrowed. NULL when out of memory. */
struct br_gate *br__gate_new(struct br_runtime *runtime, const struct br_http_options *options);

/** Once every place is given up. Accepts NULL. */
void br__gate_free(struct br_gate *gate);

/**
 * Leaves what `place` holds, and calls `callback` as a microtask once it has a slot for `origin`.
 * Work that has begun may go `ahead` of work that has not.
 */
struct br_error *br__gate_enter(struct br_gate *gate, struct br_queue_place *place,
                                const char *origin, bool ahead, br_callback_fn *callback,
                                void *user);

/** Gives up the place or the slot, if there is one. */
void br__place_leave(struct br_queue_place *place);

/** Its request goes out now, which may be long after it got its slot. */
void br__place_sent(const struct br_queue_place *place);

/** The host gave a final answer, so it may take on more. */
void br__place_served(struct br_queue_place *place);

/**
 * The host asked us to slow down, and to wait `ms` unless that is 0. Returns whether it has served
 * any request since this request first queued or was last turned away.
 */
bool br__place_refused(struct br_queue_place *place, uint64_t ms);

/** Whether a slot is idle. Only exact once the microtasks have run. */
bool br__gate_has_room(const struct br_gate *gate);

unsigned br__gate_peak(const struct br_gate *gate);

#endif
