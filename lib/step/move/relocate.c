#include "step/move/relocate.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "base/access.h"
#include "base/error.h"
#include "base/path.h"
#include "base/temporary_file.h"
#include "item/filenames.h"
#include "stream/file.h"

/* Gives `what` the name `to`, or returns -EEXIST. */
typedef int place_fn(const void *what, const char *to);

static int place_file(const void *path, const char *to) {
    return br__fs_rename_new(path, to);
}

static int place_temporary(const void *fd, const char *to) {
    return br__temporary_file_link(*(const int *)fd, to);
}

static int place_link(const void *target, const char *to) {
    return symlink(target, to) == 0 ? 0 : -errno;
}

static int check_name_is_free(const void *what, const char *to) {
    (void)what;
    struct stat status;
    return lstat(to, &status) == 0 ? -EEXIST : 0;
}

static int try_name(struct br_move *move, place_fn *place, const void *what) {
    const char *to = br__buf_text(move->to);
    if (move->to->failed)
        return -ENOMEM;
    int status = move->intend ? check_name_is_free(what, to) : 0;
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
    /* Restore the name, since the caller may try again by copying. */
    if (status) {
        br__buf_clear(to);
        br__buf_add_text(to, wanted);
    }
    free(wanted);
    return status;
}

static struct br_error *write_error(int status) {
    return status ? br__error_system(BR_WRITE, status) : NULL;
}

static struct br_error *copy_durably(const struct br_file *file, const char *from, int fd) {
    struct stat status;
    if (fstat(file->fd, &status) < 0)
        return write_error(-errno);
    off_t offset = 0;
    for (ssize_t count; (count = sendfile(fd, file->fd, &offset, 4 * BR_MIB));) {
        struct br_error *err = count < 0 ? write_error(-errno) : br_worker_check(file->worker);
        if (err)
            return err;
    }
    struct br_error *err = write_error(br__access_copy_all(from, fd));
    if (err)
        return br_error_wrap(err, "cannot copy its permissions and attributes");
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

/* Sets *needs_name instead of failing, if the file system cannot name a temporary file. */
static struct br_error *copy_temporary(struct br_move *move, const struct br_file *file,
                                       const char *folder, bool *needs_name) {
    int fd = br__temporary_file_open(folder, 0600);
    *needs_name = fd < 0;
    if (fd < 0)
        return NULL;
    struct br_error *err = copy_durably(file, move->from, fd);
    int status = err ? 0 : place_under_free_name(move, place_temporary, &fd);
    close(fd);
    *needs_name = br__fs_lacks_links(status);
    return err || *needs_name ? err : write_error(status);
}

static struct br_error *copy_named(struct br_move *move, const struct br_file *file,
                                   const char *folder) {
    int fd;
    char *temporary;
    struct br_error *err = br__fs_create_unique(folder, 0600, &fd, &temporary);
    if (err)
        return err;
    err = copy_durably(file, move->from, fd);
    close(fd);
    if (!err)
        err = write_error(place_under_free_name(move, place_file, temporary));
    if (err)
        unlink(temporary);
    free(temporary);
    return err;
}

static struct br_error *move_by_copy(struct br_move *move, const char *folder) {
    struct br_file file;
    bool needs_name = false;
    struct br_error *err = br__file_open(&file, move->from, move->worker);
    if (!err)
        err = copy_temporary(move, &file, folder, &needs_name);
    if (needs_name)
        err = copy_named(move, &file, folder);
    br__file_close(&file);
    return err ? err : remove_original(move->from, br__buf_text(move->to), &file.stamp);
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

static int make_folder_like(const char *model, const char *folder) {
    if (mkdir(folder, 0700) < 0)
        return errno == EEXIST ? 0 : -errno;
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    int status = fd < 0 ? -errno : br__access_copy_all(model, fd);
    if (fd >= 0)
        close(fd);
    if (status)
        rmdir(folder);
    return status;
}

/* Both paths end in the same folders, so each new folder copies the access of the old one. */
static int make_folders(struct br_move *move) {
    char *from = strdup(move->from), *to = strdup(br__buf_text(move->to));
    int status = from && to ? 0 : -ENOMEM;
    for (char *slash = from ? from + move->relative : NULL; !status && (slash = strchr(slash, '/'));
         slash++) {
        char *twin = to + move->to->length - strlen(slash);
        *slash = *twin = '\0';
        status = make_folder_like(from, to);
        *slash = *twin = '/';
    }
    free(from);
    free(to);
    return status;
}

struct br_error *br__relocate(struct br_move *move) {
    if (move->pretend)
        return write_error(place_under_free_name(move, check_name_is_free, move->from));
    char *folder = br__path_folder(br__buf_text(move->to));
    if (!folder)
        return br_error_no_memory();
    struct br_error *err = access(folder, F_OK) == 0 ? NULL : write_error(make_folders(move));
    struct stat status;
    if (!err)
        err = lstat(move->from, &status) == 0 && S_ISLNK(status.st_mode) ? move_link(move)
                                                                         : move_file(move, folder);
    free(folder);
    return err;
}
