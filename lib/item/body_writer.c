/*
 * A body has two buffers. The loop fills `bytes` while the thread writes `block`, and they change
 * places when the thread is done. The download waits while `bytes` is full. The body remembers
 * a write that failed, so its last task fails too.
 */
#include "item/body_writer.h"

#include <stdlib.h>

#include "mirror/parts.h"

#define MOST_WAITING_IN_ALL (8 * BR_MIB)
#define MOST_WAITING_FOR_ONE BR_MIB

/* It owns what it points to, since the thread may be given up. Only `store` is always set. */
struct task {
    struct br_error *(*act)(struct br_body *body);
    struct br_body *body;
    char *unwanted_part;
    struct br_body_store *store;
};

static struct br_error *run_task(struct br_worker *worker, void *user, void **value) {
    (void)worker, (void)value;
    const struct task *task = user;
    struct br_error *err = task->act ? task->act(task->body) : NULL;
    if (task->unwanted_part)
        br__part_file_delete(task->unwanted_part);
    br__body_store_sweep(task->store);
    return err;
}

static void release_task(const struct task *task) {
    br__body_release(task->body);
    free(task->unwanted_part);
    br__body_store_release(task->store);
}

static void free_task(void *task) {
    release_task(task);
    free(task);
}

static void forget(struct br_promise **promise) {
    if (*promise)
        br_promise_ignore(*promise);
    *promise = NULL;
}

static struct br_promise *submit(struct br_body_writer *writer, struct task task) {
    task.body = br__body_ref(task.body);
    task.store = br__body_store_ref(writer->store);
    const struct br_workers_options options = {.threads = 1, .queue_limit = SIZE_MAX};
    struct br_error *err =
        writer->thread ? NULL : br_workers_new(writer->runtime, &options, &writer->thread);
    struct task *kept = err ? NULL : malloc(sizeof *kept);
    if (!kept) {
        release_task(&task);
        return br_promise_rejected(writer->runtime, err ? err : br_error_no_memory());
    }
    *kept = task;
    const struct br_call call = {
        .run = run_task, .release = free_task, .signal = writer->give_up, .user = kept};
    struct br_promise *promise = br_workers_call(writer->thread, &call);
    if (br_promise_state(promise) == BR_PENDING) {
        forget(&writer->last_task);
        writer->last_task = br_promise_ref(promise);
    }
    return promise;
}

static bool is_writing(const struct br_body *body) {
    return body->writing && br_promise_state(body->writing) == BR_PENDING;
}

static void write_if_due(struct br_body *body);

/* Bytes that have gathered meanwhile must not wait for more, since the server may have stalled. */
static void on_written(struct br_promise *settled, void *user) {
    struct br_body *body = user;
    if (body->writing == settled && !br_promise_error(settled))
        write_if_due(body);
    br__body_release(body);
}

static void write_if_due(struct br_body *body) {
    if (is_writing(body) || !br__body_take_block(body))
        return;
    forget(&body->writing);
    body->writing = submit(body->writer, (struct task){.act = br__body_write_block, .body = body});
    br_promise_await(br_promise_ref(body->writing), &body->waiter, on_written, br__body_ref(body));
}

struct br_error *br__body_writer_add(struct br_body_writer *writer, struct br_body *body,
                                     const char *bytes, size_t length) {
    if (body->writing && br_promise_error(body->writing))
        return br_error_ref(br_promise_error(body->writing));
    body->writer = writer;
    struct br_error *err = br__body_add(body, bytes, length);
    if (!err)
        write_if_due(body);
    return err;
}

struct br_promise *br__body_writer_room(const struct br_body_writer *writer,
                                        const struct br_body *body) {
    size_t most = BR_MIN(MOST_WAITING_IN_ALL / writer->limit, MOST_WAITING_FOR_ONE);
    if (body->bytes.length < most || !is_writing(body))
        return NULL;
    return br_promise_ref(body->writing);
}

struct br_promise *br__body_writer_finish(struct br_body_writer *writer, struct br_body *body) {
    forget(&body->writing);
    if (!writer->store->has_unwanted_files && br__body_finish_in_memory(body))
        return NULL;
    return submit(writer, (struct task){.act = br__body_finish, .body = body});
}

struct br_promise *br__body_writer_pause(struct br_body_writer *writer, struct br_body *body) {
    forget(&body->writing);
    return submit(writer, (struct task){.act = br__body_pause, .body = body});
}

void br__body_writer_discard(struct br_body_writer *writer, struct br_body *body, char *part) {
    struct task task = {0};
    task.unwanted_part = part;
    if (body && body->writing) {
        forget(&body->writing);
        task.act = br__body_close;
        task.body = body;
    }
    if (task.body || part)
        br_promise_ignore(submit(writer, task));
    br__body_release(body);
}

struct br_promise *br__body_writer_drain(struct br_body_writer *writer) {
    if (writer->store->has_unwanted_files)
        br_promise_ignore(submit(writer, (struct task){0}));
    struct br_promise *last = writer->last_task;
    writer->last_task = NULL;
    return last;
}

void br__body_writer_release(struct br_body_writer *writer) {
    forget(&writer->last_task);
    br_workers_free(writer->thread);
    writer->thread = NULL;
}
