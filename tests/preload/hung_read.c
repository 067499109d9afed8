/*
 * Reading a file named "stuck" never returns from offset $HANG_AT on, once it has been read from
 * its start $HANG_AFTER times. It makes the file "hung". Reading "slow" from its start takes 0.2 s.
 */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

ssize_t pread64(int fd, void *buf, size_t nbytes, off64_t offset) {
    char link[32], path[4096] = "";
    const char *hang_at = getenv("HANG_AT");
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    static long readings;
    const char *hang_after = getenv("HANG_AFTER");
    bool is_stuck = readlink(link, path, sizeof path - 1) > 0 && strstr(path, "/stuck");
    if (strstr(path, "/slow") && !offset)
        usleep(200000);
    if (is_stuck && !offset)
        readings++;
    if (is_stuck && hang_at && offset >= strtol(hang_at, NULL, 10) &&
        (!hang_after || readings > strtol(hang_after, NULL, 10))) {
        mknod("hung", S_IFREG | 0666, 0);
        for (;;)
            pause();
    }
    return ((__typeof__(pread64) *)dlsym(RTLD_NEXT, "pread64"))(fd, buf, nbytes, offset);
}
