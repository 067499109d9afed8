#include "step/relocate.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "base/error.h"
#include "base/nameless.h"
#include "base/path.h"
#include "item/filenames.h"
#include "stream/file.h"

/* Gives `what` the name `to`, or returns -EEXIST. */
typedef int place_fn(const void *what, const char *to);

static int place_file(const void *path, const char *to) {
    return br__fs_rename_new(path, to);
}

static int place_nameless(const void *fd, const char *to) {
    return br__nameless_link(*(const int *)fd, to);
}

static int place_link(const void *target, const char *to) {
    return symlink(target, to) == 0 ? 0 : -errno;
}

static int place_nothing(const void *what, const char *to) {
    (void)what;
    struct stat status;
    return lstat(to, &status) == 0 ? -EEXIST : 0;
}

static int try_name(struct br_move *move, place_fn *place, const void *what) {
    const char *to = br__buf_text(move->to);
    int status = move->to->failed ? -ENOMEM : move->intend ? place_nothing(what, to) : 0;
    if (!status && move->intend)
        status = move->intend(move, to);
    return status ? status : place(what, to);
}

/* Tries "a.csv.gz", then "a.1.csv.gz" and so on, so the file keeps its format. */
static int place_under_free_name(struct br_move *move, place_fn *place, const void *what) {
    struct br_buf *to = move->to;
    int status = try_name(move, place, what);
    if (status != -EEXIST)
        return status;
    char *wanted = br__buf_take(to);
    if (!wanted)
        return -ENOMEM;
    size_t stem = br__filename_stem_length(wanted);
    for (unsigned number = 1; status == -EEXIST; number++) {
        br__buf_clear(to);
        br__buf_printf(to, "%.*s.%u%s", (int)stem, wanted, number, wanted + stem);
        status = try_name(move, place, what);
    }
    free(wanted);
    return status;
}

static struct br_error *write_error(int status) {
    return status ? br__error_system(BR_WRITE, status) : NULL;
}

static struct br_error *copy_durably(const struct br_file *file, int fd) {
    struct stat status;
    if (fstat(file->fd, &status) < 0)
        return write_error(-errno);
    for (ssize_t count; (count = sendfile(fd, file->fd, NULL, 4 * BR_MIB));) {
        struct br_error *err = count < 0 ? write_error(-errno) : br_worker_check(file->worker);
        if (err)
            return err;
    }
    /* As with mv, an owner or a mode that cannot be kept does not stop the move. */
    bool same_owner = fchown(fd, status.st_uid, status.st_gid) == 0;
    fchmod(fd, status.st_mode & (same_owner ? 07777 : 0777));
    futimens(fd, (struct timespec[]){status.st_atim, status.st_mtim});
    return fsync(fd) < 0 ? write_error(-errno) : NULL;
}

/* The original goes only when the new name is durable, and only if it is still what was copied. */
static struct br_error *remove_original(const char *from, const char *to,
                                        const struct br_stamp *copied) {
    struct br_error *err = write_error(br__fs_sync_parent(to));
    if (!err && copied)
        err = br__file_check_still(from, copied);
    if (!err && unlink(from) < 0)
        err = br_error_wrap(write_error(-errno), "cannot remove the original");
    /* If someone else removed the original meanwhile, the copy is all there is. */
    if (err && access(from, F_OK) == 0)
        unlink(to);
    return err;
}

static struct br_error *move_by_copy(struct br_move *move, const char *folder) {
    struct br_file file;
    char *temporary = NULL;
    struct br_error *err = br__file_open(&file, move->from, move->worker);
    int fd = err ? -1 : br__nameless_open(folder, 0600);
    if (!err && fd < 0)
        err = br__fs_create_unique(folder, 0600, &fd, &temporary);
    if (!err)
        err = copy_durably(&file, fd);
    br__file_close(&file);
    if (!err)
        err = write_error(temporary ? place_under_free_name(move, place_file, temporary)
                                    : place_under_free_name(move, place_nameless, &fd));
    if (fd >= 0)
        close(fd);
    if (!err)
        err = remove_original(move->from, br__buf_text(move->to), &file.stamp);
    else if (temporary)
        unlink(temporary);
    free(temporary);
    return err;
}

/* A relative link would point nowhere from its new folder. */
static struct br_error *move_link(struct br_move *move) {
    char *target = realpath(move->from, NULL);
    struct br_error *err =
        write_error(target ? place_under_free_name(move, place_link, target) : -errno);
    free(target);
    return err ? err : remove_original(move->from, br__buf_text(move->to), NULL);
}

static struct br_error *move_file(struct br_move *move, const char *folder) {
    int status = place_under_free_name(move, place_file, move->from);
    return status == -EXDEV ? move_by_copy(move, folder) : write_error(status);
}

struct br_error *br__relocate(struct br_move *move) {
    if (move->pretend)
        return write_error(place_under_free_name(move, place_nothing, move->from));
    char *folder = br__path_folder(br__buf_text(move->to));
    if (!folder)
        return br_error_no_memory();
    struct br_error *err =
        access(folder, F_OK) == 0 ? NULL : write_error(br__fs_make_folders(folder));
    struct stat status;
    if (!err)
        err = lstat(move->from, &status) == 0 && S_ISLNK(status.st_mode) ? move_link(move)
                                                                         : move_file(move, folder);
    free(folder);
    return err;
}
