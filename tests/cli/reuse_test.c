/* Which connections carry POSTs. Run it with LD_LIBRARY_PATH to try another libcurl. */
#include <string.h>

#include "support/cli.h"
#include "support/nginx.h"
#include "support/server.h"

static struct run post(const char *url, unsigned records, const char *options) {
    return sh("seq %u >a.jsonl; batchrun --records a.jsonl --post %s/post %s", records, url,
              options);
}

START_TEST(a_connection_that_was_closed_while_idle_is_not_used) {
    struct server *server = server_start();
    server_close_idle(server, 100);
    assert_status(post(server->url, 4, "--rate 3/s"), 0);
    ck_assert_uint_eq(request_count(server), 4);
}
END_TEST

static struct reply closes_after_twenty(const struct request *request) {
    return (struct reply){.then = request->number_on_connection == 20 ? THEN_HANG_UP : THEN_GO_ON};
}

START_TEST(a_silent_close_after_a_round_number_causes_no_doubt) {
    struct server *server = server_start();
    server_decide(server, closes_after_twenty);
    assert_status(post(server->url, 400, "--rate 500/s"), 0);
    ck_assert_uint_eq(request_count(server), 400);
}
END_TEST

/* As a server does that is reloaded. */
static struct reply drops_one(const struct request *request) {
    static bool has_dropped;
    if (has_dropped || request->number_on_connection == 1)
        return (struct reply){0};
    has_dropped = true;
    return HANG_UP;
}

START_TEST(distrust_wears_off) {
    struct server *server = server_start();
    server_decide(server, drops_one);
    assert_status(post(server->url, 1500, "-j 1 --rate 1000/s"), 1);
    assert_field(report(), "summary.codes", "{\"unconfirmed\":1}");
    /* A connection that always rested would carry 25 a second, and most would carry only one. */
    unsigned first_on_connection = 0;
    for (size_t i = 1200; i < 1500; i++)
        first_on_connection += request_at(server, i).number_on_connection == 1;
    ck_assert_uint_lt(first_on_connection, 60);
}
END_TEST

/* nginx answers before it reads the body, and ends the connection with the 1,000th request. */
START_TEST(an_early_reply_over_http2_keeps_no_small_body_back) {
    assert_status(post(nginx_start().https, 3000, "-j 1 --cacert nginx/cert.pem"), 0);
}
END_TEST

START_TEST(an_early_reply_keeps_no_small_file_back) {
    sh("mkdir in && seq 4000 | (cd in && split -l 1 -a 3)");
    assert_status(sh("batchrun in --post %s/post", nginx_start().http), 0);
    assert_field(report(), "summary.good", "4000");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_connection_that_was_closed_while_idle_is_not_used);
    tcase_add_test(tests, a_silent_close_after_a_round_number_causes_no_doubt);
    tcase_add_test(tests, distrust_wears_off);
    tcase_add_test(tests, an_early_reply_over_http2_keeps_no_small_body_back);
    tcase_add_test(tests, an_early_reply_keeps_no_small_file_back);
}
