/* One child process from its start to its end, watched by the worker thread that started it. */
#ifndef BR_STEP_COMMAND_PROCESS_H
#define BR_STEP_COMMAND_PROCESS_H

#include <pthread.h>
#include <spawn.h>

#include "step/command/capture.h"
#include "step/command/invocation.h"

/** What all the processes of a run share. */
struct br_spawner {
    posix_spawnattr_t attributes;
    int null_fd;
    int stop_fd, hurry_fd; /* each becomes readable once, and stays so */
    uint64_t timeout_ms;
    const char *folder;
    pthread_mutex_t mutex;
    struct br_buf leftovers; /* of pid_t: ended commands whose children outlived them */
};

/** Close it even on error. */
struct br_error *br__spawner_open(struct br_spawner *spawner, uint64_t timeout_ms,
                                  const char *folder);

/** Any thread. Running processes get SIGTERM, and SIGKILL 2 s later or once hurried. */
void br__spawner_stop(struct br_spawner *spawner);
void br__spawner_hurry(struct br_spawner *spawner);

/** Blocks. Ends, in the same way, what finished commands have left running. */
void br__spawner_end_leftovers(struct br_spawner *spawner);

void br__spawner_close(struct br_spawner *spawner);

/** Zero it to start. */
struct br_process_end {
    enum { BR_ENDED_ITSELF, BR_ENDED_BY_TIMEOUT, BR_ENDED_BY_STOP } cause;
    int exit, signal;            /**< `signal` is 0 if it exited. */
    struct br_capture output[2]; /**< Standard output, then standard error. */
};

/** Blocks until the process is gone. An error means that it did not start or lost output. */
struct br_error *br__process_run(struct br_spawner *spawner, const struct br_invocation *invocation,
                                 struct br_process_end *end);

#endif
