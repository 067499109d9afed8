/* Saying who we are: --header-command, certificates, netrc, cookies, and being turned away. */
#include <signal.h>
#include <stdlib.h>

#include "support/cli.h"
#include "support/nginx.h"
#include "support/server.h"

/* Prints token-1, token-2 and so on, and counts its runs in the file "runs". */
#define TOKENS "--header-command 'echo >>runs; echo \"X-Who: token-$(wc -l <runs)\"' "

static struct server *server;

static void start(void) {
    server = server_start();
    assert_status(sh("seq 100 >a.jsonl"), 0);
}

static unsigned runs(void) {
    return (unsigned)strlen(read_file("runs", NULL));
}

static struct reply forty_for_each_token(const struct request *request) {
    static long served;
    const char *token = strstr(request->head, "token-");
    if (!token || strtol(token + strlen("token-"), NULL, 10) != 1 + served / 40)
        return (struct reply){.status = 401};
    served++;
    return (struct reply){0};
}

START_TEST(a_token_that_expires_is_renewed_once_for_all_slots) {
    server_decide(server, forty_for_each_token);
    list_urls("list", server->url, "/", 100);
    const char *work = _i ? text_of("--records a.jsonl --post %s/", server->url) : "--from list";
    assert_status(sh("batchrun --retries 0 -H 'x-who: nobody' " TOKENS "%s", work), 0);
    assert_field(report(), "summary.good", "100");
    ck_assert_uint_eq(runs(), 3);
    assert_lacks(request_at(server, 0).head, "nobody");
}
END_TEST

START_TEST(tokens_that_never_work_are_fetched_twice_and_shown_nowhere) {
    script(server, "/", {.status = 401, .body = "token-1 and token-2 are unknown"});
    struct run run = sh("batchrun --records a.jsonl --post %s/ " TOKENS, server->url);
    assert_status(run, 3);
    ck_assert_uint_eq(runs(), 2);
    assert_field(report(), "failed.0.error.code", "http");
    assert_field(report(), "failed.0.reply", "******* and ******* are unknown");
    assert_lacks(run.err, "token-2");
    assert_status(sh("grep -ra token-2 batchrun-* .batchrun* 2>/dev/null | grep ."), 1);
}
END_TEST

static const struct {
    const char *script, *message;
} bad_scripts[] = {
    {"echo X-Who: s3cret; echo s3cret expired >&2; exit 4", "exit 4: ****** expired"},
    {"echo s3cret", "line 1: a header must read 'Name: value'"},
    {"true", "it printed no header"},
};

START_TEST(a_script_that_fails_stops_the_run_before_any_request) {
    const char *command = text_of("batchrun --records a.jsonl --post %s/", server->url);
    struct run run = sh("%s --header-command '%s'", command, bad_scripts[_i].script);
    assert_status(run, 3);
    assert_contains(run.err, text_of("--header-command failed: %s", bad_scripts[_i].message));
    assert_lacks(run.err, "s3cret");
    ck_assert_uint_eq(request_count(server), 0);
    assert_status(sh("%s --resume " TOKENS, command), 0);
    ck_assert_uint_eq(request_count(server), 100);
}
END_TEST

START_TEST(a_script_that_hangs_ends_with_the_run) {
    struct run run = sh_start("exec batchrun %s %s/ --header-command 'touch begun; exec sleep 50'",
                              _i ? "--records" : "", server->url);
    wait_until(file_exists("begun"));
    kill(run.pid, SIGTERM);
    assert_status(sh_wait(run), 143);
}
END_TEST

START_TEST(a_dry_run_does_not_run_the_script) {
    assert_status(sh("batchrun --dry-run --records a.jsonl --post %s/ " TOKENS, server->url), 0);
    ck_assert(!file_exists("runs"));
}
END_TEST

START_TEST(tokens_and_netrc_stay_with_the_items_origin) {
    struct server *other = server_start();
    write_file(".netrc", "default login me password s3cret\n");
    script(server, "/away", redirect_to(other->url));
    assert_status(sh("HOME=$PWD batchrun -j 1 --netrc " TOKENS "%s/{away,b}", server->url), 0);
    for (size_t i = 0; i < 2; i++) {
        assert_contains(request_at(server, i).head, "Authorization: Basic bWU6czNjcmV0");
        assert_contains(request_at(server, i).head, "token-1");
    }
    assert_lacks(request_at(other, 0).head, "Authorization");
    assert_lacks(request_at(other, 0).head, "token");

    assert_status(sh("HOME=$PWD batchrun %s/c", server->url), 0);
    assert_lacks(request_at(server, 2).head, "Authorization");
}
END_TEST

START_TEST(an_echo_of_a_netrc_password_is_masked) {
    write_file("logins", "machine 127.0.0.1 login me password s3cret\n");
    script(server, "/", {.body = "got bWU6czNjcmV0"});
    assert_status(sh("NETRC=logins batchrun --netrc --records a.jsonl --post %s/", server->url), 0);
    assert_field(report(), "good.0.reply", "got ************");
}
END_TEST

static const struct {
    const char *arguments, *message;
} misuses[] = {
    {"--netrc $URL", ".netrc"},
    {"--cert none.pem $URL", "none.pem"},
    {"--cert-key a.jsonl $URL", "--cert-key goes with --cert"},
    {"--header-command true a.jsonl", "go with URLs"},
};

START_TEST(an_option_that_could_have_no_effect_is_refused) {
    struct run run = sh("URL=%s; NETRC= HOME=$PWD batchrun %s", server->url, misuses[_i].arguments);
    assert_status(run, 2);
    assert_contains(run.err, misuses[_i].message);
}
END_TEST

START_TEST(certificates_come_from_options_and_the_environment) {
    struct nginx nginx = nginx_start();
    const char *client = "--cert nginx/cert.pem --cert-key nginx/key.pem";
    setenv(_i ? "SSL_CERT_FILE" : "CURL_CA_BUNDLE", "nginx/cert.pem", 1);
    setenv(_i ? "CURL_CA_BUNDLE" : "SSL_CERT_FILE", "", 1);
    assert_status(sh("batchrun %s/members", nginx.https), 1);
    assert_field(report(), "failed.0.status", "403");
    assert_status(sh("batchrun %s %s/members", client, nginx.https), 0);
    assert_contains(sh("batchrun --cert nginx/cert.pem %s/members", nginx.https).err, "key");

    script(server, "/", redirect_to(text_of("%s/members", nginx.https)));
    assert_status(sh("batchrun -j 1 %s %s/members %s/", client, nginx.https, server->url), 1);
    assert_field(report(), "failed.*.status", "403");
}
END_TEST

static struct reply wants_a_cookie(const struct request *request) {
    if (strstr(request->head, "Cookie: seen=1"))
        return (struct reply){0};
    return (struct reply){.status = 302, .headers = "Location: /\r\nSet-Cookie: seen=1\r\n"};
}

START_TEST(cookies_last_through_one_items_redirects_and_no_longer) {
    server_decide(server, wants_a_cookie);
    assert_status(sh("batchrun -j 1 %s/{a,b,c}", server->url), 0);
    ck_assert_uint_eq(request_count(server), 6);
}
END_TEST

START_TEST(a_cookie_is_not_sent_to_another_host) {
    script(server, "/a",
           {.status = 302,
            .headers = text_of("Location: http://localhost:%d/b\r\nSet-Cookie: seen=1\r\n",
                               server->port)});
    assert_status(sh("batchrun %s/a", server->url), 0);
    assert_lacks(request_at(server, 1).head, "Cookie");
}
END_TEST

static const char *const come_back[] = {"Retry-After: 1\r\n",
                                        "X-RateLimit-Remaining: 0\r\nX-RateLimit-Reset: 1\r\n"};
static const char *refusal;

static struct reply closed_at_first(const struct request *request) {
    static double opens_ms;
    if (!opens_ms)
        opens_ms = request->ms + 500;
    return (struct reply){.status = request->ms < opens_ms ? 403 : 200, .headers = refusal};
}

START_TEST(a_403_that_says_when_to_come_back_is_waited_out) {
    refusal = come_back[_i];
    server_decide(server, closed_at_first);
    assert_status(sh("batchrun --records a.jsonl --post %s/", server->url), 0);
    ck_assert_uint_le(request_count(server), 100 + 8);
}
END_TEST

START_TEST(any_other_403_is_final) {
    script(server, "/",
           {.status = 403, .headers = "X-RateLimit-Remaining: 7\r\nX-RateLimit-Reset: 1\r\n"});
    assert_status(sh("batchrun %s/", server->url), 1);
    ck_assert_uint_eq(request_count(server), 1);
}
END_TEST

static const char *const through_proxy[] = {"--records a.jsonl --post http://127.0.0.1:$PORT/",
                                            "--records a.jsonl --post https://127.0.0.1:$PORT/",
                                            "https://127.0.0.1:$PORT/{1..100}"};

START_TEST(a_proxy_that_refuses_everything_stops_the_run) {
    script(server, "", {.status = 407});
    struct run run =
        sh("PORT=%d; all_proxy=%s batchrun -j 1 %s", server->port, server->url, through_proxy[_i]);
    assert_status(run, 3);
    assert_contains(run.err, "407");
    ck_assert_uint_eq(request_count(server), 20);
}
END_TEST

START_TEST(repeated_and_redirected_requests_keep_to_the_rate) {
    script(server, "/in", {.status = 401}, redirect_to("/on"));
    double started_ms = server_clock_ms();
    assert_status(sh("batchrun --rate 10/s --per-host 1 " TOKENS "%s/in{1,2}", server->url), 0);
    ck_assert_uint_eq(request_count(server), 6);
    ck_assert_double_ge(request_at(server, 5).ms - started_ms, 500);
    ck_assert_uint_eq(most_open(server), 1);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, start, NULL);
    tcase_add_loop_test(tests, a_token_that_expires_is_renewed_once_for_all_slots, 0, 2);
    tcase_add_test(tests, tokens_that_never_work_are_fetched_twice_and_shown_nowhere);
    add_table_test(tests, a_script_that_fails_stops_the_run_before_any_request, bad_scripts);
    tcase_add_loop_test(tests, a_script_that_hangs_ends_with_the_run, 0, 2);
    tcase_add_test(tests, a_dry_run_does_not_run_the_script);
    tcase_add_test(tests, tokens_and_netrc_stay_with_the_items_origin);
    tcase_add_test(tests, an_echo_of_a_netrc_password_is_masked);
    add_table_test(tests, an_option_that_could_have_no_effect_is_refused, misuses);
    tcase_add_loop_test(tests, certificates_come_from_options_and_the_environment, 0, 2);
    tcase_add_test(tests, cookies_last_through_one_items_redirects_and_no_longer);
    tcase_add_test(tests, a_cookie_is_not_sent_to_another_host);
    add_table_test(tests, a_403_that_says_when_to_come_back_is_waited_out, come_back);
    tcase_add_test(tests, any_other_403_is_final);
    add_table_test(tests, a_proxy_that_refuses_everything_stops_the_run, through_proxy);
    tcase_add_test(tests, repeated_and_redirected_requests_keep_to_the_rate);
}
