/*
 * Preloaded into batchrun by fault_test.c. $FAULT is one of:
 *   alloc:N    the Nth allocation fails
 *   memory:N   it and all later ones fail
 *   signal:N   SIGTERM arrives during it
 *   eio:N      the Nth call that reads, writes, syncs, makes or renames a file fails
 *   full:N     the disk fills up during the Nth call that needs room, and stays full
 *   hold:NAME  reading a file of that name blocks until the file "release" exists
 *   count:     nothing fails, and the file "calls" gets a letter for each call (see `enum call`)
 * The file "injected" appears when the fault does.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CALLER __builtin_return_address(0)
#define NEXT(name)                                                                                 \
    static __typeof__(name) *_Atomic next;                                                         \
    if (!next)                                                                                     \
    next = (__typeof__(name) *)dlsym(RTLD_NEXT, #name)

enum call { ALLOCATES = 'a', READS = 'r', WRITES = 'w' };
enum { HANG_SECONDS = 60 };

static const struct kind {
    const char *name;
    char calls[3]; /* those that it counts */
    int error;     /* 0 for the signal */
    bool lasts;
} kinds[] = {
    {"alloc:", {ALLOCATES}, ENOMEM, false}, {"memory:", {ALLOCATES}, ENOMEM, true},
    {"signal:", {ALLOCATES}, 0, false},     {"eio:", {READS, WRITES}, EIO, false},
    {"full:", {WRITES}, ENOSPC, true},
};

static const struct kind *kind;
static long chosen;
static atomic_long calls;
static char held[64];
static int call_log = -1;
static _Thread_local bool is_spared __attribute__((tls_model("initial-exec")));

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

__attribute__((constructor)) static void start(void) {
    const char *fault = getenv("FAULT"), *colon = fault ? strchr(fault, ':') : NULL;
    if (!colon)
        return;
    unsetenv("LD_PRELOAD"); /* commands are spared */
    alarm(HANG_SECONDS);
    if (starts_with(fault, "count:"))
        call_log = open("calls", O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (starts_with(fault, "hold:"))
        snprintf(held, sizeof held, "/%s", colon + 1);
    chosen = strtol(colon + 1, NULL, 10);
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (starts_with(fault, kinds[i].name))
            kind = &kinds[i];
}

static void note_injected(void) {
    mknod("injected", S_IFREG | 0666, 0);
}

/*
 * libuv aborts without memory, and libarchive exits or crashes. libcurl's TLS library allocates too
 * often to try each.
 */
static bool is_counted(void *caller) {
    struct dl_find_object object;
    if (_dl_find_object(caller, &object) < 0)
        return false;
    const char *name = object.dlfo_link_map->l_name;
    return !*name || strstr(name, "/libc.so") || strstr(name, "/libpcre2");
}

/* Counts a call, and sets errno if it is to fail. */
static bool fails(enum call call, void *caller) {
    if ((!kind && call_log < 0) || is_spared || !is_counted(caller))
        return false;
    if (!kind) {
        syscall(SYS_write, call_log, &(char){(char)call}, 1);
        return false;
    }
    if (!strchr(kind->calls, (int)call))
        return false;
    long number = ++calls;
    if (kind->lasts ? number < chosen : number != chosen)
        return false;
    note_injected();
    if (!kind->error)
        return kill(getpid(), SIGTERM) != 0;
    errno = kind->error;
    return true;
}

/* Pipes, sockets and the standard streams are spared. */
static bool fails_on(int fd, enum call call, void *caller) {
    struct stat status;
    bool is_on_disk = fd > STDERR_FILENO && fstat(fd, &status) == 0 &&
                      (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));
    return is_on_disk && fails(call, caller);
}

void *malloc(size_t size) {
    NEXT(malloc);
    return fails(ALLOCATES, CALLER) ? NULL : next(size);
}

void *calloc(size_t nmemb, size_t size) {
    NEXT(calloc);
    return fails(ALLOCATES, CALLER) ? NULL : next(nmemb, size);
}

void *realloc(void *ptr, size_t size) {
    NEXT(realloc);
    return fails(ALLOCATES, CALLER) ? NULL : next(ptr, size);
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

void disable_leak_check(void) __asm__("__lsan_disable") __attribute__((weak));
void enable_leak_check(void) __asm__("__lsan_enable") __attribute__((weak));

static void call_if_sanitized(void (*function)(void)) {
    if (function)
        function();
}

/* libc leaks a few bytes if memory runs out while it loads a locale. */
char *setlocale(int category, const char *locale) {
    NEXT(setlocale);
    call_if_sanitized(disable_leak_check);
    char *name = next(category, locale);
    call_if_sanitized(enable_leak_check);
    return name;
}

locale_t newlocale(int category_mask, const char *locale, locale_t base) {
    NEXT(newlocale);
    call_if_sanitized(disable_leak_check);
    locale_t loaded = next(category_mask, locale, base);
    call_if_sanitized(enable_leak_check);
    return loaded;
}

static void wait_if_held(int fd) {
    char link[32], path[4096] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    if (readlink(link, path, sizeof path - 1) <= 0 || !strstr(path, held))
        return;
    note_injected();
    while (access("release", F_OK) < 0)
        usleep(1000);
}

ssize_t pread64(int fd, void *buf, size_t nbytes, off64_t offset) {
    NEXT(pread64);
    if (*held)
        wait_if_held(fd);
    return fails_on(fd, READS, CALLER) ? -1 : next(fd, buf, nbytes, offset);
}

ssize_t read(int fd, void *buf, size_t nbytes) {
    NEXT(read);
    return fails_on(fd, READS, CALLER) ? -1 : next(fd, buf, nbytes);
}

/* The write that fills the disk is cut short, as a real one is. */
ssize_t write(int fd, const void *buf, size_t n) {
    NEXT(write);
    if (!fails_on(fd, WRITES, CALLER))
        return next(fd, buf, n);
    return errno == ENOSPC && calls == chosen && n > 1 ? next(fd, buf, n / 2) : -1;
}

ssize_t sendfile64(int out_fd, int in_fd, off64_t *offset, size_t count) {
    NEXT(sendfile64);
    return fails_on(out_fd, WRITES, CALLER) ? -1 : next(out_fd, in_fd, offset, count);
}

int open64(const char *file, int oflag, ...) {
    NEXT(open64);
    bool makes = (oflag & O_CREAT) || (oflag & O_TMPFILE) == O_TMPFILE;
    va_list arguments;
    va_start(arguments, oflag);
    mode_t mode = makes ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    return fails(makes ? WRITES : READS, CALLER) ? -1 : next(file, oflag, mode);
}

#define CALL_THAT_WRITES(name, parameters, arguments)                                              \
    int name parameters {                                                                          \
        NEXT(name);                                                                                \
        return fails(WRITES, CALLER) ? -1 : next arguments;                                        \
    }

CALL_THAT_WRITES(fsync, (int fd), (fd))
CALL_THAT_WRITES(fdatasync, (int fildes), (fildes))
CALL_THAT_WRITES(syncfs, (int fd), (fd))
CALL_THAT_WRITES(rename, (const char *old, const char *new), (old, new))
CALL_THAT_WRITES(renameat2,
                 (int oldfd, const char *old, int newfd, const char *new, unsigned flags),
                 (oldfd, old, newfd, new, flags))
CALL_THAT_WRITES(linkat, (int fromfd, const char *from, int tofd, const char *to, int flags),
                 (fromfd, from, tofd, to, flags))

/* A folder that is there already needs no room. */
int mkdir(const char *path, mode_t mode) {
    NEXT(mkdir);
    return access(path, F_OK) < 0 && fails(WRITES, CALLER) ? -1 : next(path, mode);
}
