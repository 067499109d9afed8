/* Sequences of nights in which a record is easily lost or repeated, each cut down to its core. */
#include "journal/line.h"
#include "support/cli.h"
#include "support/server.h"

static struct server *server;

static void start(void) {
    server = server_start();
    setenv("U", server->url, 1);
}

static char *bodies(void) {
    char *all = text_of("%s", "");
    for (size_t i = 0; i < request_count(server); i++)
        all = text_of("%s%s", all, request_at(server, i).body);
    return all;
}

#define ROWS "batchrun --post $U/o --retry-delay 1ms --records "

START_TEST(new_values_for_a_key_are_not_skipped_as_a_repeat) {
    const char *job = ROWS "a.csv --key k --repeats skip";
    assert_status(sh("printf 'k,v\\na,1\\n' >a.csv; %s", job), 0);
    assert_status(sh("%s -H 'X-Other: manner'", job), 0);
    assert_status(sh("printf 'k,v\\na,2\\n' >a.csv; %s", job), 1);
    assert_field(report(), "failed.0.error.code", "duplicate");
    assert_lacks(field(report(), "failed.0.error.message"), "--repeats skip");
    ck_assert_uint_eq(request_count(server), 1);
}
END_TEST

START_TEST(a_retried_batch_of_puts_is_not_overtaken) {
    script(server, "/o", {.status = 500}, {0});
    assert_status(sh("seq 6 >a.jsonl; " ROWS "a.jsonl -X PUT --batch 2 --retry-delay 50ms"), 0);
    ck_assert_str_eq(bodies(), "[1,2][1,2][3,4][5,6]");
}
END_TEST

START_TEST(nor_are_the_halves_of_one_that_was_split) {
    script(server, "/o", {.status = 413}, {.status = 413}, {0});
    assert_status(sh("seq 6 >a.jsonl; " ROWS "a.jsonl -X PUT --batch 4"), 0);
    ck_assert_str_eq(bodies(), "[1,2,3,4][1,2][1][2][3,4][5,6]");
}
END_TEST

START_TEST(a_stop_ends_the_batches_that_wait_their_turn) {
    script(server, "/o", {.status = 404});
    assert_status(sh("seq 9 >a.jsonl; " ROWS "a.jsonl -X PUT --batch 2 --fail-fast"), 1);
    ck_assert_str_eq(bodies(), "[1,2]");
}
END_TEST

START_TEST(a_new_key_repeats_no_patch_to_a_shared_address) {
    const char *job = ROWS "-X PATCH";
    assert_status(sh("printf 'k\\na\\n' >a.csv; printf 'k\\nb\\n' >b.csv; %s a.csv", job), 0);
    assert_status(sh("%s b.csv", job), 0);
    assert_status(sh("%s a.csv --key k", job), 1);
    assert_field(report(), "failed.0.error.code", "duplicate");
    assert_status(sh("%s a.csv --key k --repeats skip && %s a.csv --key k", job, job), 0);
    ck_assert_uint_eq(request_count(server), 2);
}
END_TEST

START_TEST(mending_events_for_one_shard_repeats_none_of_another) {
    const char *both = "for i in 1 2; do " ROWS "a.jsonl -q --shard $i/2 $0; echo $?; done | sort";
    struct run run = sh("(seq 8; echo x) >a.jsonl; bash -c '%s' --repeats=send", both);
    ck_assert_str_eq(run.out, "0\n1\n");
    run = sh("seq 8 >a.jsonl; bash -c '%s' --repeats=send", both);
    ck_assert_str_eq(run.out, "0\n3\n");
    assert_contains(run.err, "without --repeats send");
    ck_assert_str_eq(sh("bash -c '%s' --resume", both).out, "0\n0\n");
    ck_assert_uint_eq(request_count(server), 8);
    ck_assert_str_eq(sh("seq 11 18 >a.jsonl; bash -c '%s' --repeats=send", both).out, "0\n0\n");
    ck_assert_uint_eq(request_count(server), 16);
}
END_TEST

START_TEST(resend_leaves_alone_what_this_run_has_put_in_doubt) {
    script(server, "/o", {.status = 422}, {.status = 422}, {.status = 504});
    assert_status(sh("echo 1 | tee a.jsonl >b.jsonl; " ROWS "a.jsonl b.jsonl"), 1);
    for (size_t requests = 3; requests <= 4; requests++) {
        assert_status(sh(ROWS "a.jsonl b.jsonl --resend"), 1);
        assert_field(report(), "failed.*.error.code", "unconfirmed unconfirmed");
        ck_assert_uint_eq(request_count(server), requests);
    }
}
END_TEST

START_TEST(a_row_that_was_fed_back_stays_good_when_an_equal_one_is_in_doubt) {
    const char *job = ROWS "--repeats send";
    script(server, "/o", {.status = 422}, {0}, {.status = 504});
    assert_status(sh("echo 1 | tee a.jsonl fed-back.jsonl >b.jsonl; %s a.jsonl", job), 1);
    assert_status(sh("%s fed-back.jsonl", job), 0);
    assert_status(sh("%s b.jsonl", job), 1);
    assert_status(sh("%s a.jsonl", job), 0);
    ck_assert_uint_eq(request_count(server), 3);
}
END_TEST

START_TEST(a_row_that_was_fed_back_is_found_among_many_equal_refusals) {
    const char *job = ROWS "--repeats send";
    script(server, "/o", {.status = 422}, {.status = 422}, {.status = 422}, {.status = 422},
           {.status = 422}, {.status = 422}, {0}, {.status = 422});
    assert_status(sh("yes 1 | head -n 6 >a.jsonl; %s a.jsonl", job), 1);
    assert_status(sh("echo 1 >fed-back.jsonl; %s fed-back.jsonl", job), 0);
    assert_status(sh("echo 1 >>a.jsonl"), 0);
    for (size_t night = 1; night <= 2; night++) {
        assert_status(sh("%s a.jsonl", job), 1);
        ck_assert_uint_eq(request_count(server), 7 + 6 * night);
    }
}
END_TEST

/* Of shards that restart at once, one may see the other's old journal, and that one nothing. */
START_TEST(shards_that_miss_each_other_on_a_restart_go_on_together) {
    const char *job = ROWS "a.jsonl -q --journal j --shard";
    assert_status(sh("seq 8 >a.jsonl; %s 1/2 && %s 2/2", job, job), 0);
    assert_status(sh("seq 11 18 >a.jsonl; %s 1/2 --restart", job), 0);
    assert_status(sh("mkdir away && mv j*shard-1* away && %s 2/2 --restart && mv away/* .", job),
                  0);
    assert_status(sh("seq 19 26 >>a.jsonl; %s 1/2 && %s 2/2", job, job), 0);
    assert_status(sh("seq 27 34 >>a.jsonl; %s 2/2 && %s 1/2", job, job), 0);
    ck_assert_uint_eq(request_count(server), 32);
}
END_TEST

/* Notes the last delivery again, as a build that knows no generations would. */
static void drop_generation(const char *journal) {
    const char *last = sh("grep '^[^ ]* D' %s | tail -n 1 | tr -d '\\n'", journal).out;
    struct br_journal_line line;
    ck_assert(br__journal_line_read(&line, last, strlen(last)));
    line.key.low = 0;
    struct br_buf text = {0};
    br__journal_line_write(&text, &line);
    write_file(journal, text_of("%s%s", read_file(journal, NULL), br__buf_text(&text)));
    br__buf_release(&text);
}

START_TEST(a_delivery_that_has_ended_leads_no_shard) {
    const char *job = ROWS "a.jsonl -q --journal j --shard";
    for (int night = 1; night <= 3; night++)
        assert_status(sh("seq %d1 %d8 >a.jsonl; %s 1/2 && %s 2/2", night, night, job, job), 0);
    assert_status(sh("echo 39 >>a.jsonl; %s 1/2 && %s 2/2", job, job), 0);
    drop_generation("j.shard-1");
    drop_generation("j.shard-2");
    assert_status(sh("echo 40 >>a.jsonl; %s 1/2 && %s 2/2", job, job), 0);
    ck_assert_uint_eq(request_count(server), 26);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, start, NULL);
    tcase_add_test(tests, new_values_for_a_key_are_not_skipped_as_a_repeat);
    tcase_add_test(tests, a_retried_batch_of_puts_is_not_overtaken);
    tcase_add_test(tests, nor_are_the_halves_of_one_that_was_split);
    tcase_add_test(tests, a_stop_ends_the_batches_that_wait_their_turn);
    tcase_add_test(tests, a_new_key_repeats_no_patch_to_a_shared_address);
    tcase_add_test(tests, mending_events_for_one_shard_repeats_none_of_another);
    tcase_add_test(tests, resend_leaves_alone_what_this_run_has_put_in_doubt);
    tcase_add_test(tests, a_row_that_was_fed_back_stays_good_when_an_equal_one_is_in_doubt);
    tcase_add_test(tests, a_row_that_was_fed_back_is_found_among_many_equal_refusals);
    tcase_add_test(tests, shards_that_miss_each_other_on_a_restart_go_on_together);
    tcase_add_test(tests, a_delivery_that_has_ended_leads_no_shard);
}
