/*
 * Runs in which the machine lets batchrun down. tests/preload/faults.c makes most of the faults.
 *
 * A trial is one job with one fault, and has a name such as "bisect/alloc/137". Each run of this
 * program makes the same small sample of them. FAULTS=GLOB makes every trial that matches instead.
 */
#include <fnmatch.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/cli.h"
#include "support/fault_jobs.h"
#include "support/workbook.h"

/* With fewer descriptors, the loader or a sanitizer cannot start any program. */
enum { FEWEST_FILES = SANITIZED ? 16 : 4, MOST_FILES = 32 };

static const struct kind {
    const char *name;
    const char *calls; /**< The letters of those that can fail. NULL for a limit on descriptors. */
    const char *words; /**< What standard error must hold if the run does not end as usual. */
    unsigned samples;
} kinds[] = {
    {"alloc", "a", "memory", 4},   {"memory", "a", "memory", 1},     {"signal", "a", "", 1},
    {"eio", "rw", "put error", 2}, {"full", "w", "o space left", 1}, {"files", NULL, "open", 1},
};

/* What a job comes to when nothing goes wrong. */
static struct {
    int status;
    const char *good, *codes, *total, *state, *calls;
    struct stored stored;
} truth;

static const struct fault_job *job;
static struct server *server;
static size_t first_request;
static const char *trial;
static unsigned complaints;

/* A sweep goes on after a trial has gone wrong, so that it finds them all. */
#define expect(condition, ...)                                                                     \
    ((condition) ? 0 : (complaints++, printf("%s: %.700s\n", trial, text_of(__VA_ARGS__))))

static void build_library(void) {
    assert_status(sh("cc -shared -fPIC -D_GNU_SOURCE -o faults.so "
                     "\"$FIXTURES/../tests/preload/faults.c\""),
                  0);
    setenv("ASAN_OPTIONS", text_of("%s:verify_asan_link_order=0", getenv("ASAN_OPTIONS")), 1);
}

static char *preload(const char *fault) {
    return text_of("env FAULT=%s LD_PRELOAD=%s/faults.so", fault, test_root());
}

/* A job is always in the folder "job", since journals and their notes hold paths. */
static void replace_folder(const char *old_name) {
    ck_assert(chdir("..") == 0 && rename("job", old_name) == 0);
    ck_assert(mkdir("job", 0777) == 0 && chdir("job") == 0);
}

static void set_up(void) {
    server = fault_api_start();
    if (strstr(job->setup, "orders.xlsx"))
        write_workbook("orders.xlsx",
                       (struct test_workbook){
                           {{"Cover", rows_of("Orders of March")},
                            {"Orders", rows_of("id|n\n<c t='s'><v>0</v></c>|1.5\nid1|many")}},
                           .strings = "<si><t>id0</t></si>"});
    ck_assert(mkdir("job", 0777) == 0 && chdir("job") == 0);
    char *folder = getcwd(NULL, 0);
    setenv("XDG_STATE_HOME", text_of("%s/state", folder), 1);
    free(folder);
    sh("%s\nrm -f batchrun-report.json", job->setup);
    replace_folder("template");
}

static struct run run_job(const char *launcher) {
    static unsigned runs;
    replace_folder(text_of("used-%u", runs++));
    first_request = request_count(server);
    return sh("cp -a ../template/. . && exec %s %s", launcher, job->command);
}

static void learn_truth(void) {
    struct run run = run_job(preload("count:"));
    ck_assert_msg(run.status <= 1, "%s: %s", job->name, run.err);
    truth.status = run.status;
    truth.good = text_of(" %s ", field(report(), "good.*.item"));
    truth.codes = field(report(), "failed.*.error.code");
    truth.total = field(report(), "summary.total");
    truth.state = sh("%s", job->state).out;
    truth.calls = read_file("calls", NULL);
    truth.stored = fault_api_stored(server, first_request);
    ck_assert_msg(*truth.state && strlen(truth.good) > 2, "%s: %s", job->name, run.err);
}

static bool has(const struct br_value *value, const char *path, const char *text) {
    return strcmp(field(value, path), text) == 0;
}

static bool is_truly_good(const struct br_value *entry) {
    return strstr(truth.good, text_of(" %s ", field(entry, "item")));
}

/* The server has, or may have, stored it. Only the user can settle that. */
static bool is_in_doubt(const struct br_value *entry) {
    return has(entry, "error.code", "unconfirmed") ||
           (has(entry, "status", "200") && strstr(field(entry, "error.message"), "out of memory"));
}

static bool blames_item(const struct br_value *entry) {
    return !has(entry, "error.retryable", "true") && !has(entry, "error.code", "cancelled") &&
           !has(entry, "status", "401") && !is_in_doubt(entry);
}

/* No bad item is called good, and no good one is blamed for the machine's fault. */
static void expect_true_report(const struct br_value *root, int status) {
    BR_EACH_ELEMENT (entry, br__value_member(root, "good"))
        expect(is_truly_good(entry), "%s is good", field(entry, ""));
    BR_EACH_ELEMENT (entry, br__value_member(root, "failed"))
        expect(!is_truly_good(entry) || !blames_item(entry), "%s is blamed", field(entry, ""));
    bool is_complete = has(root, "summary.complete", "true");
    expect(is_complete || status > 1, "incomplete, but exit %d", status);
    /* A folder that could not be listed is one failed item in place of its files. */
    expect(!is_complete || has(root, "summary.total", truth.total) ||
               strstr(field(root, "failed.*.error.retryable"), "true"),
           "items are missing from %s", field(root, ""));
}

static bool looks_undisturbed(const struct br_value *root, int status) {
    return status == truth.status && has(root, "failed.*.error.code", truth.codes) &&
           !strstr(field(root, "failed"), "out of memory") &&
           !strstr(field(root, "failed.*.error.retryable"), "true");
}

static void expect_true_state(const char *when) {
    const char *state = sh("%s", job->state).out;
    expect(strcmp(state, truth.state) == 0, "%s left %s", when, state);
}

/* Each record was stored as often as it should be, or at most so often if it is in doubt. */
static void expect_stored_once(unsigned doubts) {
    struct stored stored = fault_api_stored(server, first_request);
    for (size_t i = 0; i < FAULT_RECORDS; i++) {
        unsigned times = stored.times[i], wanted = truth.stored.times[i];
        /* A PUT is safe to repeat. */
        if (wanted && strstr(job->command, "PUT"))
            times = BR_MIN(times, 1);
        expect(times == wanted || (!times && doubts >> i & 1), "id%zu came %u times", i, times);
        if (times && wanted)
            expect(strcmp(stored.text[i], truth.stored.text[i]) == 0, "sent %s", stored.text[i]);
    }
}

static void expect_rerun_to_finish(void) {
    struct run run = sh("exec %s %s", job->command, job->again);
    expect(run.status <= 1, "the next run gave exit %d: %s", run.status, run.err);
    if (run.status > 1)
        return;
    const struct br_value *root = report(), *failed = br__value_member(root, "failed");
    unsigned doubts = 0; /* a bit for each index */
    BR_EACH_ELEMENT (entry, failed)
        doubts |= is_in_doubt(entry) << strtoul(field(entry, "index"), NULL, 10);
    expect_stored_once(doubts);
    if (doubts)
        return;
    BR_EACH_ELEMENT (entry, failed)
        expect(!is_truly_good(entry), "the next run failed %s", field(entry, ""));
    expect_true_state("the next run");
}

static void try_fault(const struct kind *kind, unsigned number) {
    struct run run =
        run_job(kind->calls ? preload(text_of("%s:%u", kind->name, number))
                            : text_of("prlimit --nofile=%u", FEWEST_FILES + number - 1));
    bool was_stopped = run.status == 128 + SIGTERM && strcmp(kind->name, "signal") == 0;
    /* libc does not tell why it could not load a locale. */
    bool says_why = strstr(run.err, kind->words) || strstr(run.err, "the locale");
    expect((run.status <= 3 || was_stopped) && (run.status == truth.status || says_why),
           "exit %d: %s", run.status, run.err);
    if (file_exists("batchrun-report.json")) {
        expect_true_report(report(), run.status);
        if (looks_undisturbed(report(), run.status))
            expect_true_state("a run that went well");
    } else {
        expect(run.status > 1, "exit %d, but no report: %s", run.status, run.err);
    }
    expect_rerun_to_finish();
}

/* How many moments of the job a fault of this kind can come at. */
static unsigned count_moments(const struct kind *kind) {
    if (!kind->calls)
        return MOST_FILES - FEWEST_FILES;
    unsigned count = 0;
    for (const char *call = truth.calls; *call; call++)
        count += strchr(kind->calls, *call) != NULL;
    return count;
}

static void try_kind(const struct kind *kind, struct random *random) {
    const char *pattern = getenv("FAULTS");
    unsigned moments = count_moments(kind);
    ck_assert_uint_gt(moments, kind->samples);
    for (unsigned i = 0; i < (pattern ? moments : kind->samples); i++) {
        unsigned number = 1 + (pattern ? i : (unsigned)random_below(random, moments));
        trial = text_of("%s/%s/%u", job->name, kind->name, number);
        if (!pattern || fnmatch(pattern, trial, 0) == 0)
            try_fault(kind, number);
    }
}

START_TEST(a_job_outlives_a_fault) {
    job = &fault_jobs[_i];
    const char *pattern = getenv("FAULTS");
    if (pattern && fnmatch(test_copy(pattern, strcspn(pattern, "/")), job->name, 0) != 0)
        return;
    set_up();
    learn_truth();
    struct random random = {(uint64_t)_i + 1};
    for (size_t i = 0; i < BR_COUNT(kinds); i++)
        try_kind(&kinds[i], &random);
    fflush(stdout);
    ck_assert_msg(!complaints, "%s went wrong; FAULTS=NAME repeats a trial", job->name);
}
END_TEST

static struct run start_held(const char *options) {
    sh("%s", sorting_job->setup);
    struct run run =
        sh_start("exec %s %s %s", preload("hold:a.json"), sorting_job->command, options);
    wait_until(file_exists("injected"));
    return run;
}

static const struct {
    const char *options;
    int signal, status;
    const char *code;
} ways_out[] = {
    {"--timeout 1s", 0, 1, "timeout"},
    {"--deadline 1s", 0, 3, "cancelled"},
    {"", SIGINT, 130, "cancelled"},
};

START_TEST(a_read_that_never_returns_does_not_hold_the_run) {
    struct run run = start_held(ways_out[_i].options);
    kill(run.pid, ways_out[_i].signal);
    assert_status(sh_wait(run), ways_out[_i].status);
    assert_field(report(), "failed.0.item", "in/a.json");
    assert_field(report(), "failed.0.error.code", ways_out[_i].code);
    ck_assert(file_exists("in/a.json"));
    sh("%s --resume", sorting_job->command);
    ck_assert_str_eq(sh("find done rejected -type f | sort | xargs").out,
                     "done/a.json done/c.csv done/sub/d.yaml rejected/b.json rejected/e.json\n");
}
END_TEST

START_TEST(files_that_vanish_fail_alone) {
    struct run run = start_held("--limit 1");
    assert_status(sh("rm -r in/a.json in/b.json in/sub; touch release"), 0);
    assert_status(sh_wait(run), 1);
    assert_field(report(), "good.*.moved", "done/c.csv");
    assert_field(report(), "failed.*.error.code", "not-found not-found syntax not-found");
    ck_assert_str_eq(sh("find done rejected -type f | xargs").out, "done/c.csv rejected/e.json\n");
}
END_TEST

#define AS_PROCESS_1 "unshare --map-root-user --pid --fork --kill-child --mount-proc"

/* The kernel drops each signal that process 1 has no handler for, and hands it every orphan. */
START_TEST(process_1_stops_on_a_signal_and_reaps_orphans) {
    write_file("list", "a\nb\n");
    write_file("job", "if [ $1 = a ]; then sh -c 'true & echo $! >orphan'; exit; fi\n"
                      "while [ -e /proc/$(cat orphan) ]; do sleep 0.01; done\n"
                      "kill -TERM 1; sleep 600\n");
    assert_status(sh(AS_PROCESS_1 " batchrun --from list --limit 1 --deadline 20s -- sh job"), 143);
    assert_field(report(), "good.*.item", "a");
    assert_field(report(), "failed.*.error.code", "cancelled");
}
END_TEST

START_TEST(process_1_misses_no_early_signal) {
    write_file("list", "600\n");
    struct run run =
        sh(AS_PROCESS_1 " %s batchrun --from list --deadline 20s -- sleep", preload("signal:10"));
    assert_status(run, 143);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_unchecked_fixture(tests, build_library, NULL);
    tcase_add_loop_test(tests, a_job_outlives_a_fault, 0, fault_job_count);
    if (getenv("FAULTS")) {
        tcase_set_timeout(tests, 0);
        return;
    }
    add_table_test(tests, a_read_that_never_returns_does_not_hold_the_run, ways_out);
    tcase_add_test(tests, files_that_vanish_fail_alone);
    if (system(AS_PROCESS_1 " true 2>/dev/null") != 0) {
        puts("Namespaces are forbidden here, so batchrun is not tried as process 1.");
        return;
    }
    tcase_add_test(tests, process_1_stops_on_a_signal_and_reaps_orphans);
    tcase_add_test(tests, process_1_misses_no_early_signal);
}
