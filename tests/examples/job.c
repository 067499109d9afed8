/* Usage: job FOLDER REPORT. Checks a folder on a libuv loop of the program's own. */
#include <batchrun.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

struct check {
    struct br_job *job;
    struct br_waiter waiter;
    int status;
};

static void print_error(const char *subject, const struct br_error *error) {
    char *text = br_error_text(error), *safe = text ? br_text_printable(text) : NULL;
    char *safe_subject = br_text_printable(subject);
    if (safe && safe_subject)
        fprintf(stderr, "%s: %s\n", safe_subject, safe);
    free(safe_subject);
    free(safe);
    free(text);
}

static void on_outcome(const struct br_outcome *outcome, void *user) {
    (void)user;
    if (outcome->error)
        print_error(outcome->item, outcome->error);
}

static void on_done(struct br_promise *done, void *user) {
    struct check *check = user;
    const struct br_summary *summary = br_job_summary(check->job);
    if (br_promise_error(done)) {
        print_error("job", br_promise_error(done));
        return;
    }
    printf("%" PRIu64 " good, %" PRIu64 " failed\n", summary->good, summary->failed);
    check->status = summary->failed > 0;
}

static struct br_error *start(struct check *check, struct br_runtime *runtime, const char *folder,
                              const char *report) {
    struct br_job_options options = {
        .sources = {&folder, 1},
        .reports = {&report, 1},
        .limit = 4,
        .on_outcome = on_outcome,
    };
    struct br_error *err = br_job_start(runtime, &options, &check->job);
    if (!err)
        br_promise_await(br_job_done(check->job), &check->waiter, on_done, check);
    return err;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: job FOLDER REPORT\n", stderr);
        return 2;
    }
    uv_loop_t *loop = uv_default_loop();
    struct check check = {.status = 2};
    struct br_runtime *runtime;
    struct br_error *err = br_runtime_new(loop, &runtime);
    if (!err) {
        err = start(&check, runtime, argv[1], argv[2]);
        uv_run(loop, UV_RUN_DEFAULT);
        br_job_free(check.job);
        br_runtime_free(runtime);
    }
    if (err)
        print_error("job", err);
    br_error_free(err);
    uv_run(loop, UV_RUN_DEFAULT); /* lets the runtime's handles close */
    return uv_loop_close(loop) == 0 ? check.status : 2;
}
