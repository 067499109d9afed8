/* The sample post journals. Their target is no real host: the test's server stands in as its proxy.
 */
#include <signal.h>
#include <stdlib.h>

#include "journal/line.h"
#include "support/cli.h"
#include "support/server.h"

#define JOB "batchrun --records orders.csv --post http://shop.invalid/orders --journal post.journal"

static struct server *server;

static void start(void) {
    server = server_start();
    setenv("http_proxy", server->url, 1);
}

static void copy_sample(int format) {
    assert_status(
        sh("rm -f post.journal; cp '%s'/* .; chmod u+w *", fixture(text_of("format-%d", format))),
        0);
}

/* In both samples, the first row was good, the second refused and the third unconfirmed. */
START_TEST(each_format_goes_on_where_it_left_off) {
    copy_sample(_i);
    for (int night = 0; night < 2; night++) {
        assert_status(sh(JOB), 1);
        assert_field(report(), "good.*.item", "orders.csv#1 orders.csv#2");
        assert_field(report(), "failed.*.error.code", "unconfirmed");
    }
    assert_status(sh("cp orders.csv again.csv; " JOB " again.csv"), 1);
    assert_field(report(), "summary.codes.duplicate", "3");
    ck_assert_uint_eq(request_count(server), 1);
    assert_contains(request_at(server, 0).body, "refused");
}
END_TEST

START_TEST(a_kill_during_the_migration_loses_nothing) {
    assert_status(
        sh("cc -D_GNU_SOURCE -shared -fPIC -o kill.so \"$FIXTURES/../tests/preload/kill_at.c\""),
        0);
    setenv("ASAN_OPTIONS", text_of("%s:verify_asan_link_order=0", getenv("ASAN_OPTIONS")), 1);
    /* It goes on until a kill has come after the migration, and so finds format 2 in use. */
    unsigned call = 0, kills_in_format_1 = 0;
    for (bool is_in_use = false; !is_in_use;) {
        copy_sample(1);
        size_t before = request_count(server);
        assert_status(sh("exec env KILL_AT=%u LD_PRELOAD=$PWD/kill.so " JOB, ++call),
                      128 + SIGKILL);
        const char *journal = read_file("post.journal", NULL);
        kills_in_format_1 += strstr(journal, "\"batchrun_journal\": 1,") != NULL;
        is_in_use = strstr(journal, " I- ");
        assert_status(sh(JOB), 1);
        assert_field(report(), "good.*.item", "orders.csv#1 orders.csv#2");
        ck_assert_uint_eq(request_count(server), before + 1);
    }
    ck_assert_uint_ge(kills_in_format_1, 3);
}
END_TEST

START_TEST(a_doubt_that_was_noted_without_memory_is_unconfirmed) {
    copy_sample(2);
    const char *doubt = sh("grep unconfirmed post.journal | tail -n 1 | tr -d '\\n'").out;
    struct br_journal_line line;
    ck_assert(br__journal_line_read(&line, doubt, strlen(doubt)));
    line.text = "{\"error\": {\"code\": \"too-large\", \"message\": \"out of memory\"}}";
    line.length = strlen(line.text);
    struct br_buf text = {0};
    br__journal_line_write(&text, &line);
    write_file("line", br__buf_text(&text));
    br__buf_release(&text);
    assert_status(sh("sed -i -e '/unconfirmed/{r line' -e 'd}' post.journal; " JOB), 1);
    assert_field(report(), "failed.*.error.code", "unconfirmed");
    assert_field(report(), "failed.*.error.cause.message", "out of memory");
}
END_TEST

static const char *const damages[] = {": >post.journal", "sed -i 1d post.journal",
                                      "sed -i '3s/0/1/' post.journal",
                                      "sed -i '1s/kind/king/' post.journal"};

START_TEST(a_damaged_journal_is_never_taken_for_an_empty_one) {
    copy_sample(2);
    assert_status(sh("%s; cp post.journal before", damages[_i]), 0);
    struct run run = sh(JOB);
    assert_status(run, 2);
    assert_contains(run.err, "damaged");
    assert_status(sh(JOB " --restart"), 2);
    assert_status(sh("cmp post.journal before"), 0);
    ck_assert_uint_eq(request_count(server), 0);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, start, NULL);
    tcase_add_loop_test(tests, each_format_goes_on_where_it_left_off, 1, 3);
    tcase_add_test(tests, a_doubt_that_was_noted_without_memory_is_unconfirmed);
    tcase_add_test(tests, a_kill_during_the_migration_loses_nothing);
    add_table_test(tests, a_damaged_journal_is_never_taken_for_an_empty_one, damages);
}
