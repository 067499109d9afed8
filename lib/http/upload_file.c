#include "http/upload_file.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "stream/file.h"

#define BLOCK_BYTES (512 * BR_KIB)

/* A thread that was given up may wake at any time, so each read holds a reference. */
struct br_upload_file {
    atomic_uint refs;
    struct br_workers *workers;
    struct br_signal *signal;
    struct br_waiter waiter;
    br_block_fn *on_block;
    void *user;
    bool is_reading;
    const char *frame; /* borrowed from the upload, and not for the worker */
    size_t frame_length, frame_taken, file_at;

    /* During a read, these are the worker's. */
    char *path;
    struct br_stamp stamp;
    struct br_file input;
    size_t length, taken;
    char block[];
};

static struct br_error *open_input(struct br_upload_file *file) {
    struct br_error *err = br__file_open(&file->input, file->path, NULL);
    if (err || br__stamp_equal(&file->input.stamp, &file->stamp))
        return err;
    return br_error_retryable(br_error_new(BR_CHANGED, "changed while it was waiting to be sent"));
}

/* The last block is held back if the file has changed, so the server never gets it whole. */
static struct br_error *read_block(struct br_worker *worker, void *user, void **value) {
    (void)worker, (void)value;
    struct br_upload_file *file = user;
    struct br_file *input = &file->input;
    size_t room = (size_t)BR_MIN(BLOCK_BYTES, file->stamp.size - input->offset);
    struct br_error *err = input->offset ? NULL : open_input(file);
    file->length = file->taken = 0;
    if (!err && room)
        err = input->stream.read(&input->stream, file->block, room, &file->length);
    if (err || (file->length && input->offset < file->stamp.size))
        return err;
    err = br__file_check_unchanged(input);
    if (!err && input->offset < file->stamp.size)
        err = br_error_new(BR_UNREADABLE, "holds fewer bytes than its size says");
    br__file_close(input);
    return err;
}

static void drop_reference(void *user) {
    struct br_upload_file *file = user;
    if (--file->refs)
        return;
    br__file_close(&file->input);
    free(file->path);
    free(file);
}

static void on_read(struct br_promise *settled, void *user) {
    struct br_upload_file *file = user;
    file->is_reading = false;
    file->on_block(br_promise_error(settled), file->user);
}

static void start_read(struct br_upload_file *file) {
    const struct br_call call = {
        .run = read_block, .release = drop_reference, .signal = file->signal, .user = file};
    file->refs++;
    file->is_reading = true;
    br_promise_await(br_workers_call(file->workers, &call), &file->waiter, on_read, file);
}

struct br_upload_file *br__upload_file_open(struct br_runtime *runtime, struct br_workers *workers,
                                            const struct br_http_upload *upload,
                                            br_block_fn *on_block, void *user) {
    struct br_upload_file *file = malloc(sizeof *file + BR_MIN(BLOCK_BYTES, upload->length));
    if (!file)
        return NULL;
    *file = (struct br_upload_file){.refs = 1,
                                    .workers = workers,
                                    .signal = br_signal_new(runtime),
                                    .on_block = on_block,
                                    .user = user,
                                    .frame = upload->frame,
                                    .frame_length = upload->length - upload->stamp->size,
                                    .file_at = upload->file_at,
                                    .path = strdup(upload->path),
                                    .stamp = *upload->stamp};
    if (!file->signal || !file->path) {
        br__upload_file_release(file);
        return NULL;
    }
    start_read(file);
    return file;
}

const char *br__upload_file_whole(const struct br_upload_file *file) {
    return !file->frame_length && file->length == file->stamp.size ? file->block : NULL;
}

static size_t take_frame(struct br_upload_file *file, size_t end, char *into, size_t room) {
    size_t count = BR_MIN(room, end - file->frame_taken);
    if (count)
        memcpy(into, file->frame + file->frame_taken, count);
    file->frame_taken += count;
    return count;
}

size_t br__upload_file_take(struct br_upload_file *file, char *into, size_t room) {
    if (file->is_reading)
        return 0;
    if (file->frame_taken < file->file_at)
        return take_frame(file, file->file_at, into, room);
    if (file->taken == file->length)
        return take_frame(file, file->frame_length, into, room);
    size_t count = BR_MIN(room, file->length - file->taken);
    memcpy(into, file->block + file->taken, count);
    file->taken += count;
    if (file->taken == file->length && file->input.offset < file->stamp.size)
        start_read(file);
    return count;
}

bool br__upload_file_is_reading(const struct br_upload_file *file) {
    return file && file->is_reading;
}

void br__upload_file_cancel(struct br_upload_file *file) {
    br_signal_abort(file->signal, br_error_new(BR_CANCELLED, "the upload has ended"));
}

void br__upload_file_release(struct br_upload_file *file) {
    if (!file)
        return;
    br_signal_release(file->signal);
    drop_reference(file);
}
