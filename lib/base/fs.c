#include "base/fs.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/path.h"

#define UNIQUE_PREFIX ".batchrun-"
#define UNIQUE_SUFFIX ".tmp"

static int64_t nanoseconds(struct timespec time) {
    return (int64_t)((uint64_t)time.tv_sec * 1000000000U + (uint64_t)time.tv_nsec);
}

struct br_stamp br__stamp_of(const struct stat *status) {
    return (struct br_stamp){
        .device = status->st_dev,
        .inode = status->st_ino,
        .size = (uint64_t)status->st_size,
        .modified_ns = nanoseconds(status->st_mtim),
        .changed_ns = nanoseconds(status->st_ctim),
    };
}

struct br_stamp br__stamp_at(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? br__stamp_of(&status)
                                                               : (struct br_stamp){0};
}

bool br__stamp_equal(const struct br_stamp *a, const struct br_stamp *b) {
    return a->device == b->device && a->inode == b->inode && a->size == b->size &&
           a->modified_ns == b->modified_ns;
}

int br__fs_write(int fd, const void *bytes, size_t length) {
    for (const char *at = bytes; length;) {
        ssize_t written = write(fd, at, length);
        if (written >= 0) {
            at += written;
            length -= (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return -errno;
        }
    }
    return 0;
}

bool br__fs_wait_for_lock(unsigned *tries) {
    enum { MOST_TRIES = 100, PAUSE_MICROSECONDS = 10000 };
    if (++*tries > MOST_TRIES)
        return false;
    usleep(PAUSE_MICROSECONDS);
    return true;
}

int br__fs_sync_parent(const char *path) {
    char *folder = br__path_folder(path);
    if (!folder)
        return -ENOMEM;
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int status = fd < 0 || fsync(fd) < 0 ? -errno : 0;
    if (fd >= 0)
        close(fd);
    free(folder);
    /* A write-only drop folder cannot be opened, and some file systems cannot sync a folder. */
    return status == -EACCES || status == -EINVAL ? 0 : status;
}

int br__fs_make_folders(const char *folder) {
    if (mkdir(folder, 0777) == 0 || errno == EEXIST)
        return 0;
    if (errno != ENOENT)
        return -errno;
    char *parent = br__path_folder(folder);
    if (!parent)
        return -ENOMEM;
    int status = strcmp(parent, folder) == 0 ? -ENOENT : br__fs_make_folders(parent);
    free(parent);
    if (!status && mkdir(folder, 0777) < 0 && errno != EEXIST)
        status = -errno;
    return status;
}

bool br__fs_lacks_links(int status) {
    return status == -EPERM || status == -ENOTSUP || status == -ENOSYS || status == -EMLINK;
}

/* Takes the name with an empty file, so that the rename replaces only that. */
static int rename_over_placeholder(const char *from, const char *to) {
    int fd = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return -errno;
    close(fd);
    if (rename(from, to) == 0)
        return 0;
    int status = -errno;
    /* Over a network, a rename that is reported as failed may have happened. */
    if (br__stamp_at(to).size == 0)
        unlink(to);
    return status;
}

int br__fs_rename_new(const char *from, const char *to) {
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return 0;
    if (errno != EINVAL && errno != ENOSYS && errno != ENOTSUP)
        return -errno;
    /* NFS lacks the flag, but a link never replaces anything either. */
    if (link(from, to) < 0)
        return br__fs_lacks_links(-errno) ? rename_over_placeholder(from, to) : -errno;
    if (unlink(from) == 0)
        return 0;
    int status = -errno;
    unlink(to);
    return status;
}

char *br__fs_unique_path(const char *folder) {
    unsigned char random[8];
    arc4random_buf(random, sizeof random);
    struct br_buf name = {0};
    br__buf_add_text(&name, folder);
    br__path_add(&name, UNIQUE_PREFIX);
    br__buf_add_hex(&name, random, sizeof random);
    br__buf_add_text(&name, UNIQUE_SUFFIX);
    return br__buf_take(&name);
}

int br__fs_replace_link(const char *path, const char *target) {
    char *folder = br__path_folder(path), *temporary = folder ? br__fs_unique_path(folder) : NULL;
    free(folder);
    if (!temporary)
        return -ENOMEM;
    int status = symlink(target, temporary) < 0 ? -errno : 0;
    if (!status && rename(temporary, path) < 0) {
        status = -errno;
        unlink(temporary);
    }
    free(temporary);
    return status;
}

struct br_error *br__fs_create_unique(const char *folder, mode_t mode, int *fd, char **path) {
    *fd = -1;
    if (!(*path = br__fs_unique_path(folder)))
        return br_error_no_memory();
    /* Not mkstemp(), whose mode 0600 ignores the umask and default ACLs. */
    if ((*fd = open(*path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode)) >= 0)
        return NULL;
    struct br_error *err = br__error_system(BR_WRITE, -errno);
    free(*path);
    *path = NULL;
    return br_error_wrap(err, "cannot create a file in '%s'", folder);
}

const char *br__fs_temporary_folder(void) {
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

struct br_error *br__fs_create_unlinked(const char *folder, int *fd) {
    if (!folder || !*folder)
        folder = br__fs_temporary_folder();
    char *path;
    struct br_error *err = br__fs_create_unique(folder, 0600, fd, &path);
    if (path)
        unlink(path);
    free(path);
    return err;
}

bool br__fs_is_unique_name(const char *name) {
    return strncmp(name, UNIQUE_PREFIX, strlen(UNIQUE_PREFIX)) == 0 &&
           strstr(name, UNIQUE_SUFFIX); /* a command's output keeps its extension after that */
}
