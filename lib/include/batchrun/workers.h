/*
 * Threads for blocking work. They claim items one at a time, in order, and hand results back to
 * the loop in batches, so an item costs no wake-up and no system call.
 *
 * A thread that is still busy shortly after its timeout or abort is abandoned: its item ends with
 * that error, and another thread takes its place. It may wake up at any later time, so work must
 * touch only what stays alive until `release` is called.
 */
#ifndef BATCHRUN_WORKERS_H
#define BATCHRUN_WORKERS_H

#include <batchrun/combine.h>
#include <batchrun/signal.h>

struct br_workers;
struct br_worker; /**< One thread, as its work sees it. */

struct br_workers_options {
    unsigned threads;    /**< At most; they start as work needs them. 0 counts as 1. */
    const char *name;    /**< Constant. Only the work of named workers reaches the `worked` hook. */
    size_t queue_limit;  /**< Items waiting at most; 0 picks 65,536. More are refused. */
    uint64_t timeout_ms; /**< For each item, from when a thread claims it; 0 for none. */
    br_destroy_fn *free_local; /**< Gets a thread's br_worker_local() value when it ends. */
};

struct br_error *br_workers_new(struct br_runtime *runtime,
                                const struct br_workers_options *options, struct br_workers **out);

/** Only once all its promises have settled. Does not wait for abandoned threads. Accepts NULL. */
void br_workers_free(struct br_workers *workers);

/** The most items that were ever running at once. */
unsigned br_workers_peak(struct br_workers *workers);

/** How one item ended. */
struct br_work_end {
    void *item;
    void *result;                 /**< What `run` returned; yours now. */
    const struct br_error *error; /**< Why `run` gave no result; borrowed. */
    bool stopped;                 /**< It never began, because of the signal or the tally. */
    uint64_t elapsed_ns;          /**< How long it had run, if it was abandoned. */
};

struct br_work {
    void *const *items; /**< The array is copied. */
    size_t count;
    /** On a thread, in the context that submitted the work. */
    void *(*run)(void *item, struct br_worker *worker, void *user);
    /** Optional. On the thread, under the lock, for a result that will be delivered. Be quick. */
    void (*commit)(void *result, void *user);
    /** On the loop, once for each item, and never from inside br_workers_submit(). */
    void (*done)(const struct br_work_end *end, void *user);
    br_destroy_fn *discard;       /**< Optional. Frees the late result of an abandoned thread. */
    br_destroy_fn *release;       /**< Optional. Gets `user` last of all, on whichever thread. */
    struct br_signal *signal;     /**< Starts nothing more, and tells running items to end. */
    const struct br_tally *tally; /**< Optional. Starts nothing more once it is decided. */
    void *user;
};

/**
 * Fulfilled after the last `done`. If the work is refused, the promise is already rejected on
 * return, and none of the work's callbacks is ever called.
 */
struct br_promise *br_workers_submit(struct br_workers *workers, const struct br_work *work);

/** One blocking call. */
struct br_call {
    /** On a thread. Returns an error, or sets *value. */
    struct br_error *(*run)(struct br_worker *worker, void *user, void **value);
    br_destroy_fn *destroy; /**< Optional. Frees the value. */
    br_destroy_fn *release; /**< Optional. Gets `user` last of all, even if the call is refused. */
    struct br_signal *signal;
    void *user;
};

/** Settles with the call's value or error, or with the reason why it was given up. */
struct br_promise *br_workers_call(struct br_workers *workers, const struct br_call *call);

/* The rest is for the threads. Each accepts NULL, for work that runs on no worker. */

/** Call it between blocks of work. Gives the error to end with after an abort or a timeout. */
struct br_error *br_worker_check(struct br_worker *worker);

/** Storage that this thread keeps from one item to the next. It starts as NULL. */
void **br_worker_local(struct br_worker *worker);

/** How many threads could take part in br_worker_share(), this one included. */
unsigned br_worker_team_size(const struct br_worker *worker);

typedef void br_part_fn(size_t index, struct br_worker *worker, void *user);

/**
 * Runs parts 0 to `count` - 1, on this thread and on any that have no item, and returns when all
 * are done. A part must not share again.
 */
void br_worker_share(struct br_worker *worker, size_t count, br_part_fn *part, void *user);

#endif
