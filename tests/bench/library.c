/*
 * Usage: library files|records SOURCE, or library chain|map|sleeps|calls COUNT.
 * Work for the public API. It fails unless every piece of that work was done.
 */
#include <batchrun.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { AT_ONCE = 64, THREADS = 2 };

struct bench {
    struct br_runtime *runtime;
    struct br_workers *workers;
    size_t wanted, done;
};

static struct br_error *wait_for(struct br_promise *promise) {
    struct br_error *err = br_promise_wait(promise);
    br_promise_release(promise);
    return err;
}

static void count_outcome(const struct br_outcome *outcome, void *user) {
    struct bench *bench = user;
    bench->done += !outcome->error;
}

static struct br_error *run_job(struct bench *bench, const char *source, bool records) {
    const char *report = BR_DEFAULT_REPORT;
    struct br_job_options options = {.sources = {&source, 1},
                                     .records = records,
                                     .reports = {&report, 1},
                                     .on_outcome = count_outcome,
                                     .user = bench};
    struct br_job *job;
    struct br_error *err = br_job_start(bench->runtime, &options, &job);
    if (err)
        return err;
    err = wait_for(br_job_done(job));
    bench->wanted = br_job_summary(job)->good + br_job_summary(job)->failed;
    br_job_free(job);
    return err;
}

static struct br_promise *count(void *value, void *user) {
    (void)value;
    struct bench *bench = user;
    bench->done++;
    return NULL;
}

static struct br_error *run_chain(struct bench *bench) {
    struct br_promise *chain = br_promise_resolved(bench->runtime, NULL, NULL);
    for (size_t i = 0; i < bench->wanted; i++)
        chain = br_promise_then(chain, count, bench);
    return wait_for(chain);
}

static struct br_error *do_nothing(struct br_worker *worker, void *user, void **value) {
    (void)worker;
    *value = user;
    return NULL;
}

static struct br_promise *start_item(void *item, size_t index, struct br_signal *signal,
                                     void *user) {
    (void)index;
    struct bench *bench = user;
    struct br_call call = {.run = do_nothing, .signal = signal, .user = item};
    return br_promise_then(bench->workers ? br_workers_call(bench->workers, &call)
                                          : br_promise_resolved(bench->runtime, item, NULL),
                           count, bench);
}

static struct br_error *run_map(struct bench *bench) {
    char item;
    struct br_array_iterator array;
    struct br_map_options options = {
        .source = br_array_iterator_init(&array, bench->runtime, &item, bench->wanted, 0),
        .limit = AT_ONCE,
        .start = start_item,
        .user = bench};
    return wait_for(br_map(bench->runtime, &options));
}

static struct br_error *run_calls(struct bench *bench) {
    struct br_workers_options options = {.threads = THREADS};
    struct br_error *err = br_workers_new(bench->runtime, &options, &bench->workers);
    if (!err)
        err = run_map(bench);
    br_workers_free(bench->workers);
    return err;
}

static struct br_error *run_sleeps(struct bench *bench) {
    for (size_t i = 0; i < bench->wanted; i++)
        br_promise_release(br_promise_then(br_sleep(bench->runtime, i % 10, NULL), count, bench));
    return br_runtime_run(bench->runtime);
}

static struct br_error *run(struct bench *bench, const char *work, const char *argument) {
    static const struct {
        const char *name;
        struct br_error *(*run)(struct bench *bench);
    } counted[] = {
        {"chain", run_chain}, {"map", run_map}, {"sleeps", run_sleeps}, {"calls", run_calls}};
    bench->wanted = strtoul(argument, NULL, 10);
    for (size_t i = 0; i < sizeof counted / sizeof *counted; i++)
        if (strcmp(work, counted[i].name) == 0)
            return counted[i].run(bench);
    return run_job(bench, argument, strcmp(work, "records") == 0);
}

int main(int argc, char **argv) {
    struct bench bench = {0};
    struct br_error *err = argc == 3 ? br_runtime_new(NULL, &bench.runtime)
                                     : br_error_new(BR_USAGE, "usage: library WORK ARGUMENT");
    if (!err)
        err = run(&bench, argv[1], argv[2]);
    if (!err && bench.done != bench.wanted)
        err = br_error_new(BR_USAGE, "only %zu of %zu are done", bench.done, bench.wanted);
    br_runtime_free(bench.runtime);
    if (!err)
        return 0;
    fprintf(stderr, "%s\n", err->message);
    br_error_free(err);
    return 1;
}
