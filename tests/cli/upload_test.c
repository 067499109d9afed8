/* Uploads whose file cannot be read, and the rate that posts share with pages. */
#include <signal.h>
#include <stdlib.h>

#include "support/cli.h"
#include "support/server.h"

static const struct {
    int hang_after, hang_at; /* a file is read for its digest, and then to be sent */
    const char *options;
    int signal, status;
    const char *code;
} hangs[] = {
    {0, 0, "--timeout 1s", 0, 1, "timeout"},
    {0, 1, "", SIGINT, 130, ""},
    {1, 0, "--timeout 1s --retries 0", 0, 1, "timeout"},
    {1, 1, "--timeout 1s --retries 0", 0, 1, "timeout"},
    {1, 0, "", SIGINT, 130, "cancelled"},
    {1, 1, "", SIGTERM, 143, "cancelled"},
};

static void build_hung_read(void) {
    assert_status(sh("cc -D_GNU_SOURCE -shared -fPIC -o hung.so "
                     "\"$FIXTURES/../tests/preload/hung_read.c\""),
                  0);
    setenv("ASAN_OPTIONS", text_of("%s:verify_asan_link_order=0", getenv("ASAN_OPTIONS")), 1);
}

START_TEST(a_read_that_hangs_holds_up_neither_other_files_nor_the_run) {
    struct server *server = server_start();
    build_hung_read();
    assert_status(sh("mkdir in && seq 300000 >in/stuck && seq 300000 >in/well"), 0);
    const char *command = text_of("batchrun in --post '%s/{rel}'", server->url);
    struct run run = sh_start("exec env HANG_AFTER=%d HANG_AT=%d LD_PRELOAD=$PWD/hung.so %s %s",
                              hangs[_i].hang_after, hangs[_i].hang_at, command, hangs[_i].options);
    wait_until(file_exists("hung") && request_count(server) == 1);
    kill(run.pid, hangs[_i].signal);
    assert_status(sh_wait(run), hangs[_i].status);
    assert_field(report(), "good.*.item", "in/well");
    assert_field(report(), "failed.*.error.code", hangs[_i].code);

    assert_status(sh("%s --resume", command), 0);
    ck_assert_str_eq(targets(server), "/well /stuck");
    ck_assert(strcmp(request_at(server, 1).body, read_file("in/stuck", NULL)) == 0);
}
END_TEST

START_TEST(a_slow_file_does_not_wait_behind_one_that_hangs) {
    struct server *server = server_start();
    build_hung_read();
    write_file("stuck", "1");
    write_file("slow", "2");
    struct run run = sh_start(
        "exec env HANG_AT=0 LD_PRELOAD=$PWD/hung.so batchrun stuck slow --post %s/", server->url);
    wait_until(request_count(server));
    kill(run.pid, SIGINT);
    assert_status(sh_wait(run), 130);
    assert_field(report(), "good.*.item", "slow");
}
END_TEST

START_TEST(pages_and_posts_share_one_rate) {
    struct server *server = server_start();
    for (int page = 1; page <= 6; page++) {
        const char *link = page < 6 ? text_of("Link: </page%d>; rel=next\r\n", page + 1) : NULL;
        script(server, text_of("/page%d", page), {.headers = link, .body = text_of("[%d]", page)});
    }
    double started_ms = server_clock_ms();
    assert_status(
        sh("batchrun --rate 10/s --records %s/page1 --post %s/o", server->url, server->url), 0);
    ck_assert_uint_eq(request_count(server), 12);
    ck_assert_double_ge(request_at(server, 11).ms - started_ms, 1100);
}
END_TEST

void add_tests(TCase *tests) {
    add_table_test(tests, a_read_that_hangs_holds_up_neither_other_files_nor_the_run, hangs);
    tcase_add_test(tests, a_slow_file_does_not_wait_behind_one_that_hangs);
    tcase_add_test(tests, pages_and_posts_share_one_rate);
}
