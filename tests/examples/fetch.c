/* Usage: fetch URL FOLDER. Downloads the URL, with 2 s for each attempt and two more attempts. */
#include <batchrun.h>

#include <stdio.h>

static void print_outcome(const struct br_outcome *outcome, void *fetched) {
    *(bool *)fetched = !outcome->error;
    if (outcome->error)
        printf("attempt %u failed for good: %s\n", outcome->attempts,
               br_code_name(outcome->error->code));
    else
        printf("attempt %u saved %s\n", outcome->attempts, outcome->saved);
}

static struct br_error *fetch(struct br_runtime *runtime, const char *url, const char *folder,
                              bool *fetched) {
    struct br_job_options options = {
        .sources = {&url, 1},
        .save = folder,
        .timeout_ms = 2000,
        .has_retries = true,
        .retries = 2,
        .retry_delay_ms = 100,
        .on_outcome = print_outcome,
        .user = fetched,
    };
    struct br_job *job;
    struct br_error *err = br_job_start(runtime, &options, &job);
    if (err)
        return err;
    struct br_promise *done = br_job_done(job);
    err = br_promise_wait(done);
    br_promise_release(done);
    br_job_free(job);
    return err;
}

int main(int argc, char **argv) {
    bool fetched = false;
    struct br_runtime *runtime;
    struct br_error *err = argc == 3 ? br_runtime_new(NULL, &runtime)
                                     : br_error_new(BR_USAGE, "usage: fetch URL FOLDER");
    if (!err) {
        err = fetch(runtime, argv[1], argv[2], &fetched);
        br_runtime_free(runtime);
    }
    if (!err)
        return !fetched;
    fprintf(stderr, "%s\n", err->message);
    br_error_free(err);
    return 2;
}
