#include "item/body.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/access.h"
#include "base/error.h"
#include "base/fs.h"
#include "base/list.h"
#include "base/temporary_file.h"
#include "base/text.h"
#include "mirror/parts.h"

#define BLOCK_SIZE (128 * BR_KIB)
#define FLUSH_SIZE (4 * BR_MIB)
#define STORE_MEMORY (16 * BR_MIB)

struct br_body_store *br__body_store_new(const char *folder) {
    const char *chosen = folder ? folder : br__fs_temporary_folder();
    size_t size = strlen(chosen) + 1;
    struct br_body_store *store = calloc(1, sizeof *store + size);
    if (!store)
        return NULL;
    store->refs = 1;
    store->is_for_saving = folder;
    store->mode = folder ? 0666 : 0600;
    pthread_mutex_init(&store->mutex, NULL);
    br__list_init(&store->files);
    memcpy(store->folder, chosen, size);
    return store;
}

struct br_body_store *br__body_store_ref(struct br_body_store *store) {
    atomic_fetch_add(&store->refs, 1);
    return store;
}

void br__body_store_release(struct br_body_store *store) {
    if (atomic_fetch_sub(&store->refs, 1) != 1)
        return;
    pthread_mutex_destroy(&store->mutex);
    free(store);
}

void br__body_store_sweep(struct br_body_store *store) {
    pthread_mutex_lock(&store->mutex);
    struct br_buf paths = store->unwanted_files;
    store->unwanted_files = (struct br_buf){0};
    store->has_unwanted_files = false;
    pthread_mutex_unlock(&store->mutex);
    for (size_t at = 0; at < paths.length; at += strlen(paths.data + at) + 1)
        unlink(paths.data + at);
    br__buf_release(&paths);
}

void br__body_store_close(struct br_body_store *store) {
    if (!store)
        return;
    pthread_mutex_lock(&store->mutex);
    store->closed = true;
    for (struct br_link *link; (link = br__list_shift(&store->files));)
        unlink(BR_CONTAINER(link, struct br_body, link)->path);
    pthread_mutex_unlock(&store->mutex);
    br__body_store_sweep(store);
    br__body_store_release(store);
}

/* False if the store has closed, and so would never delete the file. */
static bool list_file(struct br_body *body) {
    pthread_mutex_lock(&body->store->mutex);
    bool open = !body->store->closed;
    if (open)
        br__list_append(&body->store->files, &body->link);
    pthread_mutex_unlock(&body->store->mutex);
    return open;
}

static void unlist_file(struct br_body *body) {
    pthread_mutex_lock(&body->store->mutex);
    br__list_remove(&body->link);
    pthread_mutex_unlock(&body->store->mutex);
}

/* A file that is not listed is a part, or has been moved or deleted already. */
static void leave_file_to_sweep(struct br_body *body) {
    struct br_body_store *store = body->store;
    pthread_mutex_lock(&store->mutex);
    if (body->link.next) {
        br__list_remove(&body->link);
        br__buf_add(&store->unwanted_files, body->path, strlen(body->path) + 1);
        store->has_unwanted_files = true;
        if (store->unwanted_files.failed)
            unlink(body->path);
    }
    pthread_mutex_unlock(&store->mutex);
}

struct br_body *br__body_new(struct br_body_store *store) {
    struct br_body *body = malloc(sizeof *body);
    if (!body)
        return NULL;
    *body = (struct br_body){.refs = 1, .largest = UINT64_MAX, .store = store, .fd = -1};
    if (store)
        br__body_store_ref(store);
    return body;
}

struct br_body *br__body_new_like(const struct br_body *model) {
    struct br_body *body = br__body_new(model->store);
    if (!body || !(body->name = strdup(model->name))) {
        br__body_release(body);
        return NULL;
    }
    body->format = model->format;
    body->packing = model->packing;
    body->largest = model->largest;
    memcpy(body->charset, model->charset, sizeof body->charset);
    return body;
}

static struct br_error *write_failure(const struct br_body *body, int status) {
    if (!status)
        return NULL;
    return br_error_wrap(br__error_system(BR_WRITE, status), "cannot write to '%s'",
                         body->store->folder);
}

static struct br_error *create_file(struct br_body *body) {
    const struct br_body_store *store = body->store;
    struct br_error *err = br__fs_create_unique(store->folder, store->mode, &body->fd, &body->path);
    if (err || list_file(body))
        return err;
    unlink(body->path);
    return br_error_new(BR_CANCELLED, "the run has ended");
}

/* Where the file system allows it, not even `kill -9` then leaves the file behind. */
static void swap_for_unnamed_file(struct br_body *body) {
    int fd = br__temporary_file_open(body->store->folder, body->store->mode);
    if (fd < 0)
        return;
    close(body->fd);
    unlink(body->path);
    body->fd = fd;
    body->is_unnamed = true;
}

/* Another download may have the part, and this one then does without. */
static struct br_error *create_growing_file(struct br_body *body) {
    if (body->part && (body->fd = br__part_file_open(body->part, true)) >= 0)
        return (body->path = strdup(body->part)) ? NULL : br_error_no_memory();
    free(body->part);
    body->part = NULL;
    struct br_error *err = create_file(body);
    if (!err)
        swap_for_unnamed_file(body);
    return err;
}

static struct br_error *reopen_file(struct br_body *body) {
    if (!body->path && !(body->path = strdup(body->part)))
        return br_error_no_memory();
    body->fd =
        body->part ? br__part_file_open(body->path, false) : open(body->path, O_WRONLY | O_CLOEXEC);
    off_t offset = (off_t)body->resumed_at;
    if (body->fd >= 0 && lseek(body->fd, 0, SEEK_END) >= offset &&
        lseek(body->fd, offset, SEEK_SET) >= 0)
        return NULL;
    return br_error_new(BR_CHANGED, "the start of the download is gone");
}

static int write_buffer(const struct br_body *body, struct br_buf *buffer) {
    int status = br__fs_write(body->fd, buffer->data, buffer->length);
    br__buf_clear(buffer);
    return status;
}

static int close_file(struct br_body *body, int status) {
    if (close(body->fd) < 0 && !status)
        status = -errno;
    body->fd = -1;
    br__buf_release(&body->block);
    br__buf_release(&body->bytes);
    return status;
}

struct br_error *br__body_check_length(uint64_t length, uint64_t largest) {
    if (length <= largest)
        return NULL;
    return br_error_new(BR_TOO_LARGE, "the body is larger than %s; see --max-size",
                        br__text_size(largest).text);
}

void br__body_expect(struct br_body *body, uint64_t length) {
    if (length)
        br__buf_reserve(&body->bytes, (size_t)BR_MIN(length, BLOCK_SIZE));
}

struct br_error *br__body_add(struct br_body *body, const char *bytes, size_t length) {
    body->length += length;
    struct br_error *err = br__body_check_length(body->length, body->largest);
    if (err)
        return err;
    br__buf_add(&body->bytes, bytes, length);
    return br__buf_error(&body->bytes);
}

bool br__body_take_block(struct br_body *body) {
    if (body->bytes.length < BLOCK_SIZE)
        return false;
    struct br_buf empty = body->block;
    body->block = body->bytes;
    body->bytes = empty;
    return true;
}

/* The disk works while the download goes on, so the sync before it is saved has little left. */
static void flush_early(struct br_body *body, size_t written) {
    body->unflushed += written;
    if (body->unflushed < FLUSH_SIZE || !body->store->is_for_saving)
        return;
    body->unflushed = 0;
    sync_file_range(body->fd, 0, 0, SYNC_FILE_RANGE_WRITE);
}

struct br_error *br__body_write_block(struct br_body *body) {
    size_t length = body->block.length;
    if (!body->failure && body->fd < 0)
        body->failure = body->is_resumed ? reopen_file(body) : create_growing_file(body);
    if (!body->failure)
        body->failure = write_failure(body, write_buffer(body, &body->block));
    if (!body->failure)
        flush_early(body, length);
    return br_error_ref(body->failure);
}

static struct br_error *write_rest(struct br_body *body) {
    struct br_error *err = br__body_write_block(body);
    if (err)
        return err;
    int status = write_buffer(body, &body->bytes);
    if (!status && body->is_unnamed)
        status = br__temporary_file_link(body->fd, body->path);
    body->is_unnamed = false;
    return write_failure(body, status);
}

struct br_error *br__body_close(struct br_body *body) {
    return body->fd < 0 ? NULL : write_failure(body, close_file(body, 0));
}

struct br_error *br__body_pause(struct br_body *body) {
    struct br_error *err = write_rest(body);
    return br__error_first(err, br__body_close(body));
}

void br__body_resume(struct br_body *body, uint64_t offset) {
    body->is_resumed = true;
    body->length = body->resumed_at = offset;
}

/* The part is renamed while it is still locked, so no other download can write to it afterwards. */
static int take_part(struct br_body *body) {
    char *path = br__fs_unique_path(body->store->folder);
    if (!path)
        return -ENOMEM;
    if (ftruncate(body->fd, (off_t)body->length) < 0 || rename(body->path, path) < 0) {
        int status = -errno;
        free(path);
        return status;
    }
    free(body->path);
    body->path = path;
    return list_file(body) ? 0 : -ECANCELED;
}

static bool is_all_in_memory(const struct br_body *body) {
    return !body->is_resumed && body->bytes.length == body->length;
}

bool br__body_finish_in_memory(struct br_body *body) {
    if (!is_all_in_memory(body) || body->store->held + body->bytes.capacity > STORE_MEMORY)
        return false;
    body->held = body->bytes.capacity;
    body->store->held += body->held;
    return true;
}

struct br_error *br__body_finish(struct br_body *body) {
    if (br__body_finish_in_memory(body))
        return NULL;
    bool is_small = is_all_in_memory(body);
    struct br_error *err = is_small ? create_file(body) : NULL;
    if (!err)
        err = write_rest(body);
    if (!err && body->part && !is_small)
        err = write_failure(body, take_part(body));
    return br__error_first(err, br__body_close(body));
}

static int take_over_access(const struct br_body *body, const char *model) {
    struct stat old;
    if (lstat(model, &old) < 0 || !S_ISREG(old.st_mode))
        return 0;
    return br__access_copy(model, body->fd);
}

struct br_error *br__body_write_out(struct br_body *body, const char *model, bool syncs,
                                    struct br_stamp *stamp) {
    struct br_error *err = body->path ? NULL : create_file(body);
    if (err)
        return err;
    if (body->fd < 0 && (body->fd = open(body->path, O_RDONLY | O_CLOEXEC)) < 0)
        return write_failure(body, -errno);
    int status = write_buffer(body, &body->bytes);
    if (!status)
        status = take_over_access(body, model);
    /* In this order, since a file server sets the time only when it gets the bytes. */
    struct stat written = {0};
    if (!status && ((syncs && fsync(body->fd) < 0) || fstat(body->fd, &written) < 0))
        status = -errno;
    *stamp = br__stamp_of(&written);
    body->store->held -= body->held;
    body->held = 0;
    return write_failure(body, close_file(body, status));
}

int br__body_move(struct br_body *body, const char *path) {
    if (rename(body->path, path) < 0)
        return -errno;
    unlist_file(body);
    return 0;
}

struct br_body *br__body_ref(struct br_body *body) {
    if (body)
        atomic_fetch_add(&body->refs, 1);
    return body;
}

void br__body_release(struct br_body *body) {
    if (!body || atomic_fetch_sub(&body->refs, 1) != 1)
        return;
    if (body->fd >= 0)
        close(body->fd);
    if (body->path && body->store)
        leave_file_to_sweep(body);
    if (body->store) {
        body->store->held -= body->held;
        br__body_store_release(body->store);
    }
    free(body->path);
    free(body->part);
    free(body->name);
    br_error_free(body->failure);
    br__buf_release(&body->block);
    br__buf_release(&body->bytes);
    free(body);
}
