/* A mirror of a server that breaks connections, changes its files and answers ranges wrongly. */
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>

#include "support/cli.h"
#include "support/server.h"

enum { SEEDS = 6, NIGHTS = 8, FILES = 6, VERSIONS = 5 };

#define MIRROR "exec batchrun --from list --save out --save-as '{path}' --retry-delay 1ms "

static struct file {
    struct version {
        char *bytes;
        size_t size;
        const char *etag;
    } versions[VERSIONS];
    atomic_uint current;
} files[FILES];

static struct random server_random;
static atomic_bool is_calm;
static atomic_uint ranges_served;
static _Thread_local char headers[128]; /* of the reply that a thread of the server is sending */

/* Versions often have one size, and weak ones have one tag, so that only care tells them apart. */
static void make_files(struct random *random) {
    for (unsigned i = 0; i < FILES; i++) {
        size_t size = 0;
        for (unsigned k = 0; k < VERSIONS; k++) {
            struct version *version = &files[i].versions[k];
            if (!size || !random_below(random, 3))
                size = 2 + random_below(random, i % 2 ? 400000 : 5000);
            *version = (struct version){test_alloc(size), size, text_of("\"%u-%u\"", i, k)};
            if (i < 2)
                version->etag = text_of("W/\"%u\"", i);
            for (size_t at = 0; at < size; at++)
                version->bytes[at] = (char)random_below(random, 256);
        }
    }
}

static bool happens(unsigned percent) {
    return !is_calm && random_below(&server_random, 100) < percent;
}

static bool has_header(const struct request *request, const char *name, const char *value) {
    char line[128];
    snprintf(line, sizeof line, "\r\n%s: %s\r\n", name, value);
    return strstr(request->head, line);
}

static struct reply send_range(const struct version *version, size_t start) {
    size_t end = version->size;
    if (happens(10))
        start = random_below(&server_random, version->size);
    if (happens(25))
        end = start + 1 + random_below(&server_random, end - start);
    ranges_served++;
    snprintf(headers, sizeof headers, "ETag: %s\r\nContent-Range: bytes %zu-%zu/%zu\r\n",
             version->etag, start, end - 1, version->size);
    return (struct reply){
        .status = 206, .headers = headers, .body = version->bytes + start, .length = end - start};
}

static struct reply answer(const struct request *request, const struct version *version) {
    snprintf(headers, sizeof headers, "ETag: %s\r\n", version->etag);
    const struct reply whole = {
        .headers = headers, .body = version->bytes, .length = version->size};
    bool is_weak = *version->etag == 'W';
    if (has_header(request, "If-None-Match", version->etag) && !is_weak)
        return (struct reply){.status = 304, .headers = headers, .body = ""};
    const char *range = strstr(request->head, "\r\nRange: bytes=");
    bool ignores_condition = happens(50);
    if (!range || happens(10) ||
        (!has_header(request, "If-Range", version->etag) && !ignores_condition))
        return whole;
    size_t start = strtoul(strchr(range, '=') + 1, NULL, 10);
    if (start >= version->size || happens(10))
        return (struct reply){.status = 416, .headers = headers};
    return send_range(version, start);
}

static struct reply decide(const struct request *request) {
    struct file *file = &files[strrchr(request->target, '/')[1] - '0'];
    if (happens(20))
        file->current = (file->current + 1) % VERSIONS;
    struct reply reply = answer(request, &file->versions[file->current]);
    if (reply.length > 1 && happens(60)) {
        reply.promised = reply.length;
        reply.length = 1 + random_below(&server_random, reply.length - 1);
        reply.then = THEN_HANG_UP;
    }
    return reply;
}

static bool holds(unsigned file, unsigned number) {
    const struct version *version = &files[file].versions[number];
    size_t size;
    const char *bytes = read_file(text_of("out/d%u/%u", file % 3, file), &size);
    return size == version->size && memcmp(bytes, version->bytes, size) == 0;
}

static void assert_each_file_is_one_version(void) {
    for (unsigned i = 0; i < FILES; i++) {
        bool is_right = !file_exists(text_of("out/d%u/%u", i % 3, i));
        for (unsigned k = 0; !is_right && k < VERSIONS; k++)
            is_right = holds(i, k);
        ck_assert_msg(is_right, "file %u is no version that the server had", i);
    }
}

static bool has_ended(pid_t pid) {
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) < 0 || info.si_pid;
}

static void run_a_night(struct server *server, struct random *random) {
    size_t last_request = request_count(server) + 1 + random_below(random, 20);
    struct run run = sh_start(MIRROR "--retries %d", (int)random_below(random, 3));
    wait_until(request_count(server) >= last_request || has_ended(run.pid));
    kill(run.pid, random_below(random, 4) ? SIGKILL : SIGTERM);
    int status = sh_wait(run).status;
    ck_assert_msg(status <= 1 || status == 128 + SIGKILL || status == 128 + SIGTERM, "exit %d",
                  status);
}

START_TEST(every_saved_file_is_one_version_and_nothing_is_left_over) {
    struct random random = {(uint64_t)_i + 1};
    server_random = (struct random){(uint64_t)_i + 1000};
    make_files(&random);
    struct server *server = server_start();
    server_decide(server, decide);
    assert_status(
        sh("for i in {0..%d}; do echo %s/d$((i %% 3))/$i; done >list", FILES - 1, server->url), 0);
    for (unsigned night = 0; night < NIGHTS || !ranges_served; night++) {
        run_a_night(server, &random);
        assert_each_file_is_one_version();
    }

    /* A request of the last killed run may still be on its way. */
    is_calm = true;
    wait_until(!open_requests(server));
    assert_status(sh(MIRROR), 0);
    for (unsigned i = 0; i < FILES; i++)
        ck_assert_msg(holds(i, files[i].current), "file %u is out of date", i);
    ck_assert_str_eq(
        sh("cd out; find . -mindepth 1 | LC_ALL=C sort | xargs").out,
        "./.batchrun-index ./d0 ./d0/0 ./d0/3 ./d1 ./d1/1 ./d1/4 ./d2 ./d2/2 ./d2/5\n");
}
END_TEST

void add_tests(TCase *tests) {
    const char *seeds = getenv("SEEDS");
    tcase_add_loop_test(tests, every_saved_file_is_one_version_and_nothing_is_left_over, 0,
                        seeds ? (int)strtol(seeds, NULL, 10) : SEEDS);
}
