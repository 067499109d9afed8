/* Input: one or two JSON reports, with a form feed between them. */
#include <batchrun.h>

#include <unistd.h>

#include "fuzz/fuzz.h"

static const char *const shards[] = {"a.json", "b.json"};
static const char *const reports[] = {"out.json", "out.xml",  "out.jsonl",
                                      "out.csv",  "out.prom", "out.html"};

static void merge(size_t count) {
    const struct br_job_options options = {
        .sources = {shards, count}, .reports = {reports, BR_COUNT(reports)}, .merge = true};
    struct br_runtime *runtime;
    struct br_job *job = NULL;
    require(!br_runtime_new(NULL, &runtime));
    struct br_error *err = br_job_start(runtime, &options, &job);
    if (!err) {
        struct br_promise *done = br_job_done(job);
        err = br_promise_wait(done);
        br_promise_release(done);
    }
    br_error_free(err);
    br_job_free(job);
    require(br_runtime_free(runtime));
}

static void check_report(const char *path) {
    if (access(path, F_OK) < 0)
        return;
    struct br_buf storage = {0};
    require_well_formed(get_file(path, &storage), br__format_of(path, strlen(path))->name);
    br__buf_release(&storage);
    unlink(path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct bytes input = {(const char *)data, size};
    size_t count = 0;
    while (input.length && count < BR_COUNT(shards))
        put_file(shards[count++], take_until(&input, '\f'));
    merge(count);
    for (size_t i = 0; i < BR_COUNT(reports); i++)
        check_report(reports[i]);
    return 0;
}
