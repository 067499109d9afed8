/* What becomes of one request: statuses, broken replies, redirects, headers and bodies. */
#include <curl/curl.h>

#include "support/cli.h"
#include "support/server.h"

#define QUICK "batchrun --retry-delay 0 "

static const struct {
    struct reply reply;
    const char *options, *code, *retryable, *attempts, *words;
} failures[] = {
    {{.status = 404}, "", "http", "false", "1", "HTTP 404 Not Found"},
    {{.status = 501}, "", "http", "false", "1", "HTTP 501"},
    {{.status = 302}, "", "http", "false", "1", "HTTP 302"},
    {{.status = 408}, "", "http", "true", "4", "HTTP 408"},
    {{.status = 429}, "", "http", "true", "4", "HTTP 429"},
    {{.status = 500}, "--retries 1", "http", "true", "2", "HTTP 500"},
    {{.status = 503}, "--retries 0", "http", "true", "1", "HTTP 503"},
    {{0}, "--accept 404", "http", "false", "1", "--accept does not list"},
    {{.status = 429, .headers = "Retry-After: 86400\r\n"}, "", "http", "true", "1", "a wait of"},
    {{.status = 404, .promised = 99, .then = THEN_HANG_UP}, "", "http", "false", "1", "HTTP 404"},
    {{.status = 404, .then = THEN_FLOOD}, "--check", "http", "false", "1", "HTTP 404"},
    {{.size = 300, .promised = 1000, .then = THEN_HANG_UP},
     "",
     "network",
     "true",
     "4",
     "broke off after 300 of 1000 bytes"},
    {{.raw = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n",
      .then = THEN_HANG_UP},
     "",
     "network",
     "true",
     "4",
     "broke off after 2 bytes"},
    {{.raw = "HTTP/1.1 200 OK\r\nServer: cut", .then = THEN_HANG_UP},
     "",
     "network",
     "true",
     "4",
     "hung up"},
    {{.raw = "", .then = THEN_HANG_UP}, "", "network", "true", "4", "hung up without a reply"},
    {{.raw = "SSH-2.0-x\r\n", .then = THEN_HANG_UP}, "", "network", "false", "1", "not valid HTTP"},
    {{.raw = "", .then = THEN_STALL}, "--timeout 50ms", "timeout", "true", "4", "after 50 ms"},
    {{.then = THEN_FLOOD},
     "--format json --max-size 1M",
     "too-large",
     "false",
     "1",
     "larger than 1 MiB"},
    {{.body = ""}, "--format json", "syntax", "false", "1", "empty"},
    {{.status = 301, .headers = "Location: /a\r\n"}, "", "http", "false", "1", "10 redirects"},
    {{.status = 302, .headers = "Location: file:///dev/null\r\n"},
     "",
     "unsupported",
     "false",
     "1",
     "only http and https can be fetched, not file"},
    {{.status = 302, .headers = "Location: http://[bad/\r\n"},
     "",
     "syntax",
     "false",
     "1",
     "cannot follow the redirect"},
};

START_TEST(failure_has_its_code_and_cause) {
    struct server *server = server_start();
    script(server, "/a", failures[_i].reply);
    struct run run = sh(QUICK "%s %s/a", failures[_i].options, server->url);
    assert_status(run, 1);
    assert_contains(run.err, text_of("%s/a:", server->url));
    assert_contains(run.err, failures[_i].words);
    assert_field(report(), "failed.0.error.code", failures[_i].code);
    assert_field(report(), "failed.0.error.retryable", failures[_i].retryable);
    assert_field(report(), "failed.0.attempts", failures[_i].attempts);
}
END_TEST

START_TEST(refused_connection_is_retried) {
    int port;
    bind_loopback(&port);
    struct run run = sh(QUICK "http://127.0.0.1:%d/", port);
    assert_contains(run.err, "cannot connect to 127.0.0.1");
    assert_contains(run.err, text_of("%d: connection refused", port));
    assert_field(report(), "failed.0.error.code", "network");
    assert_field(report(), "failed.0.attempts", "4");
    assert_field(report(), "failed.0.status", "-");
}
END_TEST

START_TEST(transient_failures_end_good) {
    struct server *server = server_start();
    script(server, "/a", HANG_UP, {.status = 502}, {.size = 3, .promised = 9, .then = THEN_HANG_UP},
           {.body = "[1]"});
    assert_status(sh(QUICK "--format json %s/a", server->url), 0);
    assert_field(report(), "good.0.attempts", "4");
    assert_field(report(), "good.0.status", "200");
    assert_field(report(), "good.0.bytes", "3");
}
END_TEST

START_TEST(untidy_list_gives_clean_gets) {
    struct server *server = server_start();
    const char *url = server->url;
    write_file("list",
               text_of("\xef\xbb\xbf%s/a\r\n\r\n  %s/b c/\xc3\xa9 \r\n%s/d#top", url, url, url));
    assert_status(sh("batchrun --limit 1 --from list"), 0);
    ck_assert_int_eq(strcasecmp(targets(server), "/a /b%20c/%C3%A9 /d"), 0);
    /* Never HEAD, which some servers refuse. */
    for (size_t i = 0; i < 3; i++)
        ck_assert_int_eq(strncmp(request_at(server, i).head, "GET ", 4), 0);
    ck_assert_uint_eq(connection_count(server), 1);
}
END_TEST

START_TEST(quick_failure_and_slow_success_in_both_orders) {
    struct server *server = server_start();
    script(server, "/gone", {.status = 404});
    script(server, "/slow", {.delay_ms = 100});
    assert_status(sh("batchrun %s/{%s}", server->url, _i ? "gone,slow" : "slow,gone"), 1);
    assert_field(report(), "failed.*.item", text_of("%s/gone", server->url));
    assert_field(report(), "good.*.item", text_of("%s/slow", server->url));
}
END_TEST

START_TEST(files_and_bad_urls_mix_with_good_ones) {
    struct server *server = server_start();
    write_file("a.json", "{}");
    assert_status(
        sh("batchrun a.json http://127.0.0.1:x/ ftp://127.0.0.1/ http:// %s/a", server->url), 1);
    assert_field(report(), "good.*.index", "0 4");
    assert_field(report(), "failed.*.error.code", "syntax unsupported syntax");
}
END_TEST

START_TEST(url_for_a_command_is_not_fetched) {
    struct server *server = server_start();
    ck_assert_str_eq(sh("batchrun %s -- echo", server->url).out, text_of("%s\n", server->url));
    ck_assert_uint_eq(connection_count(server), 0);
}
END_TEST

START_TEST(schema_applies_to_bodies) {
    struct server *server = server_start();
    script(server, "/good", {.body = "[]", .headers = "Content-Type: application/json\r\n"});
    script(server, "/bad", {.body = "{}", .headers = "Content-Type: application/json\r\n"});
    write_file("schema.json", "{\"type\": \"array\"}");
    assert_status(sh("batchrun --schema schema.json %s/{good,bad,untyped}", server->url), 1);
    assert_field(report(), "failed.*.error.code", "schema unsupported");
}
END_TEST

START_TEST(endless_body_is_left) {
    struct server *server = server_start();
    script(server, "/", {.then = THEN_FLOOD});
    assert_status(sh("batchrun %s/a", server->url), 0);
    assert_field(report(), "good.0.bytes", "-");
}
END_TEST

START_TEST(accepted_status_is_good_and_unchecked) {
    struct server *server = server_start();
    script(server, "/gone", {.status = 404});
    script(server, "/early",
           {.raw = "HTTP/1.1 103 Early\r\n\r\n"
                   "HTTP/1.1 200 OK\r\nContent-Length: 1\r\n\r\n1"});
    assert_status(sh("batchrun --check --accept '200-299, 404' %s/{gone,early}.json", server->url),
                  0);
    assert_field(report(), "good.*.status", "404 200");
    assert_field(report(), "good.*.format", "- json");
}
END_TEST

START_TEST(secrets_stay_with_their_origin) {
    struct server *home = server_start(), *other = server_start();
    script(home, "/a", redirect_to("b"));
    script(home, "/b", redirect_to(text_of("%s/c", home->url)));
    script(home, "/c", redirect_to(text_of("//127.0.0.1:%d/d", other->port)));
    script(other, "/d", redirect_to("/e"));
    write_file("headers", "# the key\r\n\r\nX-Api-Key: k3y\r\n");
    const char *authorization =
        _i ? "Authorization: Bearer t0ken" : "Authorization: Basic bWU6cHc=";
    assert_status(_i ? sh("batchrun -H @headers -H '%s' %s/a", authorization, home->url)
                     : sh("batchrun -H @headers http://me:pw@127.0.0.1:%d/a", home->port),
                  0);
    ck_assert_str_eq(targets(home), "/a /b /c");
    ck_assert_str_eq(targets(other), "/d /e");
    for (size_t i = 0; i < 3; i++) {
        assert_contains(request_at(home, i).head, authorization);
        assert_contains(request_at(home, i).head, "X-Api-Key: k3y\r\n");
    }
    for (size_t i = 0; i < 2; i++) {
        assert_lacks(request_at(other, i).head, "Authorization");
        assert_lacks(request_at(other, i).head, "k3y");
    }
}
END_TEST

START_TEST(secrets_appear_in_no_output) {
    struct server *server = server_start();
    script(server, "/a", redirect_to("/b?key=s3cret"));
    script(server, "/b", {.status = 403});
    struct run run = sh("batchrun %s -H 'X-Key: s3cret' http://me:s3cret@127.0.0.1:{%d,x}/a; "
                        "cat batchrun-report.json",
                        _i ? "--dry-run" : "", server->port);
    assert_contains(run.out, "http://me:***@127.0.0.1");
    assert_lacks(run.out, "s3cret");
    assert_lacks(run.err, "s3cret");
    if (!_i)
        assert_contains(run.err, text_of("redirected to %s/b: HTTP 403", server->url));
}
END_TEST

static const struct {
    const char *options, *words;
} mistakes[] = {
    {"-H 'Bearer s3cret'", "Name: value"},
    {"-H $'A: s3cret\\r\\nB: 1'", "line break"},
    {"-H @absent", "cannot read headers from 'absent'"},
    {"-H @headers", "line 2"},
    {"--accept 2xx", "no list of statuses"},
    {"--accept 299-200", "no list of statuses"},
    {"--accept 200,", "no list of statuses"},
    {"--cacert absent", "cannot read certificates"},
    {"--save headers", "cannot save to 'headers'"},
};

START_TEST(mistake_stops_before_any_request) {
    struct server *server = server_start();
    write_file("headers", "A: 1\ns3cret\n");
    struct run run = sh("batchrun %s %s/a", mistakes[_i].options, server->url);
    assert_status(run, 2);
    assert_contains(run.err, mistakes[_i].words);
    assert_lacks(run.err, "s3cret");
    ck_assert_uint_eq(request_count(server), 0);
}
END_TEST

START_TEST(bodies_are_checked_like_files) {
    struct server *server = server_start();
    script(server, "/",
           {.body = "[1,\n]", .headers = "Content-Type: Application/LD+JSON; q=1\r\n"});
    script(server, "/page", {.body = "[", .headers = "Content-Type: text/html\r\n"});
    script(server, "/large", {.size = 300000});
    const char *urls = text_of("%s/{typed,named.yaml?a.json,page,large.json}", server->url);
    assert_status(sh("batchrun %s", urls), 0);
    assert_status(sh("mkdir temp; TMPDIR=temp batchrun --check %s", urls), 1);
    assert_field(report(), "good.*.format", "yaml");
    assert_field(report(), "failed.*.error.code", "syntax unsupported syntax");
    assert_field(report(), "failed.*.bytes", "5 1 300000");
    assert_status(sh("rmdir temp"), 0);
}
END_TEST

START_TEST(proxy_comes_from_the_environment) {
    struct server *proxy = server_start(), *server = server_start();
    const char *url = server->url;
    assert_status(sh("http_proxy=%s batchrun %s/a", proxy->url, url), 0);
    assert_status(sh("http_proxy=%s no_proxy=127.0.0.1 batchrun %s/b", proxy->url, url), 0);
    ck_assert_str_eq(targets(proxy), text_of("%s/a", url));
    ck_assert_str_eq(targets(server), "/b");

    assert_status(sh("http_proxy=%s batchrun http://b\xc3\xbc"
                     "cher.invalid/",
                     proxy->url),
                  0);
    if (curl_version_info(CURLVERSION_NOW)->features & CURL_VERSION_IDN)
        ck_assert_str_eq(request_at(proxy, 1).target, "http://xn--bcher-kva.invalid/");

    script(proxy, "127.0.0.1:", {.status = 407});
    struct run run = sh("https_proxy=%s batchrun -H 'X-Key: s3cret' https://127.0.0.1:%d/",
                        proxy->url, server->port);
    assert_contains(run.err, "the proxy refused to connect: HTTP 407");
    assert_field(report(), "failed.0.attempts", "1");
    assert_lacks(request_at(proxy, 2).head, "s3cret");

    run = sh("http_proxy=http://me:s3cret@127.0.0.1:x " QUICK "%s/c", url);
    assert_status(run, 1);
    assert_lacks(run.err, "s3cret");
}
END_TEST

START_TEST(libcurl_is_loaded_only_for_urls) {
    struct server *server = server_start();
    write_file("a.json", "{}");
    assert_lacks(sh("echo a.json | LD_DEBUG=files batchrun").err, "libcurl");
    assert_contains(sh("echo %s | LD_DEBUG=files batchrun", server->url).err, "libcurl");

    write_file("broken/libcurl.so.4", "no library");
    struct run run = sh("LD_LIBRARY_PATH=broken batchrun a.json %s", server->url);
    assert_contains(run.err, "URLs need libcurl");
    assert_field(report(), "good.*.item", "a.json");
}
END_TEST

START_TEST(placeholders_in_headers_are_filled_in) {
    struct server *server = server_start();
    assert_status(sh("batchrun %s/a/b.txt -H 'X-Item: {#} {/}'", server->url), 0);
    assert_contains(request_at(server, 0).head, "\r\nX-Item: 1 b.txt\r\n");
}
END_TEST

START_TEST(a_body_that_comes_packed_unasked_is_checked_unpacked) {
    struct server *server = server_start();
    assert_status(sh("echo '[1, 2]' | gzip >packed"), 0);
    struct reply reply = {.headers = "Content-Encoding: gzip\r\n"};
    reply.body = read_file("packed", &reply.length);
    script(server, "/", reply);
    assert_status(sh("batchrun --check %s/{a.json,a.json.gz}", server->url), 0);
    assert_status(sh("batchrun --records %s/a.json", server->url), 0);
    assert_field(report(), "summary.good", "2");
    assert_status(sh("batchrun --check --save . %s/{a.json,a.json.gz}", server->url), 0);
    assert_field(report(), "good.*.saved", "./a.json ./a.json.gz");
}
END_TEST

void add_tests(TCase *tests) {
    add_table_test(tests, failure_has_its_code_and_cause, failures);
    tcase_add_test(tests, refused_connection_is_retried);
    tcase_add_test(tests, transient_failures_end_good);
    tcase_add_test(tests, untidy_list_gives_clean_gets);
    tcase_add_loop_test(tests, quick_failure_and_slow_success_in_both_orders, 0, 2);
    tcase_add_test(tests, files_and_bad_urls_mix_with_good_ones);
    tcase_add_test(tests, url_for_a_command_is_not_fetched);
    tcase_add_test(tests, schema_applies_to_bodies);
    tcase_add_test(tests, endless_body_is_left);
    tcase_add_test(tests, accepted_status_is_good_and_unchecked);
    tcase_add_loop_test(tests, secrets_stay_with_their_origin, 0, 2);
    tcase_add_loop_test(tests, secrets_appear_in_no_output, 0, 2);
    add_table_test(tests, mistake_stops_before_any_request, mistakes);
    tcase_add_test(tests, bodies_are_checked_like_files);
    tcase_add_test(tests, proxy_comes_from_the_environment);
    tcase_add_test(tests, libcurl_is_loaded_only_for_urls);
    tcase_add_test(tests, placeholders_in_headers_are_filled_in);
    tcase_add_test(tests, a_body_that_comes_packed_unasked_is_checked_unpacked);
}
