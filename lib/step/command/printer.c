#include "step/command/printer.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"

/* Where one item's output lies in the store. */
struct held {
    uint64_t offset, lengths[2];
    bool is_there;
};

struct br_printer {
    atomic_uint refs; /* its owner's, and one for each put */
    struct br_step_host *host;
    struct br_workers *thread;
    struct br_signal *give_up;
    size_t pending;

    /* The thread's. */
    const struct br_command_settings *settings;
    struct br_run_state *run; /* keeps the settings alive */
    int targets[2];
    uint64_t next_order, first_held;
    struct br_buf backlog; /* of struct held, by turn from `first_held` */
    struct br_capture store;
};

struct put {
    struct br_printer *printer;
    uint64_t order;
    struct br_capture output[2];
};

static void release_printer(struct br_printer *printer) {
    if (atomic_fetch_sub(&printer->refs, 1) != 1)
        return;
    br__buf_release(&printer->backlog);
    br__capture_release(&printer->store);
    br__run_state_release(printer->run);
    free(printer);
}

/* To the descriptor `fd` or, if that is negative, to the end of the store. */
static struct br_error *copy(struct br_printer *printer, const struct br_capture *from,
                             uint64_t offset, uint64_t length, int fd, struct br_worker *worker) {
    struct br_error *err = NULL;
    char block[65536];
    for (uint64_t end = offset + length; !err && offset < end; offset += sizeof block) {
        size_t size = (size_t)BR_MIN(sizeof block, end - offset);
        int status = br__capture_read(from, offset, block, size);
        if (!status && fd >= 0)
            status = br__fs_write(fd, block, size);
        if (status == -EPIPE)
            return br_error_new(BR_CANCELLED, "the reader of its output has gone");
        if (status)
            return br_error_wrap(br__error_system(BR_WRITE, status),
                                 "cannot print the command's output");
        err = fd < 0
                  ? br__capture_add(&printer->store, block, size, printer->settings->spool_folder)
                  : br_worker_check(worker);
    }
    return err;
}

static struct br_error *hold(struct br_printer *printer, const struct put *put,
                             struct br_worker *worker) {
    struct br_buf *backlog = &printer->backlog;
    if (!backlog->length)
        printer->first_held = printer->next_order;
    size_t place = (size_t)(put->order - printer->first_held);
    if (!br__buf_extend(backlog, (place + 1) * sizeof(struct held)))
        return br_error_no_memory();
    struct held *held = (struct held *)(void *)backlog->data + place;
    *held = (struct held){.offset = br__capture_length(&printer->store), .is_there = true};
    struct br_error *err = NULL;
    for (int stream = 0; !err && stream < 2; stream++) {
        held->lengths[stream] = br__capture_length(&put->output[stream]);
        err = copy(printer, &put->output[stream], 0, held->lengths[stream], -1, worker);
    }
    if (err)
        backlog->length = 0; /* the store is gone, and the run ends */
    return err;
}

static struct br_error *print_held(struct br_printer *printer, bool past_gaps,
                                   struct br_worker *worker) {
    const struct held *backlog = (void *)printer->backlog.data;
    struct br_error *err = NULL;
    for (; !err; printer->next_order++) {
        uint64_t place = printer->next_order - printer->first_held;
        if (place >= printer->backlog.length / sizeof *backlog) {
            printer->backlog.length = 0;
            br__capture_release(&printer->store);
            break;
        }
        if (!backlog[place].is_there && !past_gaps)
            break;
        uint64_t offset = backlog[place].offset;
        for (int stream = 0; !err && stream < 2; offset += backlog[place].lengths[stream++])
            err = copy(printer, &printer->store, offset, backlog[place].lengths[stream],
                       printer->targets[stream], worker);
    }
    return err;
}

static struct br_error *run(struct br_worker *worker, void *user, void **value) {
    (void)value;
    struct put *put = user;
    struct br_printer *printer = put->printer;
    bool is_last = put->order == BR_END_OF_OUTPUT;
    if (!is_last && printer->settings->keep_order && put->order != printer->next_order)
        return hold(printer, put, worker);
    struct br_error *err = is_last ? print_held(printer, true, worker) : NULL;
    printer->next_order++;
    for (int stream = 0; !err && stream < 2; stream++)
        err = copy(printer, &put->output[stream], 0, br__capture_length(&put->output[stream]),
                   printer->targets[stream], worker);
    return err ? err : print_held(printer, false, worker);
}

static void release_put(void *user) {
    struct put *put = user;
    br__capture_release(&put->output[0]);
    br__capture_release(&put->output[1]);
    release_printer(put->printer);
    free(put);
}

static void announce(const struct br_callbacks *callbacks, bool printing) {
    if (callbacks->on_printing)
        callbacks->on_printing(printing, callbacks->user);
}

static struct br_promise *after_put(void *user) {
    struct br_printer *printer = user;
    if (--printer->pending == 0)
        announce(printer->settings->callbacks, false);
    return NULL;
}

struct br_promise *br__printer_put(struct br_printer *printer, uint64_t order,
                                   struct br_capture output[2]) {
    struct br_runtime *runtime = printer->host->runtime;
    if (!printer->settings->keep_order && !br__capture_length(&output[0]) &&
        !br__capture_length(&output[1]))
        return br_promise_resolved(runtime, NULL, NULL);
    struct put *put = malloc(sizeof *put);
    if (!put)
        return br_promise_rejected(runtime, br_error_no_memory());
    *put = (struct put){printer, order, {output[0], output[1]}};
    output[0] = output[1] = (struct br_capture){0};
    atomic_fetch_add(&printer->refs, 1);
    if (printer->pending++ == 0)
        announce(printer->settings->callbacks, true);
    const struct br_call call = {
        .run = run, .release = release_put, .signal = printer->give_up, .user = put};
    return br_promise_finally(br_workers_call(printer->thread, &call), after_put, printer);
}

struct br_error *br__printer_new(struct br_step_host *host,
                                 const struct br_command_settings *settings,
                                 struct br_signal *give_up, struct br_printer **out) {
    struct br_printer *printer = *out = malloc(sizeof *printer);
    if (!printer)
        return br_error_no_memory();
    *printer = (struct br_printer){
        .refs = 1,
        .host = host,
        .give_up = give_up,
        .settings = settings,
        .run = br__run_state_ref(host->run),
        .targets = {settings->output_fd, STDERR_FILENO},
    };
    return br_workers_new(host->runtime, &(struct br_workers_options){.queue_limit = SIZE_MAX},
                          &printer->thread);
}

void br__printer_free(struct br_printer *printer) {
    if (!printer)
        return;
    br_workers_free(printer->thread);
    release_printer(printer);
}
