/*
 * Usage: upload_loop URL FILE...  The classic loop, on the runtime alone: reads and posts the
 * files, four at a time, waits for all of them, and reports two lists.
 */
#include <batchrun.h>

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

struct upload {
    struct br_runtime *runtime;
    const char *url, *path;
};

static struct br_promise *check_status(void *value, void *user) {
    const struct br_response *response = value;
    const struct upload *upload = user;
    if (response->status / 100 == 2)
        return NULL;
    return br_promise_rejected(upload->runtime, br_error_new(BR_HTTP, "HTTP %d", response->status));
}

static struct br_promise *post_file(void *value, void *user) {
    const struct br_bytes *content = value;
    struct upload *upload = user;
    const char *type = "Content-Type: application/json";
    const struct br_fetch_options options = {
        .headers = {&type, 1},
        .body = *content,
        .signal = br_signal_timeout(upload->runtime, 30000),
    };
    struct br_promise *reply = br_fetch(upload->runtime, upload->url, &options);
    br_signal_release(options.signal);
    return br_promise_then(reply, check_status, upload);
}

static struct br_promise *start(void *user) {
    struct upload *upload = user;
    return br_promise_then(br_read_file(upload->runtime, upload->path, NULL), post_file, upload);
}

/* Gives the number of failures. */
static size_t report(const struct br_results *results, char **paths) {
    size_t failed = 0;
    puts("good:");
    for (size_t i = 0; i < results->count; i++)
        if (!results->items[i].error)
            printf("  %s\n", paths[i]);
    puts("failed:");
    for (size_t i = 0; i < results->count; i++) {
        if (!results->items[i].error)
            continue;
        printf("  %s: %s\n", paths[i], br_code_name(results->items[i].error->code));
        failed++;
    }
    return failed;
}

static int upload_all(struct br_runtime *runtime, const char *url, char **paths, size_t count) {
    struct br_limiter *limiter = br_limiter_new(runtime, &(struct br_limiter_options){.limit = 4});
    struct upload *uploads = calloc(count, sizeof *uploads);
    struct br_promise **promises = calloc(count, sizeof(struct br_promise *));
    int status = 2;
    if (limiter && uploads && promises) {
        for (size_t i = 0; i < count; i++) {
            uploads[i] = (struct upload){runtime, url, paths[i]};
            promises[i] = br_limiter_run(limiter, NULL, start, &uploads[i]);
        }
        struct br_promise *all = br_promise_all_settled(runtime, promises, count);
        struct br_error *err = br_promise_wait(all);
        if (!err)
            status = report(br_promise_value(all), paths) > 0;
        br_error_free(err);
        br_promise_release(all);
    }
    br_limiter_free(limiter);
    free(promises);
    free(uploads);
    return status;
}

int main(int argc, char **argv) {
    if (argc < 3) {
        fputs("usage: upload_loop URL FILE...\n", stderr);
        return 2;
    }
    signal(SIGPIPE, SIG_IGN);
    struct br_runtime *runtime;
    struct br_error *err = br_runtime_new(NULL, &runtime);
    int status = err ? 2 : upload_all(runtime, argv[1], argv + 2, (size_t)argc - 2);
    br_error_free(err);
    br_runtime_free(runtime);
    return status;
}
