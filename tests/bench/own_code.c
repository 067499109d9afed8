/*
 * Usage: own_code step|no-step RECORDS, or own_code fetch URL.
 * A job with and without an empty step, and 50,000 fetches. It fails if any item does.
 */
#include <batchrun.h>

#include <stdio.h>
#include <string.h>

enum { FETCHES = 50000, AT_ONCE = 32 };

struct bench {
    struct br_runtime *runtime;
    const char *argument;
    size_t good;
};

static struct br_error *do_nothing(struct br_input *input, void *user) {
    (void)input, (void)user;
    return NULL;
}

static struct br_error *run_job(struct bench *bench, bool has_step) {
    const struct br_job_options options = {.sources = {&bench->argument, 1},
                                           .records = true,
                                           .step.run = has_step ? do_nothing : NULL};
    struct br_job *job;
    struct br_error *err = br_job_start(bench->runtime, &options, &job);
    if (err)
        return err;
    struct br_promise *done = br_job_done(job);
    err = br_promise_wait(done);
    if (!err && br_job_summary(job)->failed)
        err = br_error_new(BR_USAGE, "some records failed");
    br_promise_release(done);
    br_job_free(job);
    return err;
}

/* It drops the response, or the map would keep them all. */
static struct br_promise *count_reply(void *value, void *user) {
    struct bench *bench = user;
    bench->good += ((const struct br_response *)value)->status == 200;
    return br_promise_resolved(bench->runtime, NULL, NULL);
}

static struct br_promise *fetch(void *item, size_t index, struct br_signal *signal, void *user) {
    (void)item;
    struct bench *bench = user;
    char url[256];
    snprintf(url, sizeof url, "%s?%zu", bench->argument, index);
    const struct br_fetch_options options = {.signal = signal};
    return br_promise_then(br_fetch(bench->runtime, url, &options), count_reply, bench);
}

static struct br_error *run_fetches(struct bench *bench) {
    char item;
    struct br_array_iterator array;
    const struct br_map_options options = {
        .source = br_array_iterator_init(&array, bench->runtime, &item, FETCHES, 0),
        .limit = AT_ONCE,
        .start = fetch,
        .user = bench};
    struct br_promise *all = br_map(bench->runtime, &options);
    struct br_error *err = br_promise_wait(all);
    br_promise_release(all);
    if (!err && bench->good != FETCHES)
        err = br_error_new(BR_USAGE, "only %zu fetches were good", bench->good);
    return err;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: own_code WORK ARGUMENT\n", stderr);
        return 2;
    }
    struct bench bench = {.argument = argv[2]};
    struct br_error *err = br_runtime_new(NULL, &bench.runtime);
    if (!err && strcmp(argv[1], "fetch") == 0)
        err = run_fetches(&bench);
    else if (!err)
        err = run_job(&bench, strcmp(argv[1], "step") == 0);
    br_runtime_free(bench.runtime);
    if (!err)
        return 0;
    fprintf(stderr, "%s\n", err->message);
    br_error_free(err);
    return 1;
}
