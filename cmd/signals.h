/* Turns signals into a job's two aborts: the first stops it, and the second skips the waiting. */
#ifndef CMD_SIGNALS_H
#define CMD_SIGNALS_H

#include <batchrun.h>

enum { STOP_SIGNAL_COUNT = 4, BY_SIGNAL = 128 };

/** Set the two aborts and zero the rest. It stays put until the runtime is freed. */
struct signals {
    struct br_signal *stop, *hurry;
    int first; /**< 0 until one comes. */
    unsigned count;
    struct br_scope scope;
    uv_signal_t watchers[STOP_SIGNAL_COUNT];
    size_t watcher_count;
};

void signals_watch(struct signals *signals, struct br_runtime *runtime);

/**
 * For when the reports are written: from now on a signal exits with `status`. A run that
 * `is_stopped` does so after a few seconds anyway, so that a stalled reader cannot keep it alive.
 */
void signals_exit_on_stall(int status, bool is_stopped);

void signals_unwatch(struct signals *signals);

bool output_is_closed(void);

#endif
