/*
 * A temporary name is new for each attempt, since a command outlives a batchrun that is killed and
 * may still be writing. It names its process, so that a later run knows when to delete it.
 */
#include "step/command/output_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/access.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/path.h"
#include "base/text.h"
#include "item/filenames.h"

#define PREFIX ".batchrun-out-"

enum { ABANDONED_AFTER_S = 24 * 60 * 60 }; /* for a file whose process cannot be asked about */

void br__output_folders_init(struct br_output_folders *folders) {
    *folders = (struct br_output_folders){.mutex = PTHREAD_MUTEX_INITIALIZER};
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    struct stat pids = {0};
    stat("/proc/self/ns/pid", &pids);
    snprintf(folders->prefix, sizeof folders->prefix, PREFIX "%08x-",
             (unsigned)br__hash_text(pids.st_ino, host));
}

void br__output_folders_release(struct br_output_folders *folders) {
    br__hash_table_release(&folders->cleared);
}

static bool is_leftover(const struct br_output_folders *folders, DIR *folder, const char *name) {
    if (strncmp(name, PREFIX, strlen(PREFIX)) != 0)
        return false;
    size_t length = strlen(folders->prefix);
    if (strncmp(name, folders->prefix, length) == 0) {
        pid_t owner = (pid_t)strtol(name + length, NULL, 10);
        return owner > 0 && kill(owner, 0) < 0 && errno == ESRCH;
    }
    struct stat status;
    return fstatat(dirfd(folder), name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           time(NULL) - status.st_ctime > ABANDONED_AFTER_S;
}

static void clear_once(struct br_output_folders *folders, const char *path) {
    const struct br_hash_key key = {.hash = br__hash_text(0, path)};
    pthread_mutex_lock(&folders->mutex);
    uint64_t *visits = br__hash_table_add(&folders->cleared, key, 0);
    bool is_first = visits && (*visits)++ == 0;
    pthread_mutex_unlock(&folders->mutex);
    DIR *folder = is_first ? opendir(path) : NULL;
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (is_leftover(folders, folder, entry->d_name))
            unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
}

struct br_error *br__output_file_name(struct br_output_file *file,
                                      const struct br_output_folders *folders) {
    const char *path = file->path;
    struct br_buf name = {0};
    br__buf_add_text(&name, *path == '-' ? "./" : "");
    br__buf_add(&name, path, (size_t)(br__path_base(path) - path));
    br__buf_printf(&name, "%s%d-%08x%08x.tmp%s", folders->prefix, getpid(), arc4random(),
                   arc4random(), path + br__filename_stem_length(path));
    file->temporary = br__buf_take(&name);
    return file->temporary ? NULL : br_error_no_memory();
}

static struct br_error *cannot_write(const struct br_output_file *file, int status) {
    return br_error_wrap(br__error_system(BR_WRITE, status), "cannot write '%s'", file->path);
}

struct br_error *br__output_file_open(struct br_output_file *file,
                                      struct br_output_folders *folders) {
    char *folder = br__path_folder(file->path);
    if (!folder)
        return br_error_no_memory();
    int status = access(folder, F_OK) == 0 ? 0 : br__fs_make_folders(folder);
    if (!status)
        clear_once(folders, folder);
    free(folder);
    struct stat old;
    /* Such as /dev/null, which the rename would replace. */
    if (!status && stat(file->path, &old) == 0 && !S_ISREG(old.st_mode))
        return br_error_new(BR_WRITE, "cannot write '%s': it is not a regular file", file->path);
    return status ? cannot_write(file, status) : br__output_file_name(file, folders);
}

/* A file that is made again must not become more readable than it was. */
static int prepare_to_replace(const struct br_output_file *file, int fd) {
    int status = access(file->path, F_OK) == 0 ? br__access_copy_all(file->path, fd) : 0;
    if (!status && fsync(fd) < 0)
        return -errno;
    return status;
}

struct br_error *br__output_file_publish(struct br_output_file *file) {
    struct stat made;
    if (lstat(file->temporary, &made) < 0 || !S_ISREG(made.st_mode))
        return br_error_new(BR_WRITE, "exited with status 0, but wrote no file at {out}");
    int fd = open(file->temporary, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    int status = fd < 0 ? -errno : prepare_to_replace(file, fd);
    if (fd >= 0)
        close(fd);
    if (!status && rename(file->temporary, file->path) < 0)
        status = -errno;
    if (!status)
        status = br__fs_sync_parent(file->path);
    return status ? cannot_write(file, status) : NULL;
}

void br__output_file_release(struct br_output_file *file) {
    if (file->temporary)
        remove(file->temporary);
    free(file->temporary);
    file->temporary = NULL;
}

void br__output_file_plan(const struct br_output_file *file, const struct br_invocation *invocation,
                          struct br_item *item) {
    char *folder = br__path_folder(file->path);
    struct br_buf line = {.failed = !folder};
    br__buf_add_text(&line, "mkdir -p -- ");
    br__text_add_shell(&line, folder ? folder : "");
    br__buf_add_text(&line, " && ");
    br__invocation_add_line(&line, invocation);
    br__buf_add_text(&line, " && mv -- ");
    br__text_add_shell(&line, file->temporary);
    br__buf_add_char(&line, ' ');
    br__text_add_shell(&line, file->path);
    br__item_fail(item, br__buf_error(&line));
    br__item_plan(item, br__buf_text(&line));
    br__buf_release(&line);
    free(folder);
}
