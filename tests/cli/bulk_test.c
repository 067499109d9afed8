/* Batches of records: how they are filled, and what a reply says of each record. */
#include <signal.h>
#include <stdatomic.h>

#include "support/crash.h"
#include "support/server.h"

#define THREE "{\"id\": \"a\"}\n{\"id\": \"b\"}\n{\"id\": \"c\"}\n"
#define EACH "--each '' --expect '!/error'"
#define ALL_IN_DOUBT "unconfirmed unconfirmed unconfirmed"

/* A word for each record, in input order. */
static char *verdicts(void) {
    report();
    return sh("jq -j '[.good[], .failed[]] | sort_by(.index) | map(.error.code // \"good\") | "
              "join(\" \")' batchrun-report.json")
        .out;
}

static const struct {
    const char *options;
    int status;
    const char *reply, *verdicts, *said;
} replies[] = {
    {"", 204, "", "good good good"},
    {"", 200, "{\"inserted\": 3, \"errors\": 0}", "good good good"},
    /* CouchDB, and PouchDB with a refusal moved to the front. */
    {EACH, 201, "[{\"id\":\"a\"},{\"id\":\"b\",\"error\":\"conflict\",\"reason\":\"Taken.\"},{}]",
     "good http good", "conflict: Taken."},
    {EACH, 201, "[{\"id\":\"b\",\"error\":true},{\"id\":\"a\"},{\"id\":\"c\"}]", ALL_IN_DOUBT,
     "--match"},
    {EACH, 201, "[{\"error\":true},{\"id\":\"a\"},{\"id\":\"c\"}]", ALL_IN_DOUBT, "--match"},
    {EACH " --match /id=/id", 201, "[{\"id\":\"b\",\"error\":true},{\"id\":\"a\"},{\"id\":\"c\"}]",
     "good http good"},
    {EACH, 201, "[{\"id\":\"c\"},{\"id\":\"d\"},{\"id\":\"e\"}]", "good good good"},
    {EACH, 201, "[{}, {}]", ALL_IN_DOUBT, "2 results for 3 records"},
    {EACH, 200, "<html>", ALL_IN_DOUBT, "no array at --each"},
    /* Elasticsearch, with the right test and with one that looks in the wrong place. */
    {"--each /items --expect '!/index/error'", 200,
     "{\"errors\":true,\"items\":[{\"index\":{\"status\":201}},{\"index\":{\"status\":400,"
     "\"error\":{\"type\":\"t\",\"reason\":\"bad date\"}}},{\"index\":{\"status\":201}}]}",
     "good http good", "bad date"},
    {"--each /items --expect '!/error'", 200,
     "{\"items\":[{\"create\":{\"status\":409}},{\"create\":{\"status\":503}},{\"create\":{}}]}",
     "http unconfirmed good", "status 409"},
    {"--each /items --expect '!/error'", 200, "{\"errors\":true,\"items\":[{},{},{}]}",
     ALL_IN_DOUBT, "every result passes"},
    {"", 200, "{\"errors\":false,\"items\":[{},{},{}]}", ALL_IN_DOUBT, "--each '/items'"},
    /* Salesforce. */
    {"--each '' --expect /success=true --expect '!/errors'", 200,
     "[{\"success\":true,\"errors\":[]},{\"success\":false,\"errors\":[{\"message\":\"No name\"}]},"
     "{\"success\":false}]",
     "good http expectation", "No name"},
    /* HubSpot, whose failures stand apart, and a server that answers twice for one id. */
    {"--each /results --expect '!/error' --match /id=/key", 207,
     "{\"results\":[{\"key\":\"c\"},{\"key\":\"a\"}],\"errors\":[{}]}", "good unconfirmed good"},
    {EACH " --match /id=/id", 200,
     "[{\"id\":\"a\"},{\"id\":\"a\",\"error\":1},{\"id\":\"b\"},{\"id\":\"c\"}]",
     "unconfirmed good good"},
    {EACH " --match /key=/id", 200, "[]", "template template template", "--match needs"},
    {"", 207, "{}", ALL_IN_DOUBT, "--each"},
    {"", 201, "[{}, {}, {}]", ALL_IN_DOUBT, "--each ''"},
    {"", 200, "{\"errors\": [\"row 2 is bad\"]}", ALL_IN_DOUBT, "row 2 is bad"},
    /* Meilisearch. */
    {"", 202, "{\"taskUid\": 4}", ALL_IN_DOUBT, "--expect"},
    {"--expect /status=enqueued", 202, "{\"status\": \"enqueued\"}", "good good good"},
    {"--expect /ok=true", 200, "{\"message\": \"full\"}", "expectation expectation expectation",
     "full"},
    /* InfluxDB stores the other lines. */
    {"", 400, "{\"error\": \"partial write\"}", ALL_IN_DOUBT, "--bisect: partial write"},
    {"--accept 200,409", 409, "", ALL_IN_DOUBT, "--bisect"},
    {"", 403, "{\"message\": \"no rights\"}", "http http http", "no rights"},
    {"--bisect", 500, "", ALL_IN_DOUBT},
};

START_TEST(each_record_gets_the_verdict_that_the_reply_supports) {
    struct server *server = server_start();
    script(server, "/", {.status = replies[_i].status, .body = replies[_i].reply});
    write_file("a.jsonl", THREE);
    sh("batchrun --records a.jsonl --post %s/ --batch 3 --results-to r.csv %s", server->url,
       replies[_i].options);
    ck_assert_str_eq(verdicts(), replies[_i].verdicts);
    ck_assert_uint_le(request_count(server), 1);
    if (replies[_i].said)
        assert_contains(read_file("r.csv", NULL), replies[_i].said);
}
END_TEST

START_TEST(two_records_with_one_id_cannot_be_matched) {
    struct server *server = server_start();
    script(server, "/", {.body = "[{\"id\":1,\"error\":1},{\"id\":\"2\"},{\"id\":1}]"});
    write_file("a.jsonl", "{\"id\": 1, \"v\": 1}\n{\"id\": 1, \"v\": 2}\n{\"id\": 2}\n");
    sh("batchrun --records a.jsonl --post %s/ --batch 3 " EACH " --match /id=/id", server->url);
    ck_assert_str_eq(verdicts(), "unconfirmed unconfirmed good");
}
END_TEST

START_TEST(a_field_called_status_that_comes_back_is_no_refusal) {
    struct server *server = server_start();
    script(server, "/", {.body = "[{\"status\": 404}, {\"status\": 404}]"});
    write_file("a.jsonl", "{\"status\": 404}\n{\"status\": 200}\n");
    sh("batchrun --records a.jsonl --post %s/ --batch 3 " EACH, server->url);
    ck_assert_str_eq(verdicts(), "good http");
}
END_TEST

START_TEST(only_refused_records_go_again) {
    struct server *server = server_start();
    script(server, "/", {.body = "[{\"status\": 429}, {\"error\": \"no\"}, {\"n\": 3}]"},
           {.body = "[{\"n\": 1}]"}, {.body = "[{\"n\": 2}]"});
    write_file("a.jsonl", THREE);
    const char *command = text_of("batchrun --records a.jsonl --post %s/ --batch 3 " EACH
                                  " --retry-delay 1ms --pick n=/n --failed-to no.jsonl",
                                  server->url);
    assert_status(sh("%s", command), 1);
    assert_field(report(), "good.*.attempts", "2 1");
    ck_assert_str_eq(read_file("no.jsonl", NULL), "{\"id\": \"b\"}\n");
    assert_status(sh("%s --resume", command), 0);
    assert_field(report(), "good.*.picked.n", "1 2 3");
    ck_assert_str_eq(request_at(server, 1).body, "[{\"id\": \"a\"}]");
    ck_assert_str_eq(request_at(server, 2).body, "[{\"id\": \"b\"}]");
    ck_assert_uint_eq(request_count(server), 3);
}
END_TEST

START_TEST(a_put_that_goes_again_overwrites_no_later_record) {
    struct server *server = server_start();
    script(server, "/", {.body = "[{}, {\"status\": 429}, {\"error\": \"no\"}, {}]"},
           {.body = "[{}, {}]"});
    write_file("a.jsonl", "1\n2\n3\n4\n");
    sh("batchrun --records a.jsonl --post %s/ --method PUT -n 4 " EACH " --retry-delay 1ms",
       server->url);
    ck_assert_str_eq(verdicts(), "good good http good");
    ck_assert_str_eq(request_at(server, 1).body, "[2,4]");
}
END_TEST

START_TEST(a_result_that_stays_at_429_fails_after_the_retries) {
    struct server *server = server_start();
    script(server, "/", {.body = "[{\"status\": 429}]"});
    write_file("a.jsonl", "1\n");
    sh("batchrun --records a.jsonl --post %s/ -n 3 " EACH " --retry-delay 1ms", server->url);
    assert_field(report(), "failed.0.error.retryable", "true");
    ck_assert_uint_eq(request_count(server), 4);
}
END_TEST

static size_t count_records(const char *body) {
    size_t count = 1;
    while ((body = strchr(body + 1, ',')))
        count++;
    return count;
}

/* A part batch goes after a second, which a busy machine may need to fill one. */
static bool may_be_overdue(double started_ms) {
    return server_clock_ms() - started_ms >= 1000;
}

START_TEST(batches_are_full_whatever_fails_between_them) {
    struct server *server = server_start();
    assert_status(sh("seq 12001 | sed '0~6s/$/x/' >a.jsonl"), 0);
    double started_ms = server_clock_ms();
    assert_status(sh("batchrun --records a.jsonl --post %s/ --batch 5000 -j 1", server->url), 1);
    bool is_late = may_be_overdue(started_ms);
    assert_field(report(), "summary.good", "10001");
    if (is_late)
        return;
    ck_assert_uint_eq(request_count(server), 3);
    ck_assert_uint_eq(count_records(request_at(server, 1).body), 5000);
    ck_assert_str_eq(request_at(server, 2).body, "[12001]");
}
END_TEST

START_TEST(every_slot_gets_a_full_batch) {
    struct server *server = server_start();
    script(server, "/", SILENCE);
    assert_status(sh("seq 30000 >a.jsonl"), 0);
    double started_ms = server_clock_ms();
    struct run run = sh_start("exec batchrun --records a.jsonl --post %s/ -n 3000", server->url);
    wait_until(open_requests(server) == 8);
    kill(run.pid, SIGKILL);
    sh_wait(run);
    if (!may_be_overdue(started_ms))
        ck_assert_uint_eq(count_records(request_at(server, 7).body), 3000);
}
END_TEST

START_TEST(a_batch_holds_at_most_5_mib) {
    struct server *server = server_start();
    assert_status(sh("for n in 1 2 3; do printf '\"%%02000000d\"\\n' $n; done >a.jsonl"), 0);
    assert_status(sh("batchrun --records a.jsonl --post %s/ --batch 9 -j 1", server->url), 0);
    ck_assert_uint_eq(count_records(request_at(server, 0).body), 2);
    ck_assert_uint_eq(request_count(server), 2);
}
END_TEST

START_TEST(a_slow_source_does_not_hold_a_part_batch) {
    struct server *server = server_start();
    struct run run = sh_start("(echo 12345678; until [ -e go ]; do sleep 0.02; done; echo 2) | "
                              "batchrun --records - --format jsonl --post %s/ --batch 100",
                              server->url);
    wait_until(request_count(server));
    write_file("go", "");
    assert_status(sh_wait(run), 0);
    ck_assert_str_eq(request_at(server, 1).body, "[2]");
}
END_TEST

START_TEST(a_record_that_spans_lines_goes_on_one) {
    struct server *server = server_start();
    write_file("a.json", "[{\r\n\"a\": 1\n}, 2]");
    assert_status(sh("batchrun --records a.json --post %s/ -n 2 --batch-as lines", server->url), 0);
    ck_assert_str_eq(request_at(server, 0).body, "{  \"a\": 1 }\n2\n");
    assert_contains(request_at(server, 0).head, "Content-Type: application/x-ndjson");
}
END_TEST

START_TEST(another_night_sends_only_what_is_new_however_it_is_batched) {
    struct server *server = server_start();
    const char *command = text_of("batchrun --records a.jsonl --post %s/", server->url);
    write_file("a.jsonl", THREE);
    assert_status(sh("%s --body '\"{id}\"' --batch 2", command), 0);
    write_file("a.jsonl", "{\"id\": \"d\"}\n" THREE);
    assert_status(sh("%s --body '\"{id}\"' --batch 9", command), 0);
    ck_assert_str_eq(request_at(server, 2).body, "[\"d\"]");
    assert_status(sh("%s --body '[\"{id}\"]' --batch 9", command), 1);
    ck_assert_str_eq(verdicts(), "duplicate duplicate duplicate duplicate");
    ck_assert_uint_eq(request_count(server), 3);
}
END_TEST

START_TEST(batches_of_a_put_are_full_and_go_one_at_a_time) {
    struct server *server = server_start();
    script(server, "/", {.delay_ms = 10});
    assert_status(
        sh("seq 6 >a.jsonl; batchrun --records a.jsonl -X PUT --post %s/ -n 2", server->url), 0);
    ck_assert_uint_eq(most_open(server), 1);
    ck_assert_str_eq(request_at(server, 2).body, "[5,6]");
}
END_TEST

enum { MOST_RECORDS = 10000 };

/* A record is its own number. The server refuses those that end in 13, in one way or another. */
static struct {
    atomic_uint stored[MOST_RECORDS];
    char keys[MOST_RECORDS][40];
    struct random random;
    bool is_atomic;
} api = {.random = {1}};

static bool is_bad(long number) {
    return number % 100 == 13;
}

#define EACH_RECORD(number, body)                                                                  \
    for (char *at = (body); *at != ']' && ((number) = strtol(at + 1, &at, 10), true);)

static struct reply store(const struct request *request) {
    long number;
    EACH_RECORD(number, request->body)
    if (api.is_atomic && is_bad(number))
        return (struct reply){.status = 422};
    const char *key = strstr(request->head, "Idempotency-Key: ");
    char seen[sizeof *api.keys] = "";
    if (key)
        snprintf(seen, sizeof seen, "%.34s", key + strlen("Idempotency-Key: "));
    char *results = "";
    EACH_RECORD(number, request->body) {
        bool is_slowed = !key && !api.is_atomic && !random_below(&api.random, 50);
        int status = is_slowed ? 429 : 201;
        if (is_bad(number))
            status = 409;
        if (status == 201)
            api.stored[number] += !key || strcmp(seen, api.keys[number]) != 0;
        memcpy(api.keys[number], seen, sizeof seen);
        results = text_of("%s,{\"status\": %d, \"n\": %ld}", results, status, number);
    }
    return (struct reply){.body = api.is_atomic ? "{}" : text_of("[%s]", results + 1)};
}

static struct reply moody(const struct request *request) {
    switch (random_below(&api.random, 100)) {
    case 0:
        return HANG_UP;
    case 1:
        return (struct reply){.status = 429};
    case 2:
        return (struct reply){.status = count_records(request->body) > 1 ? 413 : 429};
    case 3:
        store(request);
        return HANG_UP;
    case 4:
        store(request);
        return (struct reply){.status = 500};
    default:
        return store(request);
    }
}

/* Returns how many are unconfirmed. */
static unsigned compare_with_server(unsigned records) {
    const struct br_value *written = report();
    assert_field(written, "summary.total", text_of("%u", records));
    unsigned unconfirmed = 0;
    BR_EACH_ELEMENT (entry, br__value_member(written, "good")) {
        const char *index = field(entry, "index"), *picked = field(entry, "picked.n");
        if (api.stored[strtol(index, NULL, 10)] != 1 ||
            (*picked != '-' && strcmp(picked, index) != 0))
            ck_abort_msg("%s is good, but not stored once, or has another's answer", index);
    }
    BR_EACH_ELEMENT (entry, br__value_member(written, "failed")) {
        long number = strtol(field(entry, "index"), NULL, 10);
        bool is_in_doubt = strcmp(field(entry, "error.code"), "unconfirmed") == 0;
        unconfirmed += is_in_doubt;
        if (api.stored[number] > is_in_doubt || !(is_in_doubt || is_bad(number)))
            ck_abort_msg("%ld failed as %s, and is stored %u times", number,
                         field(entry, "error.code"), api.stored[number]);
    }
    return unconfirmed;
}

START_TEST(bisecting_lets_the_bad_records_fail_alone) {
    struct server *server = server_start();
    api.is_atomic = true;
    server_decide(server, store);
    assert_status(sh("seq 0 299 >a.jsonl"), 0);
    assert_status(sh("batchrun --records a.jsonl --post %s/ --batch 128 --bisect", server->url), 1);
    ck_assert_uint_eq(compare_with_server(300), 0);
    assert_field(report(), "failed.*.index", "13 113 213");
    ck_assert_uint_le(request_count(server), 3 + 3 * 2 * 7);
}
END_TEST

START_TEST(a_doubtful_batch_is_retried_only_with_its_members_and_key) {
    struct server *server = server_start();
    script(server, "/", HANG_UP, {.status = 413});
    write_file("a.jsonl", THREE);
    const char *command = text_of("batchrun --records a.jsonl --post %s/ --idempotency-key "
                                  "--retry-delay 1ms",
                                  server->url);
    assert_status(sh("%s --batch 3", command), 1);
    assert_status(sh("%s --batch 2 --resume", command), 1);
    ck_assert_str_eq(verdicts(), ALL_IN_DOUBT);
    ck_assert_uint_eq(request_count(server), 2);
    assert_contains(request_at(server, 0).head, "Idempotency-Key: ");
    ck_assert_str_eq(request_at(server, 0).head, request_at(server, 1).head);
    ck_assert_str_eq(request_at(server, 0).body, request_at(server, 1).body);
}
END_TEST

static const struct {
    const char *options;
    unsigned records, least_kills;
} manners[] = {
    {EACH " --pick n=/n", MOST_RECORDS, 50},
    {EACH " --match =/n --idempotency-key", 1000, 3},
    {"--bisect", 1000, 3},
};

START_TEST(kills_and_a_moody_server_cause_no_duplicate_and_no_loss) {
    struct server *server = server_start();
    unsigned records = manners[_i].records;
    api.is_atomic = strstr(manners[_i].options, "--bisect");
    server_decide(server, moody);
    assert_status(sh("seq 0 %u >a.jsonl", records - 1), 0);
    const char *arguments =
        text_of("--records a.jsonl --retry-delay 1ms --retries 20 -j 2 --batch 10 --post %s/ %s",
                server->url, manners[_i].options);
    struct crashes crashes = {{_i}, "batchrun-report.post.journal", 55000, 0};
    assert_status(run_through_crashes(&crashes, arguments), 1);
    ck_assert_uint_ge(crashes.kills, manners[_i].least_kills);
    ck_assert_uint_le(compare_with_server(records), records / 2);
}
END_TEST

void add_tests(TCase *tests) {
    add_table_test(tests, each_record_gets_the_verdict_that_the_reply_supports, replies);
    tcase_add_test(tests, two_records_with_one_id_cannot_be_matched);
    tcase_add_test(tests, a_field_called_status_that_comes_back_is_no_refusal);
    tcase_add_test(tests, only_refused_records_go_again);
    tcase_add_test(tests, a_put_that_goes_again_overwrites_no_later_record);
    tcase_add_test(tests, a_result_that_stays_at_429_fails_after_the_retries);
    tcase_add_test(tests, batches_are_full_whatever_fails_between_them);
    tcase_add_test(tests, every_slot_gets_a_full_batch);
    tcase_add_test(tests, a_batch_holds_at_most_5_mib);
    tcase_add_test(tests, a_slow_source_does_not_hold_a_part_batch);
    tcase_add_test(tests, a_record_that_spans_lines_goes_on_one);
    tcase_add_test(tests, another_night_sends_only_what_is_new_however_it_is_batched);
    tcase_add_test(tests, batches_of_a_put_are_full_and_go_one_at_a_time);
    tcase_add_test(tests, bisecting_lets_the_bad_records_fail_alone);
    tcase_add_test(tests, a_doubtful_batch_is_retried_only_with_its_members_and_key);
    add_table_test(tests, kills_and_a_moody_server_cause_no_duplicate_and_no_loss, manners);
}
