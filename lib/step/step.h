/*
 * The step interface. A step takes items, works on up to N at once, and hands each one back. It
 * knows only its own settings, and tells from an item itself whether there is anything to do.
 */
#ifndef BR_STEP_STEP_H
#define BR_STEP_STEP_H

#include <batchrun/pool.h>

#include "config/settings.h"
#include "item/item.h"
#include "run/state.h"

struct br_step_host;

/** An item that is being worked on. All zero for none. */
struct br_running {
    const struct br_item *item;
    uint64_t started_ns;
};

struct br_step {
    /** Takes the items, but not the array, and later passes or drops each. */
    void (*take)(struct br_step *step, struct br_item **items, size_t count);
    /** Optional. Called after the last item; the job waits for it, and ignores a rejection. */
    struct br_promise *(*drain)(struct br_step *step);
    /** Optional. The most items that it has worked on at once. */
    unsigned (*peak)(struct br_step *step);
    /** Optional. The item that it has been working on for longest. */
    struct br_running (*longest)(struct br_step *step);
    /** Optional. Lets it work on up to `most` items at once while it waits on storage. */
    void (*let_grow)(struct br_step *step, unsigned most);
    /** Once it holds no items. */
    void (*free)(struct br_step *step);
};

struct br_step_kind {
    /** Any thread. NULL wants every item that is good so far. */
    bool (*wants)(const void *settings, const struct br_item *item);
    /** May block briefly. An error means that the job cannot start; *out is freed if it is set. */
    struct br_error *(*open)(struct br_step_host *host, const void *settings, unsigned limit,
                             struct br_step **out);
    unsigned least_limit;  /**< The default limit. */
    bool scales_with_cpus; /**< The default rises to the number of CPUs. */
    bool has_thread_per_slot;
    bool makes_requests;
    bool after_verdict;   /**< It acts on items that have their verdict, an earlier run's too. */
    bool takes_carried;   /**< It also sees items that are carried over. */
    unsigned descriptors; /**< That one item may have open. */
};

extern const struct br_step_kind br__fetch_step, br__check_step, br__record_check_step,
    br__key_step, br__look_up_step, br__receive_step, br__save_step, br__command_step,
    br__output_names_step, br__worker_step, br__function_step, br__reserve_step, br__reshape_step,
    br__post_step, br__get_step, br__move_step;

enum { BR_MAX_STEPS = 8 };

/** The steps of one job, in the order that an item passes them. It does not change. */
struct br_route {
    struct br_route_step {
        const struct br_step_kind *kind;
        const void *settings;
    } steps[BR_MAX_STEPS];
    unsigned count;
    bool has_one_winner; /**< So the first good item is counted before anything acts on it. */
};

/** Any thread. The next step that wants `item`, or `route->count` if it has settled. */
unsigned br__route_next(const struct br_route *route, const struct br_item *item);

/** Any thread. Counts `item`, unless that was done or a step ahead may still fail it. */
void br__route_count(const struct br_route *route, struct br_item *item, struct br_tally *tally);

/** What the job lends its steps. Loop thread only. */
struct br_step_host {
    struct br_runtime *runtime;
    struct br_run_state *run;
    const struct br_route *route;
    struct br_pool *pool;
    struct br_http *http;          /**< The job's one client. */
    struct br_signal *interrupted; /**< By a signal, the deadline or a fault; never by the mode. */
    struct br_signal *hurry;       /**< Ends the waiting after an interruption. May be NULL. */
    size_t items_in_step[BR_MAX_STEPS]; /**< By the step's place in the route. */
    /** Takes an item that the step is done with, and sends it on its way. */
    void (*pass)(struct br_step_host *host, struct br_item *item);
    /** Takes an item that never began. It ends in neither list. */
    void (*drop)(struct br_step_host *host, struct br_item *item);
    /** Takes an error that ends the run. A `cancelled` one stops it as a signal does. */
    void (*fail)(struct br_step_host *host, struct br_error *error);
};

/** Whether new work may begin. A worker may have decided the run, and the pool not know it yet. */
static inline bool br__host_may_begin(const struct br_step_host *host) {
    return !br_signal_reason(br_pool_stopping(host->pool)) &&
           br_pool_tally(host->pool)->decision == BR_UNDECIDED;
}

#endif
