/* The step interface. A step takes items, works on up to N at once, and hands each one back. */
#ifndef BR_STEP_STEP_H
#define BR_STEP_STEP_H

#include <batchrun/pool.h>

#include "item/item.h"
#include "item/plan.h"

struct br_step;

/** Takes the items, but not the array, and later passes or drops each. */
typedef void br_take_fn(struct br_step *step, struct br_item **items, size_t count);

/** What the job lends its steps. Loop thread only. */
struct br_step_host {
    struct br_runtime *runtime;
    struct br_plan *plan;
    struct br_pool *pool;
    struct br_signal *interrupted; /**< By a signal, the deadline or a fault; never by the mode. */
    unsigned spare_descriptors;    /**< That no slot of any step needs. */
    /** Takes an item that the step is done with, and sends it on its way. */
    void (*pass)(struct br_step_host *host, struct br_item *item);
    /** Takes an item that never began. It ends in neither list. */
    void (*drop)(struct br_step_host *host, struct br_item *item);
    /** For a step that has held items back: calls `take` in each item's own context. */
    void (*hand_on)(struct br_step_host *host, struct br_step *step, br_take_fn *take,
                    struct br_item **items, size_t count);
    /** Takes an error that ends the run. A `cancelled` one stops it as a signal does. */
    void (*fail)(struct br_step_host *host, struct br_error *error);
    /** For an item that it lacks the memory even to fail. Borrows it, and ends the run. */
    void (*lose)(struct br_step_host *host, const struct br_item *item);
};

struct br_step {
    br_take_fn *take;
    /** Optional. Called after the last item; the job waits for it, and ignores a rejection. */
    struct br_promise *(*drain)(struct br_step *step);
    unsigned (*peak)(struct br_step *step);
    /** Once it holds no items. */
    void (*free)(struct br_step *step);
};

enum br_want { BR_WANT_NEVER = 0, BR_WANT_IF_GOOD = 1, BR_WANT_IF_FAILED = 2 };

struct br_step_kind {
    /** Whether the job has this step. */
    bool (*applies)(const struct br_plan *plan);
    /** The br_want bits for an item fresh from its source. */
    unsigned (*wants)(const struct br_plan *plan, const struct br_item *item);
    /** May block briefly. An error means that the job cannot start; *out is freed if it is set. */
    struct br_error *(*open)(struct br_step_host *host, unsigned limit, struct br_step **out);
    unsigned least_limit;  /**< The default limit. */
    bool scales_with_cpus; /**< The default rises to the number of CPUs. */
    bool after_verdict;    /**< It acts on items that have their verdict, an earlier run's too. */
    unsigned descriptors;  /**< That one item may have open. */
};

/* clang-format off */
/** The table of steps, in the order that an item passes them. */
#define BR_STEPS(ROW) \
    ROW(br__fetch_step) \
    ROW(br__check_step) \
    ROW(br__save_step) \
    ROW(br__command_step) \
    ROW(br__post_step) \
    ROW(br__move_step)
/* clang-format on */

#define BR_DECLARE_STEP(kind) extern const struct br_step_kind kind;
BR_STEPS(BR_DECLARE_STEP)

#endif
