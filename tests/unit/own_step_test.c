/* A C function as a step of a job. */
#include <stdatomic.h>

#include "support/cli.h"
#include "support/loop.h"
#include "support/server.h"

static atomic_uint calls, releases;
static atomic_bool is_unstuck;

static void count_release(void *user) {
    (void)user;
    releases++;
}

/* It does what the file or the record says. */
static struct br_error *obey(struct br_input *input, void *user) {
    (void)user;
    calls++;
    const char *words = input->bytes;
    if (strlen(words) != input->length)
        return br_error_new(BR_SYNTAX, "the length is wrong");
    if (strstr(words, "reject"))
        return br_error_new(BR_REJECTED_ITEM, "no %s", input->item);
    if (strstr(words, "usage"))
        return br_error_new(BR_USAGE, "wrong");
    if (strstr(words, "flaky") && input->attempt == 1)
        return br_error_retryable(br_error_new(BR_NETWORK, "busy"));
    while (strstr(words, "stuck") && input->attempt == 1 && !is_unstuck)
        sleep_ms(1);
    for (struct br_error *err; strstr(words, "endless"); sleep_ms(1))
        if ((err = br_worker_check(input->worker)))
            return err;
    if (strstr(words, "slow"))
        sleep_ms(100);
    char json[64];
    snprintf(json, sizeof json, "{\"n\":\n%u}", (unsigned)input->index);
    if (input->is_record)
        br_error_free(br_input_replace_record(input, strstr(words, "broken") ? "{" : json));
    return br_input_attach_result(input, json);
}

static const char *const report_name = "batchrun-report.json";

static void run_job(const char *source, struct br_job_options options) {
    options.sources = (struct br_strings){&source, 1};
    options.reports = (struct br_strings){&report_name, 1};
    options.step.run = obey;
    options.step.release = count_release;
    options.retry_delay_ms = 1;
    calls = releases = 0;
    struct br_job *job;
    assert_ok(br_job_start(runtime, &options, &job));
    ck_assert_str_eq(outcome_of(br_job_done(job)), "");
    br_job_free(job);
}

START_TEST(its_verdict_is_reported_and_journalled) {
    assert_status(sh("mkdir in; for w in flaky good reject usage; do echo $w >in/$w; done"), 0);
    const struct br_job_options options = {.resume = true, .has_retries = true, .retries = 1};
    run_job("in", options);
    ck_assert_uint_eq(releases, 1);
    assert_field(report(), "good.*.attempts", "2 1");
    assert_field(report(), "failed.*.error.code", "rejected rejected");
    assert_field(report(), "failed.0.error.message", "no in/reject");
    write_file("in/good", "changed");
    run_job("in", options);
    ck_assert_uint_eq(calls, 3);
    assert_field(report(), "good.*.resumed", "true -");
    assert_field(report(), "good.*.picked.n", "0 1");
}
END_TEST

START_TEST(a_call_that_is_stuck_is_left_behind) {
    assert_status(sh("mkdir in; for w in endless good stuck; do echo $w >in/$w; done"), 0);
    run_job("in", (struct br_job_options){.timeout_ms = 200, .has_retries = true, .retries = _i});
    assert_field(report(), "failed.*.error.code", _i ? "timeout" : "timeout timeout");
    assert_field(report(), "failed.0.attempts", _i ? "2" : "1");
    ck_assert_uint_eq(releases, 0);
    is_unstuck = true;
    wait_until(releases == 1);
    sleep_ms(50); /* for its thread to end */
}
END_TEST

START_TEST(records_are_posted_in_order_as_it_leaves_them) {
    struct server *server = server_start();
    write_file("in.csv", "do\nslow\nflaky\nreject\nbroken\nstuck\ngood\n");
    const struct br_job_options options = {.records = true,
                                           .post = server->url,
                                           .per_host = 1,
                                           .limit = 4,
                                           .timeout_ms = 1000,
                                           .has_retries = true,
                                           .retries = 1,
                                           .resume = true};
    run_job("in.csv", options);
    assert_field(report(), "failed.*.error.code", "rejected syntax");
    is_unstuck = true;
    wait_until(releases == 1);
    run_job("in.csv", options);
    ck_assert_uint_eq(calls, 2);
    ck_assert_uint_eq(request_count(server), 4);
    for (size_t i = 0; i < 4; i++)
        ck_assert_str_eq(request_at(server, i).body, text_of("{\"n\":%c}", "0145"[i]));
}
END_TEST

START_TEST(it_never_sees_what_failed_before_it_or_a_dry_run) {
    write_file("in/a.json", "[");
    write_file("in/b.json", "[]");
    run_job("in", (struct br_job_options){.check = true, .picks = {(const char *[]){"m=/n"}, 1}});
    ck_assert_uint_eq(calls, 1);
    assert_field(report(), "good.0.picked", "{\"m\":1}");
    run_job("in", (struct br_job_options){.read.max_size = 1});
    assert_field(report(), "failed.*.error.code", "too-large");
    run_job("in", (struct br_job_options){.dry_run = true});
    ck_assert_uint_eq(calls, 0);
}
END_TEST

START_TEST(a_stop_ends_the_calls_and_drops_the_rest) {
    write_file("in.jsonl", "\"good\"\n\"endless\"\n\"good\"\n");
    run_job("in.jsonl", (struct br_job_options){.records = true, .limit = 1, .deadline_ms = 1000});
    assert_field(report(), "summary.good", "1");
    assert_field(report(), "failed.*.error.code", "cancelled");
}
END_TEST

START_TEST(a_journal_resumes_only_a_step_of_its_name) {
    write_file("in/a", "");
    run_job("in", (struct br_job_options){.step.name = "one"});
    const struct br_job_options options = {
        .sources = {(const char *[]){"in"}, 1},
        .reports = {&report_name, 1},
        .step = {.run = obey, .release = count_release, .name = "two"},
        .resume = true};
    struct br_job *job;
    struct br_error *err = br_job_start(runtime, &options, &job);
    ck_assert(err && err->code == BR_USAGE);
    ck_assert_uint_eq(releases, 1);
    br_error_free(err);
}
END_TEST

void add_tests(TCase *tests) {
    use_runtime(tests);
    tcase_add_test(tests, its_verdict_is_reported_and_journalled);
    tcase_add_loop_test(tests, a_call_that_is_stuck_is_left_behind, 0, 2);
    tcase_add_test(tests, records_are_posted_in_order_as_it_leaves_them);
    tcase_add_test(tests, it_never_sees_what_failed_before_it_or_a_dry_run);
    tcase_add_test(tests, a_stop_ends_the_calls_and_drops_the_rest);
    tcase_add_test(tests, a_journal_resumes_only_a_step_of_its_name);
}
