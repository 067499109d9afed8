#include "async/workers.h"

#include <stdlib.h>

#include "async/context.h"
#include "async/growth.h"
#include "async/runtime.h"
#include "async/thread_pool.h"
#include "base/error.h"

/* How often to look for overdue items, and to collect results that wait beside a slow one. */
enum { TICK_MS = 20 };

struct br_workers {
    struct br_runtime *runtime;
    struct br_thread_pool *pool;
    uv_async_t wake;
    uv_timer_t tick; /* runs, and keeps the loop alive, while any batch is open */
    size_t open_batches;
    struct br_growth growth;
};

static void close_batch(struct br_work_batch *batch) {
    br_listener_stop(&batch->listener);
    br_scope_close(&batch->scope);
    br_promise_release(batch->promise);
    br__work_batch_release(batch);
}

/* Delivers slots from the head of a list for as long as they belong to one batch. */
static void deliver_run(void *user) {
    struct br_slot **list = user;
    struct br_work_batch *batch = (*list)->batch;
    do {
        struct br_slot *slot = *list;
        *list = slot->next_finished;
        slot->span.workers = batch->workers->pool->options.name;
        if (batch->is_watched && slot->span.ended_ns)
            br__runtime_tell_of_work(batch->workers->runtime, &slot->span);
        batch->work.done(&slot->end, batch->work.user);
        br_error_free((struct br_error *)slot->end.error);
        batch->delivered++;
        batch->workers->growth.finished++;
    } while (*list && (*list)->batch == batch);
    if (batch->delivered < batch->work.count)
        return;
    if (--batch->workers->open_batches == 0)
        uv_timer_stop(&batch->workers->tick);
    br_promise_resolve(batch->promise, NULL, NULL);
    close_batch(batch);
}

static void on_wake(uv_async_t *wake) {
    struct br_slot *list =
        br__thread_pool_collect(BR_CONTAINER(wake, struct br_workers, wake)->pool);
    while (list)
        br_scope_call(&list->batch->scope, deliver_run, &list);
}

static void on_tick(uv_timer_t *tick) {
    struct br_workers *workers = BR_CONTAINER(tick, struct br_workers, tick);
    br__thread_pool_watch(workers->pool);
    br__growth_look(&workers->growth, workers->pool);
    on_wake(&workers->wake);
}

struct br_error *br_workers_new(struct br_runtime *runtime,
                                const struct br_workers_options *options, struct br_workers **out) {
    *out = NULL;
    struct br_workers *workers = calloc(1, sizeof *workers);
    if (!workers || !(workers->pool = br__thread_pool_new(options, &workers->wake))) {
        free(workers);
        return br_error_no_memory();
    }
    int status = uv_async_init(runtime->loop, &workers->wake, on_wake);
    if (status < 0) {
        br__thread_pool_close(workers->pool);
        free(workers);
        return br_error_wrap(br__error_system(BR_UNSUPPORTED, status), "cannot start workers");
    }
    uv_unref((uv_handle_t *)&workers->wake);
    uv_timer_init(runtime->loop, &workers->tick);
    workers->runtime = runtime;
    workers->wake.data = workers->tick.data = workers;
    *out = workers;
    return NULL;
}

static void on_close(uv_handle_t *handle) {
    struct br_workers *workers = handle->data;
    handle->data = NULL;
    if (!workers->wake.data && !workers->tick.data)
        free(workers);
}

void br_workers_free(struct br_workers *workers) {
    if (!workers)
        return;
    br__thread_pool_close(workers->pool);
    uv_close((uv_handle_t *)&workers->wake, on_close);
    uv_close((uv_handle_t *)&workers->tick, on_close);
}

unsigned br_workers_peak(struct br_workers *workers) {
    pthread_mutex_lock(&workers->pool->mutex);
    unsigned peak = workers->pool->peak;
    pthread_mutex_unlock(&workers->pool->mutex);
    return peak;
}

void br__workers_let_grow(struct br_workers *workers, unsigned most) {
    workers->growth.most = BR_MIN(most, BR_MOST_GROWN_THREADS);
}

struct br_running_work br__workers_longest(struct br_workers *workers) {
    struct br_running_work longest = {0};
    br__thread_pool_list_running(workers->pool, &longest, 1);
    return longest;
}

static void on_abort(const struct br_error *reason, void *user) {
    struct br_work_batch *batch = user;
    br__thread_pool_abort(batch->workers->pool, batch, reason);
}

struct br_promise *br_workers_submit(struct br_workers *workers, const struct br_work *work) {
    if (!work->count) {
        if (work->release)
            work->release(work->user);
        return br_promise_resolved(workers->runtime, NULL, NULL);
    }
    struct br_promise *promise = br_promise_new(workers->runtime);
    struct br_work_batch *batch =
        br__promise_alloc_for(promise, sizeof *batch + work->count * sizeof *batch->slots);
    if (!batch)
        return promise;
    batch->work = *work;
    batch->refs = 1;
    batch->is_watched = workers->pool->options.name && workers->runtime->hooks.worked;
    batch->context = br__context_ref(br__context_current);
    batch->abort_reason = br_error_ref(br_signal_reason(work->signal));
    batch->workers = workers;
    batch->promise = br_promise_ref(promise);
    for (size_t i = 0; i < work->count; i++)
        batch->slots[i] = (struct br_slot){.end.item = work->items[i], .batch = batch};
    br_scope_open(&batch->scope, workers->runtime, "work");
    br_signal_listen(work->signal, &batch->listener, on_abort, batch);

    if (!br__thread_pool_add(workers->pool, batch)) {
        br_promise_reject(promise, br_error_new(BR_TOO_LARGE, "the workers' queue is full"));
        batch->work.release = NULL;
        close_batch(batch);
    } else if (workers->open_batches++ == 0) {
        uv_timer_start(&workers->tick, on_tick, TICK_MS, TICK_MS);
    }
    return promise;
}

/* A call is a br_work with one item. Its result is kept here, so that a late one is freed too. */
struct call {
    struct br_call spec;
    struct br_promise *promise;
    struct br_error *error;
    void *value;
};

static void *run_call(void *item, struct br_worker *worker, void *user) {
    struct call *call = user;
    call->error = call->spec.run(worker, call->spec.user, &call->value);
    return item;
}

static void on_call_done(const struct br_work_end *end, void *user) {
    struct call *call = user;
    const struct br_error *error = end->error ? end->error : call->error;
    if (error) {
        br_promise_reject(call->promise, br_error_ref(error));
    } else {
        br_promise_resolve(call->promise, call->value, call->spec.destroy);
        call->value = NULL;
    }
    br_promise_release(call->promise);
}

static void release_call(void *user) {
    struct call *call = user;
    if (call->value && call->spec.destroy)
        call->spec.destroy(call->value);
    if (call->spec.release)
        call->spec.release(call->spec.user);
    br_error_free(call->error);
    free(call);
}

struct br_promise *br_workers_call(struct br_workers *workers, const struct br_call *call) {
    struct br_promise *promise = br_promise_new(workers->runtime);
    struct call *state = br__promise_alloc_for(promise, sizeof *state);
    if (!state) {
        if (call->release)
            call->release(call->user);
        return promise;
    }
    *state = (struct call){.spec = *call, .promise = br_promise_ref(promise)};
    struct br_promise *submitted = br_workers_submit(workers, &(struct br_work){
                                                                  .items = (void *[]){NULL},
                                                                  .count = 1,
                                                                  .run = run_call,
                                                                  .done = on_call_done,
                                                                  .release = release_call,
                                                                  .signal = call->signal,
                                                                  .user = state,
                                                              });
    if (submitted->error) {
        on_call_done(&(struct br_work_end){.error = submitted->error}, state);
        release_call(state);
    }
    br_promise_ignore(submitted);
    return promise;
}
