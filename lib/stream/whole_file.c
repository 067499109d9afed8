#include "stream/whole_file.h"

#include <batchrun/io.h>

#include <stdlib.h>

#include "async/runtime.h"
#include "base/cpus.h"
#include "base/text.h"

enum { LEAST_THREADS = 4 };

/* Between two blocks, the read can be stopped. */
#define LARGEST_BLOCK (4 * BR_MIB)

static struct br_error *check_size(uint64_t size, uint64_t max_size) {
    uint64_t most = max_size ? max_size : BR_GIB;
    if (size <= most)
        return NULL;
    return br_error_new(BR_TOO_LARGE, "is larger than %s, the most that is read into memory",
                        br__text_size(most).text);
}

/* The size is only a first guess, since a file such as those in /proc claims to be empty. */
static struct br_error *read_to_end(struct br_file *file, uint64_t max_size, struct br_buf *out) {
    size_t wanted = (size_t)file->stamp.size + 1;
    for (size_t got = 1; got; wanted = 1) {
        if (!br__buf_reserve(out, wanted))
            return br_error_no_memory();
        size_t room = BR_MIN(out->capacity - out->length - 1, LARGEST_BLOCK);
        struct br_error *err =
            file->stream.read(&file->stream, out->data + out->length, room, &got);
        if (err || (err = check_size(out->length += got, max_size)))
            return err;
    }
    return NULL;
}

struct br_error *br__whole_file_read(const struct br_whole_file *whole, struct br_buf *out,
                                     struct br_stamp *stamp) {
    br__buf_clear(out);
    struct br_file file;
    struct br_error *err = br__file_open(&file, whole->path, whole->worker);
    if (!err)
        err = check_size(file.stamp.size, whole->max_size);
    if (!err && file.stamp.size > BR_MIB)
        err = br__loan_raise(whole->loan, (size_t)file.stamp.size, whole->worker);
    if (!err)
        err = read_to_end(&file, whole->max_size, out);
    if (!err)
        err = br__file_check_unchanged(&file);
    *stamp = file.stamp;
    br__file_close(&file);
    return err;
}

struct request {
    uint64_t max_size;
    char path[];
};

static void free_bytes(void *value) {
    struct br_bytes *bytes = value;
    free((char *)bytes->data);
    free(bytes);
}

static struct br_error *read_on_thread(struct br_worker *worker, void *user, void **value) {
    const struct request *request = user;
    const struct br_whole_file whole = {request->path, request->max_size, &(struct br_loan){0},
                                        worker};
    struct br_buf content = {0};
    struct br_error *err = br__whole_file_read(&whole, &content, &(struct br_stamp){0});
    struct br_bytes *bytes = err ? NULL : malloc(sizeof *bytes);
    if (bytes) {
        bytes->length = content.length;
        bytes->data = br__buf_take(&content);
        *value = bytes;
    }
    br__buf_release(&content);
    if (!err && (!bytes || !bytes->data))
        err = br_error_no_memory();
    return br_error_wrap(err, "cannot read '%s'", request->path);
}

static void free_threads(void *threads) {
    br_workers_free(threads);
}

static struct br_error *find_threads(struct br_runtime *runtime, struct br_workers **out) {
    struct br_service *service = &runtime->services[BR_SERVICE_FILES];
    if ((*out = service->state))
        return NULL;
    const struct br_workers_options options = {.threads = BR_MAX(br__cpu_count(), LEAST_THREADS),
                                               .queue_limit = SIZE_MAX};
    struct br_error *err = br_workers_new(runtime, &options, out);
    *service = (struct br_service){*out, free_threads};
    return err;
}

struct br_promise *br_read_file(struct br_runtime *runtime, const char *path,
                                const struct br_read_file_options *options) {
    const struct br_read_file_options given = options ? *options : (struct br_read_file_options){0};
    struct br_workers *threads;
    struct br_error *err = find_threads(runtime, &threads);
    if (err)
        return br_promise_rejected(runtime, err);
    size_t size = strlen(path) + 1;
    struct request *request = malloc(sizeof *request + size);
    if (!request)
        return br_promise_rejected(runtime, br_error_no_memory());
    request->max_size = given.max_size;
    memcpy(request->path, path, size);
    const struct br_call call = {.run = read_on_thread,
                                 .destroy = free_bytes,
                                 .release = free,
                                 .signal = given.signal,
                                 .user = request};
    return br_workers_call(threads, &call);
}
