/* Usage: fetch URL FOLDER. Downloads the URL, with 2 s for each attempt and two more attempts. */
#include <batchrun.h>

#include <stdio.h>

static void print_outcome(const struct br_outcome *outcome, void *user) {
    (void)user;
    if (outcome->error)
        printf("attempt %u was the last, and failed: %s\n", outcome->attempts,
               br_code_name(outcome->error->code));
    else
        printf("attempt %u saved %s\n", outcome->attempts, outcome->saved);
}

static struct br_error *fetch(struct br_runtime *runtime, const char *url, const char *folder) {
    struct br_job_options options = {
        .sources = {&url, 1},
        .save = folder,
        .timeout_ms = 2000,
        .has_retries = true,
        .retries = 2,
        .retry_delay_ms = 100,
        .on_outcome = print_outcome,
    };
    struct br_job *job;
    struct br_error *err = br_job_start(runtime, &options, &job);
    if (err)
        return err;
    struct br_promise *done = br_job_done(job);
    err = br_promise_wait(done);
    if (!err && br_job_summary(job)->failed)
        err = br_error_new(BR_NETWORK, "nothing was saved");
    br_promise_release(done);
    br_job_free(job);
    return err;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: fetch URL FOLDER\n", stderr);
        return 2;
    }
    struct br_runtime *runtime;
    struct br_error *err = br_runtime_new(NULL, &runtime);
    if (!err) {
        err = fetch(runtime, argv[1], argv[2]);
        br_runtime_free(runtime);
    }
    if (!err)
        return 0;
    fprintf(stderr, "%s\n", err->message);
    br_error_free(err);
    return 1;
}
