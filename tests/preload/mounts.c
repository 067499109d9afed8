/*
 * Preloaded into batchrun by verdict_disk_test.c, to give it the rules of another kind of mount.
 * $MOUNT is one of:
 *   nfs    an exclusive flock needs a descriptor that is open for writing
 *   fuse   there are no hard links, no flags for a rename and no extended attributes to set
 */
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

static bool is_mount(const char *kind) {
    const char *mount = getenv("MOUNT");
    return mount && strcmp(mount, kind) == 0;
}

static int refuse(int why) {
    errno = why;
    return -1;
}

int flock(int fd, int operation) {
    if (is_mount("nfs") && (operation & LOCK_EX) && (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY)
        return refuse(EBADF);
    return (int)syscall(SYS_flock, fd, operation);
}

int renameat2(int oldfd, const char *old, int newfd, const char *new, unsigned flags) {
    if (is_mount("fuse") && flags)
        return refuse(EINVAL);
    return (int)syscall(SYS_renameat2, oldfd, old, newfd, new, flags);
}

int linkat(int fromfd, const char *from, int tofd, const char *to, int flags) {
    if (is_mount("fuse"))
        return refuse(EPERM);
    return (int)syscall(SYS_linkat, fromfd, from, tofd, to, flags);
}

int link(const char *from, const char *to) {
    return linkat(AT_FDCWD, from, AT_FDCWD, to, 0);
}

int fsetxattr(int fd, const char *name, const void *value, size_t size, int flags) {
    if (is_mount("fuse"))
        return refuse(ENOTSUP);
    return (int)syscall(SYS_fsetxattr, fd, name, value, size, flags);
}
