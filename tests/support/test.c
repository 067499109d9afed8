#include "support/test.h"

#include <pthread.h>
#include <sys/stat.h>

#include "base/arena.h"

static struct br_arena memory;

void *test_alloc(size_t size) {
    /* A server's threads allocate too. */
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&mutex);
    void *bytes = br__arena_alloc(&memory, size);
    pthread_mutex_unlock(&mutex);
    if (!bytes)
        abort();
    return memset(bytes, 0, size);
}

char *test_copy(const char *text, size_t length) {
    char *copy = test_alloc(length + 1);
    return length ? memcpy(copy, text, length) : copy;
}

char *text_of(const char *format, ...) {
    struct br_buf buf = {0};
    va_list arguments;
    va_start(arguments, format);
    br__buf_vprintf(&buf, format, arguments);
    va_end(arguments);
    char *text = test_copy(buf.data, buf.length);
    br__buf_release(&buf);
    return text;
}

void write_bytes(const char *path, const void *bytes, size_t length) {
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));)
        mkdir(test_copy(path, (size_t)(slash - path)), 0777);
    FILE *file = fopen(path, "we");
    if (!file || (length && fwrite(bytes, length, 1, file) != 1) || fclose(file) != 0)
        ck_abort_msg("cannot write %s", path);
}

void write_file(const char *path, const char *text) {
    write_bytes(path, text, strlen(text));
}

char *read_file(const char *path, size_t *length) {
    FILE *file = fopen(path, "re");
    ck_assert_msg(file, "cannot read %s", path);
    struct br_buf buf = {0};
    char block[65536];
    for (size_t count; (count = fread(block, 1, sizeof block, file));)
        br__buf_add(&buf, block, count);
    fclose(file);
    if (length)
        *length = buf.length;
    char *text = test_copy(buf.data, buf.length);
    br__buf_release(&buf);
    return text;
}

bool file_exists(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0;
}

char *far_folder(void) {
    static const char *const places[] = {"/dev/shm", "/var/tmp", "/run"};
    struct stat here, there;
    ck_assert_int_eq(stat(".", &here), 0);
    char *far = NULL;
    for (size_t i = 0; !far && i < BR_COUNT(places); i++)
        if (stat(places[i], &there) == 0 && there.st_dev != here.st_dev)
            far = mkdtemp(text_of("%s/batchrun-test-XXXXXX", places[i]));
    ck_assert_msg(far, "this test needs a second file system");
    return far;
}

static char *below(const char *variable, const char *name) {
    const char *folder = getenv(variable);
    ck_assert_msg(folder && file_exists(folder), "%s does not name a folder", variable);
    return text_of("%s/%s", folder, name);
}

char *fixture(const char *name) {
    return below("FIXTURES", name);
}

char *corpus(const char *name) {
    return below("CORPORA", name);
}

uint64_t random_below(struct random *random, uint64_t bound) {
    random->state = random->state * 6364136223846793005U + 1442695040888963407U;
    uint64_t bits = (random->state ^ random->state >> 29) * 0xbf58476d1ce4e5b9U;
    return (bits >> 16) % bound;
}
