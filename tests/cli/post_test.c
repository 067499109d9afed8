#include <signal.h>

#include "support/cli.h"
#include "support/server.h"

static struct server *server;

static void start(void) {
    server = server_start();
    write_file("one.jsonl", "{\"id\": 1}\n");
}

static struct run post(const char *source, const char *path, const char *options) {
    return sh("batchrun --retry-delay 1ms --records %s --post '%s%s' %s", source, server->url, path,
              options);
}

static char *header_of(size_t index, const char *name) {
    const char *line = strstr(request_at(server, index).head, text_of("\r\n%s: ", name));
    return line ? test_copy(line + strlen(name) + 4, strcspn(line + strlen(name) + 4, "\r")) : "-";
}

START_TEST(values_are_escaped_for_their_place_and_keep_every_digit) {
    write_file("a.csv", "id,zip,big,note\n\"a/b ?\",00420,123456789012345678901234567890.10,\"say "
                        "\"\"hi\"\"\nbye\"\n");
    write_file("schema.json", "{\"properties\": {\"big\": {\"type\": \"number\"}}}");
    assert_status(post("a.csv", "/o/{id}?z={zip}", "--schema schema.json -H 'X-Id: {id}'"), 0);
    assert_contains(request_at(server, 0).head, "POST /o/a%2Fb%20%3F?z=00420 ");
    ck_assert_str_eq(request_at(server, 0).body,
                     "{\"id\":\"a/b "
                     "?\",\"zip\":\"00420\",\"big\":123456789012345678901234567890.10,\"note\":"
                     "\"say \\\"hi\\\"\\nbye\"}");
    ck_assert_str_eq(header_of(0, "X-Id"), "a/b ?");
    ck_assert_str_eq(header_of(0, "Content-Type"), "application/json");
    assert_field(report(), "good.0.status", "200");

    write_file("b.jsonl", "{\"id\": \"..\", \"h\": 1}\n{\"id\": \"\", \"h\": 1}\n{\"id\": 1, "
                          "\"h\": \"a\\r\\nX: y\"}\n{}\n");
    assert_status(post("b.jsonl", "/o/{id}", "-X DELETE -H 'X-Id: {h}' --restart"), 1);
    assert_field(report(), "summary.codes", "{\"template\":4}");
    ck_assert_uint_eq(request_count(server), 1);
}
END_TEST

#define AFTER "Retry-After: 0\r\n"

static const struct {
    struct reply reply;
    const char *options, *code, *retryable;
    size_t sends, sends_after_resume;
} answers[] = {
    {{.status = 422}, "", "http", "false", 1, 2},
    {{.status = 503, .headers = AFTER}, "", "http", "true", 4, 8},
    {{.status = 429}, "--retries 1", "http", "true", 2, 4},
    {{.status = 408}, "--retries 1", "http", "true", 2, 4},
    {{.status = 503}, "", "unconfirmed", "false", 1, 1},
    {{.status = 504}, "", "unconfirmed", "false", 1, 1},
    {{.status = 500}, "-X PATCH", "unconfirmed", "false", 1, 1},
    {{.raw = "", .then = THEN_HANG_UP}, "", "unconfirmed", "false", 1, 1},
    {{.raw = "", .then = THEN_STALL}, "--timeout 1s", "unconfirmed", "false", 1, 1},
    {{.status = 301, .headers = "Location: /page\r\n"}, "", "unconfirmed", "false", 1, 1},
    {{.body = "{\"ok\": false}"}, "--expect /ok=true", "expectation", "false", 1, 1},
    {{.body = "{\"ok\"", .promised = 99, .then = THEN_HANG_UP},
     "--expect /ok=true",
     "unconfirmed",
     "false",
     1,
     1},
    {{.status = 504}, "-X PUT", "unconfirmed", "true", 4, 8},
    {{.status = 409}, "--idempotency-key --retries 1", "unconfirmed", "true", 2, 4},
};

START_TEST(only_what_was_provably_not_taken_is_sent_again) {
    script(server, "/o", answers[_i].reply);
    assert_status(post("one.jsonl", "/o", answers[_i].options), 1);
    assert_field(report(), "failed.0.error.code", answers[_i].code);
    assert_field(report(), "failed.0.error.retryable", answers[_i].retryable);
    ck_assert_uint_eq(request_count(server), answers[_i].sends);
    assert_status(post("one.jsonl", "/o", text_of("%s --resume", answers[_i].options)), 1);
    assert_field(report(), "failed.0.error.code", answers[_i].code);
    ck_assert_uint_eq(request_count(server), answers[_i].sends_after_resume);
    assert_lacks(targets(server), "/page");

    script(server, "/o", {.body = "{\"ok\": true}"});
    assert_status(post("one.jsonl", "/o", text_of("%s --resume --resend", answers[_i].options)), 0);
    ck_assert_uint_eq(request_count(server), answers[_i].sends_after_resume + 1);
}
END_TEST

START_TEST(failures_show_the_new_address_and_the_reply) {
    script(server, "/moved", {.status = 301, .headers = "Location: /v2/orders\r\n"});
    assert_contains(post("one.jsonl", "/moved", "").err, text_of("%s/v2/orders", server->url));
    script(server, "/no", {.body = "{\"ok\": false, \"why\": \"bad qty\"}"});
    assert_contains(post("one.jsonl", "/no", "--restart --expect /ok=true").err,
                    "the reply's /ok is not true");
    assert_contains(field(report(), "failed.0.reply"), "bad qty");
    script(server, "/long", {.status = 422, .size = 100000});
    post("one.jsonl", "/long", "--restart");
    ck_assert_uint_eq(strlen(field(report(), "failed.0.reply")), 512);
    assert_field(report(), "failed.0.error.code", "http");
}
END_TEST

START_TEST(a_307_is_followed_on_the_same_origin_only) {
    struct server *other = server_start();
    script(server, "/here", {.status = 307, .headers = "Location: /there\r\n"});
    script(server, "/away", {.status = 308, .headers = text_of("Location: %s/\r\n", other->url)});
    assert_status(post("one.jsonl", "/here", ""), 0);
    assert_contains(request_at(server, 1).head, "POST /there");
    ck_assert_str_eq(request_at(server, 1).body, "{\"id\": 1}");
    assert_status(post("one.jsonl", "/away", ""), 1);
    assert_field(report(), "failed.0.error.code", "http");
    ck_assert_uint_eq(request_count(other), 0);
}
END_TEST

START_TEST(a_key_stays_with_its_record_and_equal_records_differ) {
    write_file("two.jsonl", "1\n1\n");
    script(server, "/o", {.status = 504}, {.status = 422}, {0});
    assert_status(post("two.jsonl", "/o", "--idempotency-key -j 1 --retry-delay 200ms"), 1);
    assert_status(post("two.jsonl", "/o", "--idempotency-key --resume"), 0);
    assert_status(post("two.jsonl", "/o", "--resume"), 1);
    ck_assert_uint_eq(request_count(server), 4);
    ck_assert_str_ne(header_of(0, "Idempotency-Key"), header_of(1, "Idempotency-Key"));
    ck_assert_str_eq(header_of(0, "Idempotency-Key"), header_of(2, "Idempotency-Key"));
    ck_assert_str_eq(header_of(1, "Idempotency-Key"), header_of(3, "Idempotency-Key"));
}
END_TEST

START_TEST(a_repeated_command_line_sends_nothing) {
    assert_status(post("one.jsonl", "/o", ""), 0);
    assert_status(post("one.jsonl", "/o", ""), 0);
    assert_field(report(), "summary.resumed", "1");
    assert_status(post("one.jsonl", "/o", "--resume"), 0);
    assert_status(post("one.jsonl", "/other", "--resume"), 2);
    ck_assert_uint_eq(request_count(server), 1);
    write_file("one.jsonl", "\"the next night's\"\n{\n");
    assert_status(post("one.jsonl", "/o", ""), 1);
    write_file("one.jsonl", "\"the next night's\"\n{}\n");
    assert_status(post("one.jsonl", "/o", ""), 0);
    ck_assert_uint_eq(request_count(server), 3);
}
END_TEST

START_TEST(a_post_journal_never_forgets) {
    assert_status(sh("seq 5 >a.jsonl; seq 6 400 | sed 's/$/}/' >b.jsonl"), 0);
    assert_status(post("a.jsonl", "/o", ""), 0);
    assert_status(post("b.jsonl", "/o", "--resume"), 1);
    assert_status(post("one.jsonl", "/o", "--resume"), 0);
    ck_assert_int_lt(strtol(sh("wc -l <batchrun-report.post.journal").out, NULL, 10), 50);
    assert_status(post("a.jsonl", "/o", "--resume"), 0);
    ck_assert_uint_eq(request_count(server), 6);
}
END_TEST

START_TEST(other_shard_numbers_send_nothing_twice) {
    assert_status(sh("seq 40 >a.jsonl"), 0);
    assert_status(post("a.jsonl", "/o", "--shard 0/2"), 0);
    assert_status(post("a.jsonl", "/o", "--shard 1/2"), 0);
    static const char *const others[] = {"--shard 1/3", "--shard 3/4 --resume", "", "--resume"};
    for (size_t i = 0; i < BR_COUNT(others); i++) {
        struct run run = post("a.jsonl", "/o", others[i]);
        ck_assert_int_eq(run.status, 2);
        assert_contains(run.err, "other shard numbers");
    }
    assert_status(post("a.jsonl", "/o", "--shard 0/2 --resume"), 0);
    assert_status(post("a.jsonl", "/o", "--shard 2/2"), 0);
    ck_assert_uint_eq(request_count(server), 40);

    assert_status(post("a.jsonl", "/elsewhere", "--shard 3/4"), 0);
    assert_status(sh("seq 41 90 >a.jsonl"), 0);
    assert_status(post("a.jsonl", "/o", "--shard 2/3"), 2);
    assert_status(post("a.jsonl", "/o", "--shard 2/3 --restart"), 0);
}
END_TEST

START_TEST(a_dry_run_tells_what_the_journal_would_refuse) {
    assert_status(post("one.jsonl", "/o", ""), 0);
    struct run run = post("one.jsonl", "/other", "--resume --dry-run");
    ck_assert_int_eq(run.status, 0);
    assert_contains(run.err, "only with another target");
    assert_contains(run.out, "POST ");
    assert_status(post("one.jsonl", "/o", "--resume"), 0);
    ck_assert_uint_eq(request_count(server), 1);
}
END_TEST

START_TEST(unconfirmed_records_are_kept_apart) {
    write_file("a.csv", "id,n\ngood,1\nbad,2\nlost,3\n");
    script(server, "/bad", {.status = 422});
    script(server, "/lost", {.status = 504}, {0});
    assert_status(post("a.csv", "/{id}", "--failed-to rejects.csv"), 1);
    ck_assert_str_eq(read_file("rejects.csv", NULL), "id,n\nbad,2\n");
    ck_assert_str_eq(read_file("rejects.unconfirmed.csv", NULL), "id,n\nlost,3\n");
    assert_status(post("a.csv", "/{id}", "--failed-to rejects.csv --resume --resend"), 1);
    ck_assert(!file_exists("rejects.unconfirmed.csv"));
}
END_TEST

START_TEST(a_run_over_other_records_neither_hides_nor_forgets_the_earlier_ones) {
    write_file("a.csv", "id,n\ngood,1\nlost,2\n");
    write_file("fixed.csv", "id,n\nfixed,3\n");
    script(server, "/lost", {.status = 504});
    assert_status(post("a.csv", "/{id}", "--failed-to rejects.csv"), 1);
    assert_status(post("fixed.csv", "/{id}", "--failed-to rejects.csv --resume"), 0);
    ck_assert(file_exists("rejects.unconfirmed.csv"));
    assert_status(post("a.csv", "/{id}", ""), 1);
    assert_status(post("a.csv", "/{id}", "--resume --include typo"), 2);
    assert_status(post("a.csv", "/{id}", ""), 1);
    ck_assert_uint_eq(request_count(server), 3);
}
END_TEST

START_TEST(doubt_outlasts_an_attempt_that_was_refused) {
    script(server, "/", {.status = 504}, {.status = 401});
    for (int run = 0; run < 2; run++) {
        assert_status(
            post("one.jsonl", "/", "--idempotency-key --retries 0 --resume --failed-to r.jsonl"),
            1);
        assert_field(report(), "failed.0.error.code", "unconfirmed");
        ck_assert_str_eq(read_file("r.jsonl", NULL), "");
    }
    ck_assert_uint_eq(request_count(server), 2);
}
END_TEST

static const struct {
    const char *first, *second;
    size_t requests;
} reruns[] = {
    {"cd in; $POST .", "cd in; echo >c; $POST .", 3},
    {"$POST in", "$POST in/* --resume", 2},
    {"$POST in/*", "cd in; $POST \"$PWD\"/* --resume --report ../batchrun-report.json", 2},
    {"$POST in", "md5sum in/* >sums; $POST in --checksums sums --resume", 2},
};

START_TEST(a_file_is_not_sent_again_however_it_is_named) {
    write_file("in/a", "1");
    write_file("in/b", "2");
    assert_status(sh("POST='batchrun --post %s/'; %s", server->url, reruns[_i].first), 0);
    sh("POST='batchrun --post %s/'; %s", server->url, reruns[_i].second);
    ck_assert_uint_eq(request_count(server), reruns[_i].requests);
}
END_TEST

static const int outages[] = {500, 401, 0};

START_TEST(an_outage_does_not_burn_through_the_input) {
    int closed_port;
    bind_loopback(&closed_port);
    script(server, "/", {.status = outages[_i]});
    const char *url = outages[_i] ? server->url : text_of("http://127.0.0.1:%d", closed_port);
    struct run run =
        sh("seq 500 >a.jsonl; batchrun --records a.jsonl -j 4 --retries 0 --post %s/", url);
    assert_status(run, 3);
    assert_contains(run.err, "20 failures in a row");
    ck_assert_int_le(strtol(field(report(), "summary.total"), NULL, 10), 24);
}
END_TEST

/* One signal lets the answer come. A second does not wait for it. */
START_TEST(a_stopped_run_waits_for_answers) {
    script(server, "/", _i ? SILENCE : (struct reply){.delay_ms = 700});
    struct run run =
        sh_start("seq 9 >a.jsonl; exec batchrun --records a.jsonl -j 2 --post %s/", server->url);
    wait_until(request_count(server) == 2);
    for (int signals = 0; signals <= _i; signals++, sleep_ms(50))
        kill(run.pid, SIGTERM);
    assert_status(sh_wait(run), 143);
    assert_field(report(), "summary.total", text_of("%zu", request_count(server)));
    assert_field(report(), "summary.codes", _i ? "{\"unconfirmed\":2}" : "{}");
    script(server, "/", {0});
    assert_status(post("a.jsonl", "/", "--resume"), _i);
    ck_assert_uint_eq(request_count(server), 9);
}
END_TEST

START_TEST(secrets_appear_in_no_output) {
    script(
        server, "/echo",
        {.status = 500,
         .body =
             "no such token: tok-SECRET1, nor SECRET2 or SECRET3\\/x, SECRET4, bWU6U0VDUkVUMg=="});
    const char *command = text_of("batchrun --records one.jsonl --post "
                                  "'http://me:SECRET2@127.0.0.1:%d/echo?key=SECRET3%%2Fx&SECRET4' "
                                  "-H 'Authorization: Bearer tok-SECRET1' --trace trace.json",
                                  server->port);
    struct run run = sh("%s --dry-run; %s; cat batchrun-report.* trace.json", command, command);
    assert_contains(run.out, "/echo '{\"id\": 1}'\n");
    assert_contains(run.out, "no such token");
    assert_lacks(run.out, "SECRET");
    assert_lacks(run.out, "bWU6U0VD");
    assert_lacks(run.err, "SECRET");
    assert_contains(request_at(server, 0).head, "SECRET1");
    ck_assert_uint_eq(request_count(server), 1);
}
END_TEST

START_TEST(headers_stay_away_from_pages_on_another_origin) {
    struct server *pages = server_start();
    script(pages, "/", {.body = "[1]"});
    assert_status(post(text_of("%s/", pages->url), "/o", "-H 'X-Key: k'"), 0);
    assert_lacks(request_at(pages, 0).head, "X-Key");
    ck_assert_str_eq(header_of(0, "X-Key"), "k");
}
END_TEST

START_TEST(whole_files_stream_and_are_then_sorted_out) {
    assert_status(sh("mkdir -p in/sub; seq 3000000 >'in/sub/a b.csv'; echo { >in/bad.json; touch "
                     "in/empty.jsonl"),
                  0);
    struct run run =
        sh("batchrun in -j 1 --check -X PUT --post '%s/up/{rel}' --move-good done", server->url);
    assert_status(run, 1);
    ck_assert_str_eq(targets(server), "/up/empty.jsonl /up/sub/a%20b.csv");
    ck_assert_str_eq(header_of(1, "Content-Type"), "text/csv");
    ck_assert_str_eq(header_of(1, "Expect"), "-");
    ck_assert(strcmp(request_at(server, 1).body, read_file("done/sub/a b.csv", NULL)) == 0);
}
END_TEST

START_TEST(a_sent_file_that_could_not_be_moved_is_only_moved_on_resume) {
    write_file("in/sub/a", "1");
    write_file("in/headers", "X-Key: k\n");
    write_file("done/sub", "in the way");
    const char *command =
        text_of("batchrun in -H @in/headers --post %s/ --move-good done", server->url);
    assert_status(sh("%s", command), 1);
    assert_status(sh("rm done/sub; %s --resume", command), 0);
    assert_field(report(), "good.*.moved", "done/sub/a");
    ck_assert_uint_eq(request_count(server), 1);
}
END_TEST

START_TEST(a_file_that_changes_before_its_turn_is_not_sent) {
    write_file("in/a", "1");
    write_file("in/b", "2");
    script(server, "/", {.status = 429, .headers = "Retry-After: 1\r\n"}, {0});
    struct run run = sh_start("exec batchrun in -j 1 --post %s/", server->url);
    wait_until(request_count(server) == 1);
    write_file("in/a", "longer");
    write_file("in/b", "longer");
    assert_status(sh_wait(run), 1);
    assert_field(report(), "failed.*.error.code", "changed changed");
    ck_assert_uint_eq(request_count(server), 1);
}
END_TEST

START_TEST(every_span_and_request_carries_its_own_items_ids) {
    script(server, "/", {.status = 429, .delay_ms = 2}, {.status = 408}, {.delay_ms = 1});
    assert_status(
        sh("seq 0 19 | sed 's/.*/{\"n\": &}/' >a.jsonl; seq 0 19 | sed 's|^|%s/get/|' >urls",
           server->url),
        0);
    assert_status(
        _i ? post("a.jsonl", "/post/{n}", "-j 4 --trace t.json")
           : sh("batchrun --from urls -j 4 --retry-delay 1ms --format text --trace t.json"),
        0);
    size_t spans = 0, checks = 0, waits = 0;
    const struct br_value *events = br__value_member(load_json("t.json"), "traceEvents");
    BR_EACH_ELEMENT (event, events) {
        waits += strcmp(field(event, "ph"), "b") == 0;
        checks += strcmp(field(event, "cat"), "check") == 0;
        if (strcmp(field(event, "cat"), "request") != 0)
            continue;
        spans++;
        ck_assert_str_eq(field(event, "name"),
                         field(report(), text_of("good.%s.item", field(event, "args.index"))));
        ck_assert_int_le(strtol(field(event, "tid"), NULL, 10) % 1000, 4);
        const char *parent = text_of("00-%s-%s-01", field(report(), "summary.trace_id"),
                                     field(event, "args.span_id"));
        size_t matches = 0;
        for (size_t i = 0; i < request_count(server); i++)
            if (strcmp(header_of(i, "traceparent"), parent) == 0 && ++matches)
                ck_assert_str_eq(strrchr(request_at(server, i).target, '/') + 1,
                                 field(event, "args.index"));
        ck_assert_uint_eq(matches, 1);
    }
    ck_assert_uint_eq(spans, 60);
    ck_assert_uint_eq(checks, _i ? 0 : 20);
    ck_assert_uint_eq(waits, spans + checks);
}
END_TEST

START_TEST(a_flag_in_the_query_is_no_secret) {
    script(server, "/o", {.body = "{\"ok\": true, \"key\": \"abcdef\"}"});
    assert_status(post("one.jsonl", "/o?new=true&key=abcdef", ""), 0);
    assert_field(report(), "good.0.reply", "{\"ok\": true, \"key\": \"******\"}");
}
END_TEST

START_TEST(an_older_journal_of_its_own_does_not_excuse_a_shard) {
    assert_status(sh("seq 20 >a.jsonl"), 0);
    assert_status(post("a.jsonl", "/o", "--shard 1/2"), 0);
    assert_status(sh("seq 21 50 >a.jsonl; touch -d '1 minute ago' *.journal"), 0);
    assert_status(post("a.jsonl", "/o", ""), 2);
    assert_status(post("a.jsonl", "/o", "--restart"), 0);
    size_t sent = request_count(server);
    assert_status(post("a.jsonl", "/o", "--shard 1/2"), 2);
    ck_assert_uint_eq(request_count(server), sent);

    assert_status(sh("touch -d '1 minute ago' *.journal"), 0);
    assert_status(post("a.jsonl", "/o", "--shard 1/2 --restart"), 0);
    assert_status(post("a.jsonl", "/o", "--shard 1/2 --resume"), 0);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, start, NULL);
    tcase_add_test(tests, values_are_escaped_for_their_place_and_keep_every_digit);
    add_table_test(tests, only_what_was_provably_not_taken_is_sent_again, answers);
    tcase_add_test(tests, failures_show_the_new_address_and_the_reply);
    tcase_add_test(tests, a_307_is_followed_on_the_same_origin_only);
    tcase_add_test(tests, a_key_stays_with_its_record_and_equal_records_differ);
    tcase_add_test(tests, a_repeated_command_line_sends_nothing);
    tcase_add_test(tests, a_post_journal_never_forgets);
    tcase_add_test(tests, unconfirmed_records_are_kept_apart);
    tcase_add_test(tests, a_run_over_other_records_neither_hides_nor_forgets_the_earlier_ones);
    tcase_add_test(tests, doubt_outlasts_an_attempt_that_was_refused);
    add_table_test(tests, a_file_is_not_sent_again_however_it_is_named, reruns);
    add_table_test(tests, an_outage_does_not_burn_through_the_input, outages);
    tcase_add_loop_test(tests, a_stopped_run_waits_for_answers, 0, 2);
    tcase_add_test(tests, secrets_appear_in_no_output);
    tcase_add_test(tests, headers_stay_away_from_pages_on_another_origin);
    tcase_add_test(tests, whole_files_stream_and_are_then_sorted_out);
    tcase_add_test(tests, a_sent_file_that_could_not_be_moved_is_only_moved_on_resume);
    tcase_add_test(tests, a_file_that_changes_before_its_turn_is_not_sent);
    tcase_add_loop_test(tests, every_span_and_request_carries_its_own_items_ids, 0, 2);
    tcase_add_test(tests, other_shard_numbers_send_nothing_twice);
    tcase_add_test(tests, a_dry_run_tells_what_the_journal_would_refuse);
    tcase_add_test(tests, a_flag_in_the_query_is_no_secret);
    tcase_add_test(tests, an_older_journal_of_its_own_does_not_excuse_a_shard);
}
