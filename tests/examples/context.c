/* Two requests interleave. Each callback finds its own request's name, though none is passed it. */
#include <batchrun.h>

#include <stdio.h>

static const char request_key; /* only its address matters */

static struct br_runtime *runtime;
static struct br_workers *workers;

static void log_step(const char *step) {
    printf("[%s] %s\n", (const char *)br_context_get(&request_key), step);
}

static struct br_promise *reply(void *value, void *user) {
    (void)value, (void)user;
    log_step("replying");
    return NULL;
}

static struct br_error *query(struct br_worker *worker, void *user, void **value) {
    (void)worker, (void)user, (void)value;
    log_step("querying, on a thread");
    return NULL;
}

static struct br_promise *start_query(void *value, void *user) {
    (void)value, (void)user;
    log_step("woke up");
    return br_workers_call(workers, &(struct br_call){.run = query});
}

static void handle_request(void *user) {
    (void)user;
    log_step("received");
    struct br_promise *chain = br_sleep(runtime, 5, NULL);
    chain = br_promise_then(chain, start_query, NULL);
    br_promise_release(br_promise_then(chain, reply, NULL));
}

int main(void) {
    char names[][10] = {"request-1", "request-2"};
    struct br_error *err = br_runtime_new(NULL, &runtime);
    if (!err) {
        err = br_workers_new(runtime, &(struct br_workers_options){.threads = 2}, &workers);
        for (size_t i = 0; !err && i < 2; i++)
            err = br_context_run(&request_key, names[i], NULL, handle_request, NULL);
        if (!err)
            err = br_runtime_run(runtime);
        br_workers_free(workers);
        br_runtime_free(runtime);
    }
    if (!err)
        return 0;
    fprintf(stderr, "%s\n", err->message);
    br_error_free(err);
    return 1;
}
