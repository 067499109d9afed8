/* Whole jobs through the library. */
#include "support/cli.h"
#include "support/loop.h"

enum { MOST_FILES = 1500 };

static struct {
    bool broken[MOST_FILES];
    unsigned seen[MOST_FILES];
    size_t outcomes, cancel_after;
    struct br_signal *signal;
} trial;

static void on_outcome(const struct br_outcome *outcome, void *user) {
    (void)user;
    trial.seen[outcome->index]++;
    bool cancelled = outcome->error && outcome->error->code == BR_CANCELLED;
    if (strtoul(outcome->item + strlen("in/"), NULL, 10) != outcome->index ||
        (!cancelled && (outcome->error != NULL) != trial.broken[outcome->index]))
        ck_abort_msg("wrong outcome: %.*s", (int)outcome->json_length, outcome->json);
    if (++trial.outcomes == trial.cancel_after)
        br_signal_abort(trial.signal, NULL);
}

/* A few files are large, so that they end out of order. */
static size_t write_files(struct random *random, size_t count) {
    static char large[300000];
    memset(large, ' ', sizeof large);
    size_t broken = 0;
    uint64_t odds = 1 + random_below(random, 30);
    write_file("in/.keep", "");
    for (size_t i = 0; i < count; i++) {
        broken += trial.broken[i] = !random_below(random, odds);
        large[0] = trial.broken[i] ? '[' : '1';
        write_bytes(text_of("in/%05zu.json", i), large,
                    random_below(random, 100) ? 1 : sizeof large);
    }
    return broken;
}

START_TEST(each_begun_item_ends_in_exactly_one_list_in_order) {
    struct random random = {_i};
    size_t count = random_below(&random, _i % 4 ? 20 : MOST_FILES),
           broken = write_files(&random, count);
    trial.cancel_after = random_below(&random, 3) ? 0 : random_below(&random, count + 1);
    const struct br_job_options options = {
        .sources = {(const char *[]){"in"}, 1},
        .reports = {(const char *[]){"batchrun-report.json"}, 1},
        .allow_empty = true,
        .limit = 1 + random_below(&random, 8),
        .mode = random_below(&random, 2) ? BR_ALL_SETTLED : random_below(&random, 4),
        .max_failures = random_below(&random, 4) ? 0 : 1 + random_below(&random, 5),
        .signal = trial.signal = br_signal_new(runtime),
        .on_outcome = on_outcome,
    };
    struct br_job *job;
    assert_ok(br_job_start(runtime, &options, &job));
    ck_assert_str_eq(outcome_of(br_job_done(job)), "");

    const struct br_summary *summary = br_job_summary(job);
    ck_assert_uint_le(summary->peak, options.limit);
    ck_assert_uint_eq(summary->good + summary->failed, trial.outcomes);
    for (size_t i = 0; i < count; i++)
        ck_assert_uint_eq(trial.seen[i], i < trial.outcomes);
    if (options.mode == BR_ALL_SETTLED && !options.max_failures && !trial.cancel_after)
        ck_assert(summary->complete && summary->failed == broken);
    if (options.max_failures)
        ck_assert_uint_lt(summary->codes[BR_SYNTAX], options.max_failures + options.limit);
    ck_assert(!summary->complete || trial.outcomes == count);

    const struct br_value *written = report();
    ck_assert_str_eq(field(written, "summary.total"), text_of("%zu", trial.outcomes));
    char *good = field(written, "good.*.index");
    char *failed = field(written, "failed.*.index");
    for (size_t i = 0; i < trial.outcomes; i++) {
        char **list = *good && strtoul(good, NULL, 10) == i ? &good : &failed;
        ck_assert(**list && strtoul(*list, list, 10) == i);
    }
    br_job_free(job);
    br_signal_release(trial.signal);
}
END_TEST

START_TEST(a_job_that_cannot_start_says_why_and_leaves_nothing_open) {
    struct br_job *job;
    struct br_error *err = br_job_start(
        runtime, &(struct br_job_options){.sources = {(const char *[]){"absent"}, 1}}, &job);
    ck_assert(err && err->code == BR_NOT_FOUND && !job);
    br_error_free(err);
}
END_TEST

void add_tests(TCase *tests) {
    use_runtime(tests);
    tcase_add_loop_test(tests, each_begun_item_ends_in_exactly_one_list_in_order, 0, 60);
    tcase_add_test(tests, a_job_that_cannot_start_says_why_and_leaves_nothing_open);
}
