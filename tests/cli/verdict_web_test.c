/* Requests that could pass for good without being so, and secrets that could get out. */
#include <sys/socket.h>
#include <unistd.h>

#include "support/cli.h"
#include "support/nginx.h"
#include "support/server.h"

#define EMPTY_200 "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n"
#define SECRET "s3cr3t-v4lue"

/* The test itself is the server here, as it must answer before it has read the request. */
struct upload {
    struct run run;
    char *command;
    int listener, fd;
};

static struct upload start_upload(const char *arguments) {
    int port;
    struct upload upload = {.listener = bind_loopback(&port)};
    ck_assert_int_eq(listen(upload.listener, 8), 0);
    upload.command = text_of("exec batchrun %s --post http://127.0.0.1:%d/", arguments, port);
    upload.run = sh_start("%s", upload.command);
    upload.fd = accept4(upload.listener, NULL, NULL, SOCK_CLOEXEC);
    char start[512];
    ck_assert_int_eq(recv(upload.fd, start, sizeof start, MSG_WAITALL), sizeof start);
    return upload;
}

static void say(const struct upload *upload, const char *text) {
    ck_assert_int_eq(send(upload->fd, text, strlen(text), MSG_NOSIGNAL), (ssize_t)strlen(text));
}

static size_t read_to_end(const struct upload *upload) {
    char block[64 * BR_KIB];
    size_t total = 0;
    for (ssize_t got; (got = recv(upload->fd, block, sizeof block, 0)) > 0;)
        total += (size_t)got;
    return total;
}

static void make_large_inputs(void) {
    assert_status(sh("truncate -s 30M big.bin; truncate -s 1M medium.bin; "
                     "printf '\"%%08000000d\"\\n' 0 >big.jsonl"),
                  0);
}

static const struct {
    const char *arguments, *reply;
} early_answers[] = {
    {"big.bin", "HTTP/1.1 200 OK\r\nContent-Length: 10\r\n\r\n"},
    {"big.bin", "HTTP/1.1 202 Accepted\r\nConnection: close\r\nContent-Length: 0\r\n\r\n"},
    {"medium.bin", EMPTY_200},
    {"--records big.jsonl", EMPTY_200},
};

START_TEST(an_upload_that_is_cut_short_is_unconfirmed_and_stays_so) {
    make_large_inputs();
    struct upload upload = start_upload(early_answers[_i].arguments);
    say(&upload, early_answers[_i].reply);
    shutdown(upload.fd, SHUT_WR);
    sleep_ms(30);
    close(upload.fd);
    close(upload.listener);
    assert_status(sh_wait(upload.run), 1);
    assert_field(report(), "failed.0.error.code", "unconfirmed");
    assert_field(report(), "failed.0.attempts", "1");
    assert_status(sh("%s --resume", upload.command), 1);
    assert_field(report(), "failed.0.resumed", "true");
}
END_TEST

static const char *const large_uploads[] = {"big.bin", "--records big.jsonl"};

START_TEST(an_upload_that_is_cut_short_over_http2_is_unconfirmed) {
    struct nginx nginx = nginx_start();
    assert_status(sh("truncate -s 900K big.bin; printf '\"%%0900000d\"\\n' 0 >big.jsonl"), 0);
    assert_status(sh("batchrun %s --timeout 1s --cacert nginx/cert.pem --post %s/post",
                     large_uploads[_i], nginx.https),
                  1);
    assert_field(report(), "failed.0.error.code", "unconfirmed");
}
END_TEST

START_TEST(a_long_early_answer_does_not_end_an_upload) {
    make_large_inputs();
    struct upload upload = start_upload(large_uploads[_i]);
    say(&upload, text_of("HTTP/1.1 200 OK\r\nContent-Length: 40000\r\n\r\n%040000d", 0));
    size_t arrived = read_to_end(&upload);
    assert_status(sh_wait(upload.run), 0);
    ck_assert_uint_gt(arrived + 512, strtoul(field(report(), "good.0.bytes"), NULL, 10));
}
END_TEST

START_TEST(a_file_that_changes_after_an_early_yes_has_changed) {
    make_large_inputs();
    struct upload upload = start_upload("big.bin --failed-to failed.txt");
    say(&upload, EMPTY_200);
    assert_status(sh("echo more >>big.bin"), 0);
    ck_assert_uint_lt(read_to_end(&upload) + 512, 30 * BR_MIB);
    assert_status(sh_wait(upload.run), 1);
    assert_field(report(), "failed.0.error.code", "changed");
    assert_contains(read_file("failed.unconfirmed.txt", NULL), "big.bin");
}
END_TEST

static const int statuses_without_content[] = {202, 204, 205, 206};

START_TEST(a_reply_without_the_content_replaces_nothing) {
    struct server *server = server_start();
    script(server, "/", {.status = statuses_without_content[_i], .body = ""});
    write_file("d/a.bin", "yesterday");
    assert_status(sh("batchrun --save d %s/a.bin", server->url), 1);
    assert_field(report(), "failed.0.error.code", "http");
    ck_assert_str_eq(sh("ls -A d; cat d/a.bin").out, "a.bin\nyesterday");
    assert_status(sh("batchrun %s/a.bin", server->url), 0);
}
END_TEST

START_TEST(a_part_is_saved_only_if_it_was_asked_for) {
    struct server *server = server_start();
    script(server, "/", {.status = 206, .body = "part"});
    assert_status(sh("batchrun --save d %s/a.bin", server->url), 1);
    assert_status(sh("batchrun --save d -H 'Range: bytes=0-3' %s/a.bin", server->url), 0);
    ck_assert_str_eq(read_file("d/a.bin", NULL), "part");
}
END_TEST

START_TEST(a_page_that_is_not_ready_is_no_empty_source) {
    struct server *server = server_start();
    script(server, "/", {.status = 202, .body = "[]"});
    assert_status(sh("batchrun --records %s/a --allow-empty", server->url), 3);
    assert_contains(field(report(), "failed.0.error.message"), "202");
}
END_TEST

static const char *const body_uses[] = {"--save d", "--check", "--hash sha256", "--records"};

START_TEST(max_size_bounds_every_body) {
    struct server *server = server_start();
    script(server, "/long",
           {.raw = text_of("HTTP/1.1 200 OK\r\n\r\n%0200000d", 0), .then = THEN_HANG_UP});
    script(server, "/announced", {.body = "", .promised = 200000, .then = THEN_STALL});
    sh("batchrun %s --max-size 100K --retries 0 --timeout 5s %s/{long,announced}.csv",
       body_uses[_i], server->url);
    assert_field(report(), "failed.*.error.code", "too-large too-large");
    ck_assert_str_eq(sh("ls -A d").out, "");
}
END_TEST

static const char *const signed_jobs[] = {
    "--from urls --save d --trace t.json",
    "--from urls --dry-run",
    "--from urls --dry-run -- curl",
    "--from urls --shell 'echo {} >&2; false' 2>/dev/null",
    "--from urls --shell 'printf \"%s%01010d\" {} 0 | tr -d \"#\" >&2; false' 2>/dev/null",
    "--records --from urls --trace t.json",
};

START_TEST(a_credential_in_an_address_is_in_no_output) {
    struct server *server = server_start();
    script(server, "/ok", {.body = "[1]"});
    script(server, "/gone", {.status = 404});
    script(server, "/moved", redirect_to("/gone?sig=" SECRET));
    assert_status(sh("printf '%s/%%s\\n' 'ok?api_key=" SECRET
                     "&n=1' 'moved?a=1#access_token=" SECRET "' 'gone?X-Amz-Signature=" SECRET
                     "' >urls",
                     server->url),
                  0);
    struct run run =
        sh("mkdir out; cd out; ln -s ../urls; batchrun --report r.json --report r.html "
           "--report r.xml --report r.csv %s; grep -rah '' .",
           signed_jobs[_i]);
    assert_contains(run.out, "/ok?api_key=***&n=1");
    assert_lacks(run.out, "v4lue");
    assert_lacks(run.err, "v4lue");
    if (request_count(server))
        assert_contains(targets(server), "/ok?api_key=" SECRET);
}
END_TEST

START_TEST(only_credentials_are_masked) {
    static const char *const secret[] = {"key",
                                         "apiKey",
                                         "API_KEY",
                                         "token",
                                         "accesstoken",
                                         "sig",
                                         "password",
                                         "user%5Bpassword%5D",
                                         "client_secret",
                                         "X-Amz-Credential",
                                         "key2",
                                         "X-Amz-Security-Token",
                                         "AWSAccessKeyId",
                                         "subscription-key"};
    static const char *const plain[] = {
        "keyword", "sort_key", "monkey", "pageToken",  "page_token",
        "design",  "author",   "bypass", "token_type", "X-Amz-SignedHeaders"};
    char *url = "http://a.example/key=1?q=1", *shown = url;
    for (size_t i = 0; i < BR_COUNT(secret); i++) {
        url = text_of("%s&%s=abc", url, secret[i]);
        shown = text_of("%s&%s=***", shown, secret[i]);
    }
    for (size_t i = 0; i < BR_COUNT(plain); i++) {
        url = text_of("%s&%s=abc", url, plain[i]);
        shown = text_of("%s&%s=abc", shown, plain[i]);
    }
    assert_status(sh("batchrun '%s' -- true", url), 0);
    assert_field(report(), "good.0.item", shown);
}
END_TEST

START_TEST(addresses_that_differ_in_a_credential_stay_apart) {
    struct server *server = server_start();
    assert_status(sh("printf 'http://a.example/?key=%%s\\n' 1 2 >urls"), 0);
    /* Saved names are the same in every version. */
    struct run run = sh("batchrun --from urls --save d --dry-run");
    assert_contains(run.out, "key=***' > d/index-9a9532d54d05");
    assert_contains(run.out, "key=***' > d/index-9a9feff7eee2");
    assert_status(sh("batchrun --journal j '%s/?key=1'", server->url), 0);
    assert_status(sh("batchrun --journal j --resume '%s/?key='{2,1}", server->url), 0);
    ck_assert_str_eq(targets(server), "/?key=1 /?key=2");
}
END_TEST

START_TEST(an_echo_of_a_credential_from_a_record_is_masked) {
    struct server *server = server_start();
    script(server, "/", {.body = "first-" SECRET " second-" SECRET " key=abc"});
    write_file("a.csv", "a,b\nfirst-" SECRET ",second-" SECRET "\n");
    assert_status(sh("batchrun --records a.csv --post '%s/?token={a}&key=abc' -H 'X-Api-Key: {b}'",
                     server->url),
                  0);
    assert_lacks(field(report(), "good.0.reply"), SECRET);
    assert_lacks(field(report(), "good.0.reply"), "abc");
}
END_TEST

#define COLUMNS "Price (EUR),1st,rel,#,km/h,2024\n9 5,a,b,c,d,e\n"

START_TEST(any_column_can_fill_a_request) {
    struct server *server = server_start();
    write_file("a.csv", COLUMNS);
    assert_status(
        sh("batchrun --records a.csv --post '%s/{Price (EUR)}/{1st}/{rel}/{#}/{/#}?v=${km/h}' "
           "-H 'X-A: {Price (EUR)} {2024} {\"a\":1}'",
           server->url),
        0);
    ck_assert_str_eq(targets(server), "/9%205/a/b/1/c?v=$d");
    assert_contains(request_at(server, 0).head, "X-A: 9 5 e {\"a\":1}\r\n");
}
END_TEST

static const struct {
    const char *source, *path;
    int status;
} empty_braces[] = {
    {"--records a.csv", "{Price (USD)}", 1}, {"--records a.csv", "?q={a,b}", 1},
    {"--records a.csv", "${TOKEN}", 1},      {"--records a.csv", "{1st", 2},
    {"--records a.csv", "1st}", 2},          {"a.csv", "{name}", 2},
};

START_TEST(braces_that_name_nothing_are_never_sent) {
    struct server *server = server_start();
    write_file("a.csv", COLUMNS);
    assert_status(sh("batchrun %s --post '%s/%s'", empty_braces[_i].source, server->url,
                     empty_braces[_i].path),
                  empty_braces[_i].status);
    ck_assert_uint_eq(request_count(server), 0);
}
END_TEST

static const struct {
    const char *command, *printed;
} column_commands[] = {
    {"-- echo '{Price (EUR)}' {1st} {rel} {km/h} '{{2024}}' '{a,b}' 'x{2}' '{\"a\":1}'",
     "9 5 a b d {2024} {a,b} x{2} {\"a\":1}\n"},
    {"--shell 'echo {km/h} {2024} | awk \"{print \\$2}\"; cat'", "e\n"},
    {"--shell 'echo {Price (EUR)}'", "9 5\n"},
    {"-- echo '{Price (USD)}'", ""},
    {"-- echo {2nd}", ""},
    {"-- sh -c 'echo {2024}'", ""},
};

START_TEST(any_column_can_fill_a_command) {
    write_file("a.csv", COLUMNS);
    struct run run = sh("batchrun --records a.csv %s", column_commands[_i].command);
    ck_assert_str_eq(run.out, column_commands[_i].printed);
    assert_field(report(), "failed.*.error.code", *run.out ? "" : "template");
}
END_TEST

START_TEST(a_record_cannot_replace_a_program) {
    write_file("a.jsonl", "{\"print $1\": \"BEGIN { print 7 }\", \"a+b\": 1}\n");
    ck_assert_str_eq(sh("batchrun --records a.jsonl -- echo '{print $1}' {a+b}").out,
                     "{print $1} 1\n");
}
END_TEST

static const char *const idle_options[] = {"a.json --save d",
                                           "a.json -H 'A: b'",
                                           "a.json --accept 404",
                                           "a.json --cacert a.json",
                                           "a.json --insecure",
                                           "--from a.json --per-host 1 -- echo",
                                           "--records --from a.json --accept 404"};

START_TEST(an_option_that_no_request_would_use_is_refused) {
    write_file("a.json", "1");
    struct run run = sh("batchrun %s", idle_options[_i]);
    assert_status(run, 2);
    assert_contains(run.err, "URL");
}
END_TEST

START_TEST(a_listed_address_without_slashes_is_unsupported) {
    struct server *server = server_start();
    write_file("data:1.json", "1");
    write_file(
        "links",
        text_of("# links\nmailto:a@example.org\n%s/\nTEL:+123\ndata:text/plain,a\ndata:1.json\n",
                server->url));
    assert_status(sh("batchrun --from links"), 1);
    assert_field(report(), "failed.*.error.code", "unsupported unsupported unsupported");
    assert_field(report(), "failed.0.item", "mailto:a@example.org");
    assert_field(report(), "summary.good", "2");
}
END_TEST

START_TEST(a_merge_masks_what_a_report_shows) {
    assert_status(sh("batchrun 'http://a.example/?key=1' --report a.json -- true"), 0);
    assert_status(sh("sed -i 's/key=[*1]*/key=" SECRET "/' a.json; batchrun --merge a.json"), 0);
    assert_field(report(), "good.0.item", "http://a.example/?key=***");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_listed_address_without_slashes_is_unsupported);
    tcase_add_test(tests, a_merge_masks_what_a_report_shows);
    add_table_test(tests, an_option_that_no_request_would_use_is_refused, idle_options);
    add_table_test(tests, an_upload_that_is_cut_short_is_unconfirmed_and_stays_so, early_answers);
    add_table_test(tests, an_upload_that_is_cut_short_over_http2_is_unconfirmed, large_uploads);
    add_table_test(tests, a_long_early_answer_does_not_end_an_upload, large_uploads);
    tcase_add_test(tests, a_file_that_changes_after_an_early_yes_has_changed);
    add_table_test(tests, a_reply_without_the_content_replaces_nothing, statuses_without_content);
    tcase_add_test(tests, a_part_is_saved_only_if_it_was_asked_for);
    tcase_add_test(tests, a_page_that_is_not_ready_is_no_empty_source);
    add_table_test(tests, max_size_bounds_every_body, body_uses);
    add_table_test(tests, a_credential_in_an_address_is_in_no_output, signed_jobs);
    tcase_add_test(tests, only_credentials_are_masked);
    tcase_add_test(tests, addresses_that_differ_in_a_credential_stay_apart);
    tcase_add_test(tests, an_echo_of_a_credential_from_a_record_is_masked);
    tcase_add_test(tests, any_column_can_fill_a_request);
    add_table_test(tests, braces_that_name_nothing_are_never_sent, empty_braces);
    add_table_test(tests, any_column_can_fill_a_command, column_commands);
    tcase_add_test(tests, a_record_cannot_replace_a_program);
}
