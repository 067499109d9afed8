/* One child process from its start to its end, watched by the worker thread that started it. */
#ifndef BR_STEP_COMMAND_PROCESS_H
#define BR_STEP_COMMAND_PROCESS_H

#include <poll.h>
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

void br__process_end_release(struct br_process_end *end);

/** Blocks until the process is gone. An error means that it did not start or lost output. */
struct br_error *br__process_run(struct br_spawner *spawner, const struct br_invocation *invocation,
                                 struct br_process_end *end);

/* The parts of br__process_run(), for a process that serves many items. */

enum br_watched { BR_STDOUT, BR_STDERR, BR_EXITED, BR_STDIN, BR_STOP, BR_WATCHED_COUNT };

struct br_child {
    struct br_spawner *spawner;
    struct br_process_end *end; /**< Gets its output and its status. */
    struct br_buf *lines;       /**< Unless NULL, gets its standard output instead. */
    struct br_error *error;     /**< Why it did not start, or lost output. Yours to take. */
    uint64_t deadline_ms;       /**< By br__process_clock_ms(); UINT64_MAX for none. */
    pid_t pid;
    bool exited;
    bool is_ignored;                         /**< Its output is thrown away from now on. */
    struct pollfd watched[BR_WATCHED_COUNT]; /**< Set BR_STDIN to wait for room in its input. */
};

uint64_t br__process_clock_ms(void);

/** Set the first three members and zero the rest. `input_fd` is borrowed. Close it on error too. */
void br__child_start(struct br_child *child, const struct br_invocation *invocation, int input_fd);

/** Takes what has happened, waiting until `until_ms` at most. True if the run is being stopped. */
bool br__child_watch(struct br_child *child, uint64_t until_ms);

/** The spawner's timeout counts from now. */
void br__child_set_deadline(struct br_child *child);

/** After a watch. Whether the run is being stopped or the deadline has passed; `end` says which. */
bool br__child_must_end(struct br_child *child);

/** Takes what waits in one of its pipes now, and no more. */
void br__child_take_waiting(struct br_child *child, enum br_watched stream);

/** Blocks until it and its children are gone, and takes the rest of their output. */
void br__child_end_group(struct br_child *child);

void br__child_close(struct br_child *child);

#endif
