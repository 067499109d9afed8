/*
 * A network share: each file whose name ends in ".slow" takes 4 ms to read. With SLOW_SPINS set,
 * that time goes by on a CPU, as it does for a file that is hard to check.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { DELAY_US = 4000 };

static long long now_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

static void delay(int fd) {
    char link[64], path[4096];
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    ssize_t length = readlink(link, path, sizeof path);
    if (length < 5 || memcmp(path + length - 5, ".slow", 5) != 0)
        return;
    long long end = now_us() + DELAY_US;
    if (!getenv("SLOW_SPINS"))
        usleep(DELAY_US);
    while (now_us() < end)
        continue;
}

ssize_t read(int fd, void *buf, size_t nbytes) {
    delay(fd);
    return syscall(SYS_read, fd, buf, nbytes);
}

ssize_t pread64(int fd, void *buf, size_t nbytes, off64_t offset) {
    delay(fd);
    return syscall(SYS_pread64, fd, buf, nbytes, offset);
}
