/* Writing to a file whose name ends in ".part" makes the file "hung", and waits until that is gone.
 */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

ssize_t write(int fd, const void *buf, size_t n) {
    static bool has_hung;
    char link[32], path[4096] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    const char *extension = readlink(link, path, sizeof path - 1) > 0 ? strrchr(path, '.') : NULL;
    if (extension && strcmp(extension, ".part") == 0 && !has_hung) {
        has_hung = true;
        mknod("hung", S_IFREG | 0666, 0);
        while (access("hung", F_OK) == 0)
            usleep(2000);
    }
    return ((__typeof__(write) *)dlsym(RTLD_NEXT, "write"))(fd, buf, n);
}
