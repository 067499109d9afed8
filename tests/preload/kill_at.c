/* Kills the process just before its call number $KILL_AT that writes, syncs or renames. */
#include <dlfcn.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define NEXT(name) (count_call(), (__typeof__(name) *)dlsym(RTLD_NEXT, #name))

static void count_call(void) {
    static atomic_long calls;
    const char *chosen = getenv("KILL_AT");
    if (chosen && ++calls == strtol(chosen, NULL, 10))
        kill(getpid(), SIGKILL);
}

ssize_t write(int fd, const void *buf, size_t n) {
    return NEXT(write)(fd, buf, n);
}

int fsync(int fd) {
    return NEXT(fsync)(fd);
}

int fdatasync(int fildes) {
    return NEXT(fdatasync)(fildes);
}

int rename(const char *old, const char *new) {
    return NEXT(rename)(old, new);
}
