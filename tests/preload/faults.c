/*
 * Preloaded into batchrun by fault_test.c. $FAULT is one of:
 *   once:N     the Nth allocation fails
 *   from:N     it and all later ones fail
 *   signal:N   SIGTERM arrives during it
 *   hold:NAME  reading a file of that name blocks until the file "release" exists
 * The file "injected" appears when the fault does.
 */
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define CALLER __builtin_return_address(0)
#define NEXT(name)                                                                                 \
    static __typeof__(name) *_Atomic next;                                                         \
    if (!next)                                                                                     \
    next = (__typeof__(name) *)dlsym(RTLD_NEXT, #name)

static char kind, held[64];
static long chosen;
static atomic_long allocations;
static _Thread_local bool is_spared __attribute__((tls_model("initial-exec")));

__attribute__((constructor)) static void start(void) {
    const char *fault = getenv("FAULT"), *colon = fault ? strchr(fault, ':') : NULL;
    if (!colon)
        return;
    kind = *fault;
    chosen = strtol(colon + 1, NULL, 10);
    snprintf(held, sizeof held, "/%s", colon + 1);
    unsetenv("LD_PRELOAD"); /* commands are spared */
}

static void note_injected(void) {
    mknod("injected", S_IFREG | 0666, 0);
}

/* libuv aborts without memory, and libcurl's TLS library allocates too often to try each. */
static bool is_counted(void *caller) {
    struct dl_find_object object;
    if (_dl_find_object(caller, &object) < 0)
        return false;
    const char *name = object.dlfo_link_map->l_name;
    return !*name || strstr(name, "/libc.so") || strstr(name, "/libpcre2");
}

static bool fails(void *caller) {
    if (!chosen || is_spared || !is_counted(caller))
        return false;
    long number = ++allocations;
    if (kind == 'f' ? number < chosen : number != chosen)
        return false;
    note_injected();
    if (kind == 's')
        return kill(getpid(), SIGTERM) != 0;
    errno = ENOMEM;
    return true;
}

void *malloc(size_t size) {
    NEXT(malloc);
    return fails(CALLER) ? NULL : next(size);
}

void *calloc(size_t nmemb, size_t size) {
    NEXT(calloc);
    return fails(CALLER) ? NULL : next(nmemb, size);
}

void *realloc(void *ptr, size_t size) {
    NEXT(realloc);
    return fails(CALLER) ? NULL : next(ptr, size);
}

/* libfyaml 0.7 crashes if libc cannot allocate for it here. */
struct fy_parser;
int fy_parser_set_string(struct fy_parser *parser, const char *text, size_t length) {
    NEXT(fy_parser_set_string);
    is_spared = true;
    int status = next(parser, text, length);
    is_spared = false;
    return status;
}

/* So do the sanitizers, which call this in each new thread. */
int pthread_getattr_np(pthread_t th, pthread_attr_t *attr) {
    NEXT(pthread_getattr_np);
    is_spared = true;
    int status = next(th, attr);
    is_spared = false;
    return status;
}

static bool is_held(int fd) {
    char link[32], path[4096] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    return readlink(link, path, sizeof path - 1) > 0 && strstr(path, held);
}

ssize_t pread64(int fd, void *buf, size_t nbytes, off64_t offset) {
    NEXT(pread64);
    if (kind == 'h' && is_held(fd)) {
        note_injected();
        while (access("release", F_OK) < 0)
            usleep(1000);
    }
    return next(fd, buf, nbytes, offset);
}
