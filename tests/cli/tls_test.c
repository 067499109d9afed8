/* TLS and HTTP/2, against nginx. */
#include "support/cli.h"
#include "support/nginx.h"
#include "support/server.h"

#define TRUSTING "batchrun --cacert nginx/cert.pem "

START_TEST(certificate_must_be_trusted_and_name_the_host) {
    struct nginx nginx = nginx_start();
    struct run run = sh("batchrun %s/small", nginx.https);
    assert_status(run, 1);
    assert_contains(run.err, "certificate is not trusted");
    assert_contains(run.err, "self-signed");
    assert_field(report(), "failed.0.error.code", "network");
    assert_field(report(), "failed.0.error.retryable", "false");
    assert_field(report(), "failed.0.attempts", "1");

    assert_status(sh(TRUSTING "%s/small", nginx.https), 0);
    assert_status(sh(TRUSTING "https://localhost:%d/small", nginx.https_port), 1);
    assert_status(sh("batchrun --insecure https://localhost:%d/small", nginx.https_port), 0);
    assert_contains(sh("batchrun --cacert nginx/www/small %s/small", nginx.https).err,
                    "cannot load the trusted certificates");
}
END_TEST

START_TEST(requests_share_one_http2_connection) {
    struct nginx nginx = nginx_start();
    list_urls("list", nginx.https, "/logged/", 100);
    assert_status(sh(TRUSTING "--limit 16 --from list"), 0);
    wait_until(strcmp(sh("wc -l <nginx/access.log").out, "100\n") == 0);
    ck_assert_str_eq(sh("cut -d' ' -f1,2 nginx/access.log | uniq | cut -d' ' -f1").out,
                     "HTTP/2.0\n");
}
END_TEST

START_TEST(downloads_at_once_share_no_connection) {
    struct nginx nginx = nginx_start();
    list_urls("list", nginx.https, "/logged/", 4);
    assert_status(sh(TRUSTING "--from list %s", _i ? "--save out" : "--hash sha256"), 0);
    wait_until(strcmp(sh("wc -l <nginx/access.log").out, "4\n") == 0);
    ck_assert_str_ne(sh("cut -d' ' -f2 nginx/access.log | sort -u | wc -l").out, "1\n");
}
END_TEST

/* nginx closes a connection after 1,000 requests, and refuses those that are on their way. */
START_TEST(closing_connections_fail_nothing) {
    struct nginx nginx = nginx_start();
    list_urls("list", _i ? nginx.https : nginx.http, "/small?", 3500);
    assert_status(sh(TRUSTING "--limit %d --retries 0 --from list", _i ? 32 : 2), 0);
}
END_TEST

START_TEST(large_file_times_out_or_arrives_intact) {
    struct nginx nginx = nginx_start();
    assert_status(sh("head -c 3000000 /dev/urandom >nginx/www/large"), 0);
    assert_status(sh(TRUSTING
                     "--timeout 100ms --retries 1 --retry-delay 1ms --save out %s/slow/large",
                     nginx.https),
                  1);
    assert_field(report(), "failed.*.error.code", "timeout");
    assert_status(sh(TRUSTING "--save out %s/large && cmp out/large nginx/www/large", nginx.https),
                  0);
}
END_TEST

START_TEST(headers_do_not_follow_a_redirect_to_plain_http) {
    struct nginx nginx = nginx_start();
    assert_status(sh(TRUSTING "--limit 1 -H 'X-Key: k3y' %s/{logged/a,plain}", nginx.https), 0);
    wait_until(strcmp(sh("wc -l <nginx/access.log").out, "2\n") == 0);
    ck_assert_str_eq(sh("cut -d' ' -f1,4 nginx/access.log").out, "HTTP/2.0 k3y\nHTTP/1.1 -\n");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, certificate_must_be_trusted_and_name_the_host);
    tcase_add_test(tests, requests_share_one_http2_connection);
    tcase_add_loop_test(tests, downloads_at_once_share_no_connection, 0, 2);
    tcase_add_loop_test(tests, closing_connections_fail_nothing, 0, 2);
    tcase_add_test(tests, large_file_times_out_or_arrives_intact);
    tcase_add_test(tests, headers_do_not_follow_a_redirect_to_plain_http);
}
