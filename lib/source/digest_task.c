#include "source/digest_task.h"

#include <pthread.h>
#include <stdlib.h>
#include <uv.h>

#include "async/signal.h"
#include "journal/identity.h"

struct br_digest_task {
    struct br_shared shared;
    pthread_t thread;
    bool is_joined;
    uint64_t started_ns, timeout_ms;

    /* The thread's, until it is joined. */
    struct br_stamp stamp;
    uint64_t digest;
    struct br_error *error;
    char path[];
};

static void release(struct br_digest_task *task) {
    if (!br__shared_unref(&task->shared, 1))
        return;
    br_error_free(task->error);
    free(task);
}

static void *run(void *user) {
    struct br_digest_task *task = user;
    task->error = br__digest_of_file(task->path, NULL, &task->stamp, &task->digest);
    release(task);
    return NULL;
}

struct br_digest_task *br__digest_task_start(const struct br_item *file, uint64_t timeout_ms) {
    struct br_digest_task *task = malloc(sizeof *task + file->length + 1);
    if (!task)
        return NULL;
    *task = (struct br_digest_task){.shared.refs = 2,
                                    .started_ns = uv_hrtime(),
                                    .timeout_ms = timeout_ms,
                                    .stamp = file->stamp};
    memcpy(task->path, file->name, file->length + 1);
    if (pthread_create(&task->thread, NULL, run, task) == 0)
        return task;
    free(task);
    return NULL;
}

bool br__digest_task_wait(struct br_digest_task *task, unsigned ms) {
    const uint64_t second = 1000 * BR_NS_PER_MS;
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    uint64_t nanoseconds = (uint64_t)until.tv_nsec + ms * BR_NS_PER_MS;
    until.tv_sec += (time_t)(nanoseconds / second);
    until.tv_nsec = (long)(nanoseconds % second);
    task->is_joined = task->is_joined || pthread_timedjoin_np(task->thread, NULL, &until) == 0;
    return task->is_joined ||
           (task->timeout_ms && uv_hrtime() - task->started_ns > task->timeout_ms * BR_NS_PER_MS);
}

struct br_error *br__digest_task_end(struct br_digest_task *task, uint64_t *digest) {
    struct br_error *err;
    if (task->is_joined) {
        *digest = task->digest;
        err = br_error_ref(task->error);
    } else {
        pthread_detach(task->thread);
        err = br__signal_timeout_reason(task->timeout_ms);
    }
    release(task);
    return err;
}
