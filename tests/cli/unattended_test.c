/* Progress without a terminal, and how many threads read. */
#include <limits.h>
#include <signal.h>

#include "base/cpus.h"
#include "support/cli.h"
#include "support/server.h"

static const struct {
    const char *job, *counts, *item;
} slow_jobs[] = {
    {"a slow --shell 'test {} = a || exec sleep 60'", "1/2", "on slow\n"},
    {"slow --worker -- sh -c 'exec sleep 60'", "0/1", "on slow\n"},
    {"a - --format json <>pipe", "1/2", "on -\n"},
    {"$URL/quick $URL/slow?token=abc", "1/2", "/slow?token=***\n"},
};

START_TEST(a_line_of_progress_names_the_item_that_has_run_longest) {
    struct server *server = server_start();
    script(server, "/slow", SILENCE);
    sh("echo {} | tee a slow; mkfifo pipe; touch log");
    struct run run = sh_start("URL=%s; exec batchrun -qj2 --progress 100ms 2>log %s", server->url,
                              slow_jobs[_i].job);
    const char *counts = text_of("batchrun: %s  ", slow_jobs[_i].counts);
    wait_until(strstr(read_file("log", NULL), counts) &&
               strstr(read_file("log", NULL), slow_jobs[_i].item));
    kill(run.pid, SIGTERM);
    assert_status(sh_wait(run), 128 + SIGTERM);
    assert_lacks(read_file("log", NULL), "\033");
}
END_TEST

START_TEST(the_bar_names_a_slow_item_within_the_width) {
    write_file(text_of("%0100d-end", 0), "");
    struct run run =
        sh("TERM=xterm script -qefc 'batchrun *-end --timeout 30 --shell "
           "\"until grep -q 0-en.[^[:print:]] screen; do sleep 0.1; done # {}\"' screen");
    assert_status(run, 0);
    const char *start = strstr(run.out, " on ...000"), *end = strstr(run.out, "-end\033[K");
    ck_assert(start && end);
    while (*start != '\r')
        start--;
    ck_assert_int_le(end + strlen("-end") - start, 80);
}
END_TEST

START_TEST(progress_cannot_be_both_on_and_off) {
    assert_status(sh("batchrun . --progress 1s --no-progress"), 2);
}
END_TEST

static const struct {
    const char *variables, *options;
    unsigned files;
    bool grows;
} readings[] = {
    {"", "", 1000, true},
    {"", "--limit $DEFAULT", 200, false},
    {"SLOW_SPINS=1", "", 200, false},
};

START_TEST(reads_get_more_threads_only_while_they_wait) {
    assert_status(sh("cc -D_GNU_SOURCE -shared -fPIC -o slow.so "
                     "\"$FIXTURES/../tests/preload/slow_files.c\" && mkdir in && "
                     "for i in {1..%u}; do echo >in/$i.slow; done",
                     readings[_i].files),
                  0);
    setenv("ASAN_OPTIONS", text_of("%s:verify_asan_link_order=0", getenv("ASAN_OPTIONS")), 1);
    long usual = BR_MAX(br__cpu_count(), 4);
    assert_status(sh("DEFAULT=%ld; %s LD_PRELOAD=$PWD/slow.so batchrun in %s", usual,
                     readings[_i].variables, readings[_i].options),
                  0);
    long peak = strtol(field(report(), "summary.peak"), NULL, 10);
    ck_assert_int_eq(peak > usual, readings[_i].grows && usual < 32);
    ck_assert_int_le(peak, strtol(field(report(), "summary.limit"), NULL, 10));
}
END_TEST

static const struct {
    const char *membership, *setup;
    unsigned cpus;
} quotas[] = {
    {"0::/\n", "echo 150000 100000 >cpu.max", 2},
    {"0::/\n", "echo 1000 100000 >cpu.max", 1},
    {"0::/\n", "echo max 100000 >cpu.max", UINT_MAX},
    {"0::/a/b\n", "mkdir -p a/b; echo max 100000 >a/b/cpu.max; echo 300 100 >a/cpu.max", 3},
    {"0::/a/b\n", "mkdir -p a/b; echo 200 100 >a/b/cpu.max; echo 300 100 >a/cpu.max", 2},
    {"5:cpuset:/\n4:cpu,cpuacct:/docker/1\n0::/\n",
     "mkdir cpu; echo 400000 >cpu/cpu.cfs_quota_us; echo 100000 >cpu/cpu.cfs_period_us", 4},
    {"4:cpu:/\n", "mkdir cpu; echo -1 >cpu/cpu.cfs_quota_us; echo 100000 >cpu/cpu.cfs_period_us",
     UINT_MAX},
    {"0::/\n", "echo 5 0 >cpu.max", UINT_MAX},
    {"nonsense", "true", UINT_MAX},
};

START_TEST(the_quota_is_the_least_of_the_groups) {
    write_file("membership", quotas[_i].membership);
    assert_status(sh("%s", quotas[_i].setup), 0);
    ck_assert_uint_eq(br__cpu_quota("membership", "."), quotas[_i].cpus);
}
END_TEST

void add_tests(TCase *tests) {
    add_table_test(tests, a_line_of_progress_names_the_item_that_has_run_longest, slow_jobs);
    tcase_add_test(tests, the_bar_names_a_slow_item_within_the_width);
    tcase_add_test(tests, progress_cannot_be_both_on_and_off);
    add_table_test(tests, reads_get_more_threads_only_while_they_wait, readings);
    add_table_test(tests, the_quota_is_the_least_of_the_groups, quotas);
}
