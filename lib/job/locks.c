#include "job/locks.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* A shell glob can name more sources than there are descriptors. Its first ones stand for it. */
enum { MOST_LOCKS = 32 };

struct lock {
    int fd;
    dev_t device;
    ino_t inode;
};

static bool holds(const struct br_locks *locks, const struct stat *status) {
    const struct lock *held = (void *)locks->held.data;
    for (size_t i = 0; i < locks->held.length / sizeof *held; i++)
        if (held[i].device == status->st_dev && held[i].inode == status->st_ino)
            return true;
    return false;
}

static struct br_error *take(struct br_locks *locks, const char *path, bool shared) {
    struct stat status;
    if (strcmp(path, "-") == 0 || stat(path, &status) < 0 || holds(locks, &status) ||
        !(S_ISDIR(status.st_mode) || S_ISREG(status.st_mode)))
        return NULL;
    if (!br__buf_reserve(&locks->held, sizeof(struct lock)))
        return br_error_no_memory();
    struct lock lock = {open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), status.st_dev,
                        status.st_ino};
    if (lock.fd < 0)
        return NULL; /* it will fail as an item */
    br__buf_add(&locks->held, &lock, sizeof lock);
    /* Any other failure is a file system without locks, where moves are still safe. */
    if (flock(lock.fd, (shared ? LOCK_SH : LOCK_EX) | LOCK_NB) < 0 && errno == EWOULDBLOCK)
        return br_error_new(BR_USAGE, "'%s' is locked by another run that is working on it", path);
    return NULL;
}

struct br_error *br__locks_take(struct br_locks *locks, const struct br_strings *paths,
                                bool shared) {
    struct br_error *err = NULL;
    for (size_t i = 0; !err && i < BR_MIN(paths->count, MOST_LOCKS); i++)
        err = take(locks, paths->items[i], shared);
    return err;
}

void br__locks_release(struct br_locks *locks) {
    const struct lock *held = (void *)locks->held.data;
    for (size_t i = 0; i < locks->held.length / sizeof *held; i++)
        close(held[i].fd);
    br__buf_release(&locks->held);
}
