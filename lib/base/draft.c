#include "base/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/fs.h"
#include "base/path.h"

#define SPILL_SIZE (256 * BR_KIB)

int br__draft_standard_descriptor(const char *path) {
    if (strcmp(path, "-") == 0)
        return STDOUT_FILENO;
    struct stat named, standard;
    if (stat(path, &named) < 0)
        return -1;
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        if (fstat(fd, &standard) == 0 && named.st_dev == standard.st_dev &&
            named.st_ino == standard.st_ino)
            return fd;
    return -1;
}

bool br__draft_is_stream(const char *path) {
    struct stat status;
    return br__draft_standard_descriptor(path) >= 0 ||
           (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

static struct br_error *open_stream(struct br_draft *draft, const char *path) {
    if ((draft->fd = br__draft_standard_descriptor(path)) >= 0)
        return NULL;
    draft->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    draft->owns_fd = draft->fd >= 0;
    return draft->owns_fd ? NULL : br__error_system(BR_WRITE, -errno);
}

static struct br_error *create_temporary(struct br_draft *draft, mode_t mode) {
    char *folder = draft->target ? br__path_folder(draft->target) : NULL;
    if (!folder)
        return br__error_system(BR_WRITE, -errno);
    struct br_error *err = br__fs_create_unique(folder, mode, &draft->fd, &draft->temporary);
    free(folder);
    draft->owns_fd = !err;
    return err;
}

struct br_error *br__draft_open(struct br_draft *draft, const char *path) {
    if (br__draft_is_stream(path))
        return open_stream(draft, path);

    struct stat old;
    bool replaces = stat(path, &old) == 0;
    if (!replaces && errno != ENOENT)
        return br__error_system(BR_WRITE, -errno);
    if (!*br__path_base(path) || (replaces && S_ISDIR(old.st_mode)))
        return br__error_system(BR_WRITE, -EISDIR);
    /* A link keeps pointing at the file, and the file keeps its permissions. */
    draft->target = replaces ? realpath(path, NULL) : strdup(path);
    struct br_error *err = create_temporary(draft, replaces ? 0600 : 0666);
    int status = !err && replaces ? br__access_copy(path, draft->fd) : 0;
    return status ? br__error_system(BR_WRITE, status) : err;
}

struct br_error *br__draft_open_for(struct br_draft *draft, const char *path,
                                    const struct br_readers *readers) {
    struct br_error *err = br__draft_open(draft, path);
    if (err || !draft->temporary || readers->circle == BR_READERS_ALL)
        return err;
    struct stat usual;
    if (fstat(draft->fd, &usual) < 0)
        return br__error_system(BR_WRITE, -errno);
    /* Someone may have opened that file already, so it only serves to show the usual mode. */
    char *target = draft->target;
    draft->target = NULL;
    br__draft_release(draft);
    draft->target = target;
    err = create_temporary(draft, 0600);
    if (!err)
        br__readers_apply(readers, draft->fd, usual.st_mode);
    return err;
}

struct br_error *br__draft_probe(const char *path) {
    struct br_draft draft = {0};
    struct br_error *err = br__draft_is_stream(path) ? NULL : br__draft_open(&draft, path);
    br__draft_release(&draft);
    return err;
}

static void write_pending(struct br_draft *draft) {
    if (!draft->status)
        draft->status = draft->pending.failed
                            ? -ENOMEM
                            : br__fs_write(draft->fd, draft->pending.data, draft->pending.length);
    br__buf_clear(&draft->pending);
    /* Start writing to disk now, so that the final fsync has little left to wait for. */
    if (draft->temporary)
        sync_file_range(draft->fd, 0, 0, SYNC_FILE_RANGE_WRITE);
}

bool br__draft_spill(struct br_draft *draft) {
    if (draft->pending.length >= SPILL_SIZE || draft->pending.failed)
        write_pending(draft);
    return !draft->status;
}

static int put_in_place(struct br_draft *draft) {
    if (fsync(draft->fd) < 0)
        return -errno;
    draft->owns_fd = false;
    if (close(draft->fd) < 0 ||
        (!draft->must_be_new && rename(draft->temporary, draft->target) < 0))
        return -errno;
    int status = draft->must_be_new ? br__fs_rename_new(draft->temporary, draft->target) : 0;
    if (status)
        return status;
    free(draft->temporary);
    draft->temporary = NULL;
    return br__fs_sync_parent(draft->target);
}

struct br_error *br__draft_publish(struct br_draft *draft) {
    write_pending(draft);
    if (!draft->status && draft->temporary)
        draft->status = put_in_place(draft);
    return draft->status ? br__error_system(BR_WRITE, draft->status) : NULL;
}

void br__draft_release(struct br_draft *draft) {
    if (draft->owns_fd)
        close(draft->fd);
    if (draft->temporary)
        unlink(draft->temporary);
    free(draft->temporary);
    free(draft->target);
    br__buf_release(&draft->pending);
    *draft = (struct br_draft){0};
}
