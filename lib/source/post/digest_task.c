#include "source/post/digest_task.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <uv.h>

#include "async/signal.h"
#include "journal/identity.h"

struct br_digest_task {
    struct br_shared shared;
    pthread_t thread;
    sem_t wanted, finished;
    atomic_bool must_quit;
    bool is_busy;
    uint64_t started_ns, timeout_ms;

    /* The thread's while it is busy. */
    struct br_buf path;
    struct br_stamp stamp;
    uint64_t digest;
    struct br_error *error;
};

static void release(struct br_digest_task *task) {
    if (!br__shared_unref(&task->shared, 1))
        return;
    br_error_free(task->error);
    br__buf_release(&task->path);
    free(task);
}

static void *run(void *user) {
    struct br_digest_task *task = user;
    for (;;) {
        if (sem_wait(&task->wanted) < 0)
            continue;
        if (task->must_quit)
            break;
        task->error = br__digest_of_file(task->path.data, NULL, &task->stamp, &task->digest);
        sem_post(&task->finished);
    }
    release(task);
    return NULL;
}

static struct br_digest_task *new_task(void) {
    struct br_digest_task *task = malloc(sizeof *task);
    if (!task)
        return NULL;
    *task = (struct br_digest_task){.shared.refs = 2};
    sem_init(&task->wanted, 0, 0);
    sem_init(&task->finished, 0, 0);
    if (pthread_create(&task->thread, NULL, run, task) == 0)
        return task;
    free(task);
    return NULL;
}

struct br_digest_task *br__digest_task_start(struct br_digest_task **idle,
                                             const struct br_item *file, uint64_t timeout_ms) {
    struct br_digest_task *task = *idle ? *idle : new_task();
    *idle = NULL;
    if (!task)
        return NULL;
    br__buf_clear(&task->path);
    br__buf_add(&task->path, file->name, file->length + 1);
    if (task->path.failed) {
        *idle = task;
        return NULL;
    }
    task->stamp = file->stamp;
    task->started_ns = uv_hrtime();
    task->timeout_ms = timeout_ms;
    task->is_busy = true;
    sem_post(&task->wanted);
    return task;
}

bool br__digest_task_wait(struct br_digest_task *task, unsigned ms) {
    const uint64_t second = 1000 * BR_NS_PER_MS;
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    uint64_t nanoseconds = (uint64_t)until.tv_nsec + ms * BR_NS_PER_MS;
    until.tv_sec += (time_t)(nanoseconds / second);
    until.tv_nsec = (long)(nanoseconds % second);
    task->is_busy = task->is_busy && sem_timedwait(&task->finished, &until) < 0;
    return !task->is_busy ||
           (task->timeout_ms && uv_hrtime() - task->started_ns > task->timeout_ms * BR_NS_PER_MS);
}

struct br_error *br__digest_task_end(struct br_digest_task **idle, struct br_digest_task *task,
                                     uint64_t *digest) {
    if (task->is_busy) {
        struct br_error *timeout = br__signal_timeout_reason(task->timeout_ms);
        br__digest_task_free(task);
        return timeout;
    }
    struct br_error *err = task->error;
    task->error = NULL;
    *digest = task->digest;
    br__digest_task_free(*idle);
    *idle = task;
    return err;
}

void br__digest_task_free(struct br_digest_task *task) {
    if (!task)
        return;
    task->must_quit = true;
    sem_post(&task->wanted);
    if (task->is_busy)
        pthread_detach(task->thread);
    else
        pthread_join(task->thread, NULL);
    release(task);
}
