/*
 * NFS gives an exclusive lock only to a writer, and a source may be read-only. So a run sets a
 * mark, which is a read lock on one byte far past the end, and then looks for the marks of others.
 * Of two runs, at least the later one sees the other.
 *
 * A lock on an NFS folder never reaches the server, so there a hidden file gets the mark as well.
 * The file means nothing without a mark, and the last run to leave removes it.
 */
#include "job/source_lock.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/fs.h"

enum mark { SOLE_RUN, SHARD, REMOVER };
enum { MOST_TRIES = 1000, PAUSE_MICROSECONDS = 2000 };

#define FIRST_MARK ((off_t)1 << 62)

static struct flock range_of(short type, enum mark first, enum mark last) {
    return (struct flock){.l_type = type, .l_start = FIRST_MARK + first, .l_len = last - first + 1};
}

/* This fails on a file system without locks, where moves are still safe. */
static void set_mark(int fd, enum mark mark) {
    struct flock range = range_of(F_RDLCK, mark, mark);
    fcntl(fd, F_OFD_SETLK, &range);
}

static bool others_have_marked(int fd, enum mark first, enum mark last) {
    struct flock range = range_of(F_WRLCK, first, last);
    return fcntl(fd, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

static bool claim(int fd, bool shared) {
    set_mark(fd, shared ? SHARD : SOLE_RUN);
    return !others_have_marked(fd, SOLE_RUN, shared ? SOLE_RUN : SHARD);
}

static bool file_has_its_name(const struct br_source_lock *lock) {
    struct stat opened, named;
    return fstat(lock->file_fd, &opened) == 0 && fstatat(lock->fd, BR_LOCK_FILE, &named, 0) == 0 &&
           opened.st_ino == named.st_ino;
}

static int claim_lock_file(struct br_source_lock *lock, bool shared) {
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        lock->file_fd = openat(lock->fd, BR_LOCK_FILE,
                               O_RDONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0444);
        /* A read-only folder has only its own lock. */
        if (lock->file_fd < 0)
            return errno == EMFILE ? -EMFILE : 0;
        if (!claim(lock->file_fd, shared))
            return -EWOULDBLOCK;
        if (!others_have_marked(lock->file_fd, REMOVER, REMOVER) && file_has_its_name(lock))
            return 0;
        close(lock->file_fd);
        lock->file_fd = -1;
        usleep(PAUSE_MICROSECONDS);
    }
    return -EWOULDBLOCK;
}

static bool is_on_nfs(int fd) {
    struct statfs system;
    return fstatfs(fd, &system) == 0 && system.f_type == NFS_SUPER_MAGIC;
}

static int claim_source(struct br_source_lock *lock, bool shared) {
    struct stat status;
    bool is_folder = fstat(lock->fd, &status) == 0 && S_ISDIR(status.st_mode);
    /* This is the lock that flock(1) sees. A shared one on an NFS file would cover every mark. */
    int refusal = 0;
    if ((is_folder || !shared) && flock(lock->fd, (shared ? LOCK_SH : LOCK_EX) | LOCK_NB) < 0)
        refusal = errno;
    if (refusal == EWOULDBLOCK || !claim(lock->fd, shared))
        return -EWOULDBLOCK;
    bool needs_file = is_folder && (refusal || is_on_nfs(lock->fd));
    return needs_file ? claim_lock_file(lock, shared) : 0;
}

static int try_to_take(struct br_source_lock *lock, const char *path, bool shared) {
    *lock = (struct br_source_lock){open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), -1};
    if (lock->fd < 0)
        return -errno;
    int status = claim_source(lock, shared);
    if (status)
        br__source_lock_release(lock);
    return status;
}

int br__source_lock_take(struct br_source_lock *lock, const char *path, bool shared) {
    int status;
    unsigned tries = 0;
    do
        status = try_to_take(lock, path, shared);
    while (status == -EWOULDBLOCK && br__fs_wait_for_lock(&tries));
    return status;
}

void br__source_lock_release(struct br_source_lock *lock) {
    if (lock->file_fd >= 0) {
        set_mark(lock->file_fd, REMOVER);
        if (!others_have_marked(lock->file_fd, SOLE_RUN, REMOVER) && file_has_its_name(lock))
            unlinkat(lock->fd, BR_LOCK_FILE, 0);
        close(lock->file_fd);
    }
    close(lock->fd);
}
