/* Journals that the first release writes here and now, finished and killed, resume with nothing
 * repeated. */
#include <signal.h>
#include <stdlib.h>

#include "support/cli.h"
#include "support/server.h"

enum { ITEMS = 12, HELD_REQUEST = 3 };

static struct server *server;
static bool holds_a_request;

static struct reply answer(const struct request *request) {
    (void)request;
    static unsigned count;
    return ++count == HELD_REQUEST && holds_a_request ? SILENCE : (struct reply){.body = "{}"};
}

static void start(void) {
    server = server_start();
    server_decide(server, answer);
    setenv("U", server->url, 1);
    assert_status(sh("mkdir in more; (echo id,price; seq -f '%%g,4.50' %d) >a.csv; "
                     "(seq %d; echo 1) | sed 's/.*/{\"id\": &}/' >a.jsonl; "
                     "for i in $(seq %d); do echo $i >in/$i.json; echo $U/$i.json; done >urls",
                     ITEMS, ITEMS - 1, ITEMS),
                  0);
}

static const struct {
    const char *job;
    unsigned shards;
    int status_after_kill; /* 1 where the request that was cut short stays unconfirmed */
} jobs[] = {
    {"--records a.csv --post $U/o", 0, 1},
    {"--records a.jsonl --post $U/o -H 'X-Tenant: a'", 0, 1},
    {"--records a.csv --post $U/o --idempotency-key", 0, 0},
    {"--records a.csv -X PATCH --post \"$U/{id}\"", 0, 1},
    {"--records a.csv --post $U/o", 2, 1},
    {"--records a.csv -X PATCH --post \"$U/{id}\"", 2, 1},
    {"in --post $U/o", 0, 1},
    {"in more --post $U/o", 0, 1},
    {"in/* --post $U/o", 2, 1},
    {"in --post $U/o --move-good done --allow-empty", 0, 1},
    {"--from urls", 0, 0},
    {"--from urls --save saved", 0, 0},
    {"--from urls --save saved", 2, 0},
    {"--from urls -- \"$RELEASED\" -q --report /dev/null", 0, 0},
    {"--records a.csv -- \"$RELEASED\" -q --report /dev/null \"$U/{id}\"", 2, 0},
};

static char *command(const char *program, size_t job, unsigned shard) {
    const char *option = jobs[job].shards ? text_of("--shard %u/%u", shard, jobs[job].shards) : "";
    return text_of("%s --resume -j 1 %s %s", program, option, jobs[job].job);
}

/* Gives the highest exit status of its shards. */
static int run_job(const char *program, size_t job) {
    int status = 0;
    for (unsigned shard = 0; shard < BR_MAX(jobs[job].shards, 1); shard++) {
        struct run run = sh("%s", command(program, job, shard));
        ck_assert_msg(run.status <= 1, "exit %d: %s", run.status, run.err);
        status = BR_MAX(status, run.status);
    }
    return status;
}

START_TEST(a_finished_job_stays_done) {
    ck_assert_int_eq(run_job("\"$RELEASED\"", _i), 0);
    ck_assert_uint_eq(request_count(server), ITEMS);
    for (int night = 0; night < 2; night++)
        ck_assert_int_eq(run_job("batchrun", _i), 0);
    ck_assert_uint_eq(request_count(server), ITEMS);
}
END_TEST

START_TEST(a_killed_job_goes_on) {
    holds_a_request = true;
    struct run run = sh_start("exec %s", command("\"$RELEASED\"", _i, 0));
    wait_until(request_count(server) == HELD_REQUEST);
    kill(run.pid, SIGKILL);
    sh_wait(run);
    /* What was under way is done again, unless it is a post that may not be repeated. */
    size_t done = strtoul(sh("grep -c '^........ G' *.journal").out, NULL, 10);
    size_t repeated = jobs[_i].status_after_kill ? 0 : HELD_REQUEST - done;
    for (int night = 0; night < 2; night++)
        ck_assert_int_eq(run_job("batchrun", _i), jobs[_i].status_after_kill);
    ck_assert_uint_eq(request_count(server), ITEMS + repeated);
}
END_TEST

START_TEST(a_retry_keeps_its_idempotency_key) {
    holds_a_request = true;
    const char *job =
        "-j 1 --retries 0 --timeout 300ms --records a.csv --post $U/o --idempotency-key";
    assert_status(sh("\"$RELEASED\" %s", job), 1);
    assert_status(sh("batchrun %s", job), 0);
    const char *first = strstr(request_at(server, HELD_REQUEST - 1).head, "Idempotency-Key");
    assert_contains(request_at(server, ITEMS).head, test_copy(first, strcspn(first, "\r")));
}
END_TEST

START_TEST(a_put_goes_on_only_after_a_run_that_was_not_all_good) {
    holds_a_request = _i;
    const char *job =
        "-j 1 --retries 0 --timeout 300ms --resume --records a.csv -X PUT --post \"$U/{id}\"";
    assert_status(sh("\"$RELEASED\" %s", job), _i);
    assert_status(sh("batchrun %s", job), 0);
    ck_assert_uint_eq(request_count(server), ITEMS + (_i ? 1 : ITEMS));
}
END_TEST

START_TEST(checked_files_are_carried_over) {
    assert_status(sh("\"$RELEASED\" in a.csv --resume && batchrun in a.csv --resume"), 0);
    assert_field(report(), "summary.resumed", text_of("%d", ITEMS + 1));
}
END_TEST

START_TEST(an_old_doubt_can_be_settled) {
    holds_a_request = true;
    const char *job = "-j 1 --timeout 300ms --records a.csv --post $U/o --failed-to r.csv";
    assert_status(sh("\"$RELEASED\" %s", job), 1);
    assert_status(sh("batchrun %s --stored r.unconfirmed.csv", job), 0);
    ck_assert_uint_eq(request_count(server), ITEMS);
}
END_TEST

START_TEST(what_had_no_reader_then_is_checked_now) {
    assert_status(sh("echo 'a = = 1' >in/a.toml; echo '<svg' >in/b.svg; echo x >in/c.bin; "
                     "\"$RELEASED\" in --resume"),
                  0);
    assert_status(sh("batchrun in --resume"), 1);
    assert_field(report(), "failed.*.item", "in/a.toml in/b.svg");
    assert_field(report(), "summary.resumed", text_of("%d", ITEMS + 1));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, start, NULL);
    tcase_add_test(tests, what_had_no_reader_then_is_checked_now);
    add_table_test(tests, a_finished_job_stays_done, jobs);
    add_table_test(tests, a_killed_job_goes_on, jobs);
    tcase_add_test(tests, a_retry_keeps_its_idempotency_key);
    tcase_add_loop_test(tests, a_put_goes_on_only_after_a_run_that_was_not_all_good, 0, 2);
    tcase_add_test(tests, checked_files_are_carried_over);
    tcase_add_test(tests, an_old_doubt_can_be_settled);
}
