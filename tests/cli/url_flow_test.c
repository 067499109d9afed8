/* Many requests together: limits as the server sees them, pauses, parking and stopping. */
#include <signal.h>
#include <time.h>

#include "support/cli.h"
#include "support/server.h"

#define QUICK "batchrun --retry-delay 1ms "

static double ms_between(struct server *server, size_t first, size_t second) {
    return request_at(server, second).ms - request_at(server, first).ms;
}

START_TEST(limit_holds_over_hosts_redirects_and_retries) {
    struct server *one = server_start(), *other = server_start();
    script(one, "/", {.status = 500, .delay_ms = 5}, redirect_to(text_of("%s/b", other->url)));
    script(other, "/", {.delay_ms = 20});
    list_urls("list", one->url, "/a", 20);
    list_urls("list", other->url, "/c", 20);
    assert_status(sh(QUICK "--limit 5 --from list"), 0);
    ck_assert_uint_le(most_open_anywhere(), 5);
    assert_field(report(), "summary.peak", "5");
    ck_assert_uint_eq(request_count(one) + request_count(other), 80);
}
END_TEST

START_TEST(per_host_holds_for_the_target_of_redirects) {
    struct server *one = server_start(), *other = server_start();
    script(one, "/", redirect_to(text_of("%s/b", other->url)));
    script(other, "/", {.delay_ms = 10});
    list_urls("list", one->url, "/a", 15);
    list_urls("list", text_of("HTTP://me@127.0.0.1:%d", other->port), "/c", 15);
    assert_status(sh("batchrun --limit 16 --per-host 2 --from list"), 0);
    ck_assert_uint_le(most_open(one), 2);
    ck_assert_uint_le(most_open(other), 2);
}
END_TEST

/* A busy machine may delay any arrival, so each is timed from before the run starts. */
START_TEST(rate_counts_redirects_retries_and_resends) {
    struct server *server = server_start();
    script(server, "/a", {.status = 500}, HANG_UP, redirect_to("/b"));
    list_urls("list", server->url, "/a", 5);
    double start = server_clock_ms();
    assert_status(sh(QUICK "--rate 40/s --from list"), 0);
    ck_assert_uint_eq(request_count(server), 20);
    for (size_t i = 0; i < 20; i++)
        ck_assert_double_ge(request_at(server, i).ms - start, 25.0 * i);
}
END_TEST

START_TEST(waiting_does_not_count_against_the_timeout) {
    struct server *server = server_start();
    script(server, "/a", redirect_to("/b"));
    assert_status(sh("batchrun --rate 50/m --timeout 1s --retries 0 %s/a", server->url), 0);
    assert_field(report(), "good.0.attempts", "1");
}
END_TEST

START_TEST(timeout_spans_the_redirects_of_an_attempt) {
    struct server *server = server_start();
    script(server, "/", {.status = 302, .headers = "Location: /a\r\n", .delay_ms = 60});
    assert_status(sh("batchrun --timeout 200ms --retries 0 %s/a", server->url), 1);
    assert_field(report(), "failed.0.error.code", "timeout");
}
END_TEST

static const char *two_seconds_ahead(void) {
    char *header = test_alloc(64);
    strftime(header, 64, "Retry-After: %a, %d %b %Y %H:%M:%S GMT\r\n",
             gmtime(&(time_t){time(NULL) + 2}));
    return header;
}

START_TEST(retry_after_pauses_only_its_host) {
    struct server *busy = server_start(), *other = server_start();
    double start = server_clock_ms();
    script(busy, "/a",
           {.status = _i ? 503 : 429, .headers = _i ? two_seconds_ahead() : "Retry-After: 2\r\n"},
           {0});
    assert_status(sh("batchrun --limit 1 %s/{a,b} %s/{c,d}", busy->url, other->url), 0);
    ck_assert_double_ge(request_at(busy, 1).ms - start, _i ? 1000 : 2000);
    ck_assert_double_lt(request_at(other, 1).ms, request_at(busy, 1).ms);
    assert_field(report(), "good.*.attempts", "2 1 1 1");
}
END_TEST

START_TEST(refusals_cost_no_retries_while_the_host_serves) {
    struct server *server = server_start();
    script(server, "/b", {.status = 429}, {0});
    script(server, "/c", {.status = 429});
    assert_status(sh(QUICK "--limit 1 --retries 0 %s/{a,b,c}", server->url), 1);
    assert_field(report(), "good.*.attempts", "1 2");
    assert_field(report(), "failed.*.item", text_of("%s/c", server->url));
}
END_TEST

static const struct {
    struct reply reply;
    const char *options;
    unsigned count;
} holdups[] = {
    {{.status = 429, .headers = "Retry-After: 290\r\n"}, "", 100000},
    {{.raw = "", .then = THEN_STALL}, "--per-host 2 --timeout 5m", 10000},
    {{.status = 500}, "--retry-delay 5m", 5000},
};

START_TEST(waiting_items_do_not_hold_up_another_host) {
    struct server *stuck = server_start(), *other = server_start();
    script(stuck, "/", holdups[_i].reply);
    list_urls("list", stuck->url, "/a", holdups[_i].count);
    list_urls("list", other->url, "/b", 20);
    struct run run = sh_start("exec batchrun %s --from list", holdups[_i].options);
    wait_until(request_count(other) == 20);
    kill(run.pid, SIGTERM);
    run = sh_wait(run);
    assert_status(run, 143);
    ck_assert(SANITIZED || run.peak_kib < 96 * 1024);
    /* Those that never began are in neither list. */
    const struct br_value *result = report();
    long total = strtol(field(result, "summary.total"), NULL, 10);
    ck_assert_int_le(total, request_count(stuck) + 20 + 8);
    ck_assert_int_ge(total, request_count(stuck) + 20);
    assert_lacks(field(result, "failed.*.error.code"), "network");
}
END_TEST

START_TEST(every_item_waits_to_retry_at_once) {
    struct server *server = server_start();
    script(server, "/", {.status = 503}, {0});
    list_urls("list", server->url, "/a", 40);
    assert_status(sh("batchrun --limit 2 --retry-delay 500ms --from list"), 0);
    assert_field(report(), "summary.good", "40");
    ck_assert_uint_eq(request_count(server), 80);
    ck_assert_double_ge(ms_between(server, 0, 79), 500);
}
END_TEST

START_TEST(fail_fast_starts_nothing_more) {
    struct server *server = server_start();
    script(server, "/a2", {.status = 404});
    list_urls("list", server->url, "/a", 9);
    assert_status(sh("batchrun --fail-fast --limit 1 --from list"), 1);
    ck_assert_str_eq(targets(server), "/a1 /a2");
    assert_field(report(), "summary.total", "2");
    assert_field(report(), "summary.complete", "false");
}
END_TEST

static const struct {
    const char *options;
    int status;
    const char *codes;
} endings[] = {
    {"--mode any --limit 2", 0, "cancelled http"},
    {"--mode race --limit 2", 1, "cancelled http"},
    {"--deadline 100ms --limit 1", 3, "cancelled"},
};

START_TEST(ending_the_run_ends_the_transfer) {
    struct server *server = server_start();
    script(server, "/silent", SILENCE);
    script(server, "/gone", {.status = 404});
    assert_status(
        sh("batchrun --timeout 5m %s %s/{silent,gone,good}", endings[_i].options, server->url),
        endings[_i].status);
    assert_field(report(), "failed.*.error.code", endings[_i].codes);
}
END_TEST

START_TEST(many_hosts_fit_few_descriptors) {
    for (int i = 0; i < 40; i++)
        list_urls("list", server_start()->url, "/a", 3);
    struct run run = sh("ulimit -n 48; batchrun --limit 100 --retries 0 --save out --from list");
    assert_status(run, 0);
    assert_contains(run.err, "lowering --limit");
}
END_TEST

START_TEST(connections_are_kept_for_more_hosts_than_slots) {
    struct server *servers[12];
    for (size_t i = 0; i < BR_COUNT(servers); i++) {
        servers[i] = server_start();
        list_urls("once.txt", servers[i]->url, "/", 1);
    }
    assert_status(sh("cat once.txt once.txt once.txt | batchrun --limit 1"), 0);
    for (size_t i = 0; i < BR_COUNT(servers); i++) {
        ck_assert_uint_eq(request_count(servers[i]), 3);
        ck_assert_uint_eq(connection_count(servers[i]), 1);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, limit_holds_over_hosts_redirects_and_retries);
    tcase_add_test(tests, per_host_holds_for_the_target_of_redirects);
    tcase_add_test(tests, rate_counts_redirects_retries_and_resends);
    tcase_add_test(tests, waiting_does_not_count_against_the_timeout);
    tcase_add_test(tests, timeout_spans_the_redirects_of_an_attempt);
    tcase_add_loop_test(tests, retry_after_pauses_only_its_host, 0, 2);
    tcase_add_test(tests, refusals_cost_no_retries_while_the_host_serves);
    add_table_test(tests, waiting_items_do_not_hold_up_another_host, holdups);
    tcase_add_test(tests, every_item_waits_to_retry_at_once);
    tcase_add_test(tests, fail_fast_starts_nothing_more);
    add_table_test(tests, ending_the_run_ends_the_transfer, endings);
    tcase_add_test(tests, many_hosts_fit_few_descriptors);
    tcase_add_test(tests, connections_are_kept_for_more_hosts_than_slots);
}
