/*
 * Usage: import ORDERS URL. Judges and wraps each record in a step of its own, and posts the
 * result. The next run sends only what has not arrived.
 */
#include <batchrun.h>

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* On several threads at once. A real import would use its JSON library here. */
static struct br_error *prepare_order(struct br_input *input, void *user) {
    const char *channel = user;
    const char *member = strstr(input->bytes, "\"qty\":");
    long quantity = member ? strtol(member + strlen("\"qty\":"), NULL, 10) : 0;
    if (quantity < 1)
        return br_error_new(BR_REJECTED_ITEM, "nothing was ordered");

    size_t size = input->length + strlen(channel) + 64;
    char *json = malloc(size);
    if (!json)
        return br_error_no_memory();
    snprintf(json, size, "{\"channel\": \"%s\", \"order\": %s}", channel, input->bytes);
    struct br_error *err = br_input_replace_record(input, json);
    snprintf(json, size, "{\"pallets\": %ld}", (quantity - 1) / 4 + 1);
    if (!err)
        err = br_input_attach_result(input, json);
    free(json);
    return err;
}

static void print_failure(const struct br_outcome *outcome, void *user) {
    (void)user;
    if (outcome->error)
        printf("record %" PRIu64 ": %s\n", outcome->index + 1, br_code_name(outcome->error->code));
}

static struct br_error *import(struct br_runtime *runtime, const char *orders, const char *url,
                               int *status) {
    static char channel[] = "shop";
    const char *report = "import.json";
    struct br_job_options options = {
        .sources = {&orders, 1},
        .records = true,
        .step = {.run = prepare_order, .user = channel},
        .post = url,
        .resume = true,
        .reports = {&report, 1},
        .on_outcome = print_failure,
    };
    struct br_job *job;
    struct br_error *err = br_job_start(runtime, &options, &job);
    if (err)
        return err;
    struct br_promise *done = br_job_done(job);
    err = br_promise_wait(done);
    const struct br_summary *summary = br_job_summary(job);
    printf("%" PRIu64 " good, %" PRIu64 " failed\n", summary->good, summary->failed);
    *status = summary->failed > 0;
    br_promise_release(done);
    br_job_free(job);
    return err;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: import ORDERS URL\n", stderr);
        return 2;
    }
    signal(SIGPIPE, SIG_IGN);
    int status = 0;
    struct br_runtime *runtime;
    struct br_error *err = br_runtime_new(NULL, &runtime);
    if (!err) {
        err = import(runtime, argv[1], argv[2], &status);
        br_runtime_free(runtime);
    }
    if (!err)
        return status;
    fprintf(stderr, "%s\n", err->message);
    br_error_free(err);
    return 2;
}
