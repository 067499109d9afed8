/* Runs in which the machine lets batchrun down. tests/preload/faults.c makes most of the faults. */
#include <glob.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/cli.h"
#include "support/server.h"

enum { RECORDS = 2 };

#define FILES                                                                                      \
    "mkdir -p in/sub; echo '{\"id\": \"a\"}' >in/a.json; echo '{\"id\": 1}' >in/b.json; "          \
    "printf 'id,n\\nc,1\\n' >in/c.csv; echo 'id: d' >in/sub/d.yaml; echo '[1,]' >in/e.json; "
#define SCHEMA                                                                                     \
    "echo '{\"properties\": {\"id\": {\"$ref\": \"#/$defs/id\"}}, \"$defs\": {\"id\": "            \
    "{\"type\": \"string\", \"pattern\": \"^(a|c|d)$\"}}}' >schema.json; "
#define SORT "in --schema schema.json --move-good done --move-failed rejected"
#define COMMAND "in --shell 'echo {/}; case {} in *.json) cp {} out/{/} ;; *) exit 1 ;; esac'"

static const struct job {
    const char *setup, *arguments;
    const char *again; /**< Added to the arguments to finish the job. */
    const char *state; /**< Prints what the job has done. */
} jobs[] = {
    {FILES SCHEMA, SORT, "--resume --allow-empty", "grep -r . in done rejected | sort"},
    {FILES "mkdir out", COMMAND, "--resume", "grep -r . in out | sort"},
    {"printf 'id\\n0\\n1\\n' >a.csv", "--records a.csv --post $URL/{id} --failed-to failed.csv",
     "--resume", "cat a.csv"},
    {FILES SCHEMA "batchrun in/?.* --schema schema.json --journal journal --report /dev/null",
     "in/?.* in/sub --schema schema.json --journal journal --resume", "", "grep -r . in | sort"},
    {FILES "batchrun in --shard 0/1 --report r.json",
     "--merge r.shard-?.json --report batchrun-report.json --report all.html --report all.xml", "",
     "grep -c '<testcase' all.xml"},
    {"printf '%s\\n' $URL/a.txt $URL/sub/a.txt $URL/b.json >list",
     "--from list --check --save out -H 'X-Item: {#}' --trace trace.json", "--resume",
     "grep -r --exclude=.batchrun-index . out | sort"},
    {"echo '[{\"id\": 1}, {\"id\": 2}]' | gzip >a.json.gz; mkdir out",
     "--records a.json.gz -k --good-to good.json --shell 'echo {id} | tee out/{id}'", "--resume",
     "grep -r . out good.json | sort"},
};

/* What a job comes to when nothing goes wrong. */
static struct {
    int status;
    const char *good, *total, *state;
} truth;

static struct server *server;
static size_t earlier_requests;

static void build_library(void) {
    assert_status(sh("cc -O1 -shared -fPIC -D_GNU_SOURCE -o faults.so "
                     "\"$FIXTURES/../tests/preload/faults.c\""),
                  0);
    setenv("ASAN_OPTIONS", text_of("%s:verify_asan_link_order=0", getenv("ASAN_OPTIONS")), 1);
}

static char *preload(const char *fault) {
    return text_of("env FAULT=%s LD_PRELOAD=%s/faults.so", fault, test_root());
}

/* In a new copy of the folder that the job's setup made. */
static struct run run_job(const struct job *job, const char *launcher) {
    char *folder = text_of("../job-XXXXXX");
    ck_assert(mkdtemp(folder) && chdir(folder) == 0);
    earlier_requests = request_count(server);
    return sh("cp -a ../template/. . && exec %s batchrun %s", launcher, job->arguments);
}

static void learn_truth(const struct job *job) {
    server = server_start();
    setenv("URL", server->url, 1);
    ck_assert(mkdir("template", 0777) == 0 && chdir("template") == 0);
    sh("%s", job->setup);
    truth.status = run_job(job, "").status;
    ck_assert_int_le(truth.status, 1);
    truth.good = text_of(" %s ", field(report(), "good.*.item"));
    truth.total = field(report(), "summary.total");
    truth.state = sh("%s", job->state).out;
}

static bool is_truly_good(const struct br_value *entry) {
    return strstr(truth.good, text_of(" %s ", field(entry, "item")));
}

static bool is_unconfirmed(const struct br_value *entry) {
    return strcmp(field(entry, "error.code"), "unconfirmed") == 0;
}

/* No bad item is called good, and no good one is blamed for the machine's fault. */
static void assert_true_report(const char *fault, int status) {
    const struct br_value *root = report();
    BR_EACH_ELEMENT (entry, br__value_member(root, "good"))
        ck_assert_msg(is_truly_good(entry), "%s: %s is good", fault, field(entry, ""));
    BR_EACH_ELEMENT (entry, br__value_member(root, "failed"))
        ck_assert_msg(!is_truly_good(entry) || is_unconfirmed(entry) ||
                          strcmp(field(entry, "error.retryable"), "true") == 0 ||
                          strcmp(field(entry, "error.code"), "cancelled") == 0,
                      "%s: %s", fault, field(entry, ""));
    bool is_complete = strcmp(field(root, "summary.complete"), "true") == 0;
    ck_assert_msg(is_complete || status > 1, "%s: incomplete, but exit %d", fault, status);
    /* A folder that could not be listed is one failed item in place of its files. */
    ck_assert_msg(!is_complete || strcmp(field(root, "summary.total"), truth.total) == 0 ||
                      strstr(field(root, "failed.*.error.retryable"), "true"),
                  "%s: items are missing from %s", fault, field(root, ""));
}

/* Each record arrived once, or at most once if the report says that it is in doubt. */
static void assert_sent_once(const char *fault) {
    unsigned arrivals[RECORDS] = {0};
    for (size_t i = earlier_requests; i < request_count(server); i++)
        arrivals[request_at(server, i).target[1] - '0']++;
    const struct br_value *failed = br__value_member(report(), "failed");
    BR_EACH_ELEMENT (entry, failed) {
        if (strcmp(field(entry, "status"), "200") == 0)
            continue;
        ck_assert_msg(is_unconfirmed(entry), "%s: %s", fault, field(entry, ""));
        unsigned *count = &arrivals[strtol(field(entry, "index"), NULL, 10)];
        *count = BR_MAX(*count, 1);
    }
    for (size_t i = 0; i < RECORDS; i++)
        ck_assert_msg(arrivals[i] == 1, "%s: record %zu came %u times", fault, i, arrivals[i]);
}

static void assert_nothing_lost(const struct job *job, const char *fault) {
    struct run run =
        sh("batchrun %s %s >/dev/null; (($? < 2)) && %s", job->arguments, job->again, job->state);
    ck_assert_msg(strcmp(run.out, truth.state) == 0, "%s: left %s%s", fault, run.out, run.err);
    if (strstr(job->arguments, "--post"))
        assert_sent_once(fault);
}

/* Until there is one, a run has changed nothing. */
static bool has_journal(void) {
    glob_t found;
    bool exists = glob("*journal", 0, NULL, &found) == 0;
    globfree(&found);
    return exists;
}

/* `words` are what standard error must hold if the run did not end as usual. */
static void assert_sound(const struct job *job, const char *fault, struct run run,
                         const char *words) {
    ck_assert_msg(run.status <= 3 || (run.status == 128 + SIGTERM && *fault == 's'),
                  "%s: exit %d: %.1500s", fault, run.status, run.err);
    ck_assert_msg(run.status == truth.status || strstr(run.err, words), "%s: exit %d: %.1500s",
                  fault, run.status, run.err);
    if (run.status <= 1 || file_exists("batchrun-report.json"))
        assert_true_report(fault, run.status);
    if (run.status != 2 || has_journal())
        assert_nothing_lost(job, fault);
}

/* False once `number` is beyond the allocations of the run. */
static bool try_fault(const struct job *job, const char *kind, unsigned number, const char *words) {
    char *fault = text_of("%s:%u", kind, number);
    struct run run = run_job(job, preload(fault));
    assert_sound(job, fault, run, words);
    return file_exists("injected");
}

/* Trying every one takes over a minute, and many times that under a sanitizer. */
START_TEST(each_allocation_may_fail) {
    unsigned stride = getenv("EVERY_ALLOCATION") ? 1 : SANITIZED ? 23 : 13;
    learn_truth(&jobs[_i]);
    unsigned number = 1;
    while (try_fault(&jobs[_i], "once", number, "memory"))
        number += stride;
    ck_assert_uint_gt(number, 30);
}
END_TEST

static void try_some_moments(const struct job *job, const char *kind, const char *words) {
    learn_truth(job);
    struct random random = {(uint64_t)(job - jobs) + 1};
    unsigned number = 1;
    while (try_fault(job, kind, number, words))
        number += 1 + (unsigned)random_below(&random, SANITIZED ? 120 : 45);
    ck_assert_uint_gt(number, 30);
}

START_TEST(memory_may_run_out_for_good) {
    try_some_moments(&jobs[_i], "from", "memory");
}
END_TEST

START_TEST(a_signal_may_come_at_any_moment) {
    try_some_moments(&jobs[_i], "signal", "");
}
END_TEST

START_TEST(descriptors_may_run_out) {
    learn_truth(&jobs[_i]);
    /* With fewer than 4, the loader cannot start any program. */
    for (unsigned most = SANITIZED ? 16 : 4; most < 32; most += SANITIZED ? 5 : 1) {
        char *launcher = text_of("prlimit --nofile=%u", most);
        assert_sound(&jobs[_i], launcher, run_job(&jobs[_i], launcher), "open files");
    }
}
END_TEST

static struct run start_held(const char *options) {
    sh(FILES SCHEMA);
    struct run run = sh_start("exec %s batchrun " SORT " %s", preload("hold:a.json"), options);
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
    sh("batchrun " SORT " --resume");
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
    add_table_test(tests, each_allocation_may_fail, jobs);
    add_table_test(tests, memory_may_run_out_for_good, jobs);
    add_table_test(tests, a_signal_may_come_at_any_moment, jobs);
    add_table_test(tests, descriptors_may_run_out, jobs);
    add_table_test(tests, a_read_that_never_returns_does_not_hold_the_run, ways_out);
    tcase_add_test(tests, files_that_vanish_fail_alone);
    if (system(AS_PROCESS_1 " true 2>/dev/null") != 0) {
        puts("Namespaces are forbidden here, so batchrun is not tried as process 1.");
        return;
    }
    tcase_add_test(tests, process_1_stops_on_a_signal_and_reaps_orphans);
    tcase_add_test(tests, process_1_misses_no_early_signal);
}
