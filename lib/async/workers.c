#include <stdlib.h>

#include "async/context.h"
#include "async/runtime.h"
#include "async/team.h"
#include "base/error.h"

/* How often to look for overdue items, and to collect results that wait beside a slow one. */
enum { TICK_MS = 20 };

struct br_workers {
    struct br_runtime *runtime;
    struct br_team *team;
    uv_async_t wake;
    uv_timer_t tick; /* runs, and keeps the loop alive, while any shift is open */
    size_t open_shifts;
};

static void close_shift(struct br_shift *shift) {
    br_listener_stop(&shift->listener);
    br_scope_close(&shift->scope);
    br_promise_release(shift->promise);
    br__shift_release(shift);
}

/* Delivers slots from the head of a list for as long as they belong to one shift. */
static void deliver_run(void *user) {
    struct br_slot **list = user;
    struct br_shift *shift = (*list)->shift;
    do {
        struct br_slot *slot = *list;
        *list = slot->next_finished;
        slot->span.workers = shift->workers->team->options.name;
        if (shift->is_watched && slot->span.ended_ns)
            br__runtime_tell_of_work(shift->workers->runtime, &slot->span);
        shift->work.done(&slot->end, shift->work.user);
        br_error_free((struct br_error *)slot->end.error);
        shift->delivered++;
    } while (*list && (*list)->shift == shift);
    if (shift->delivered < shift->work.count)
        return;
    if (--shift->workers->open_shifts == 0)
        uv_timer_stop(&shift->workers->tick);
    br_promise_resolve(shift->promise, NULL, NULL);
    close_shift(shift);
}

static void on_wake(uv_async_t *wake) {
    struct br_slot *list = br__team_collect(BR_CONTAINER(wake, struct br_workers, wake)->team);
    while (list)
        br_scope_call(&list->shift->scope, deliver_run, &list);
}

static void on_tick(uv_timer_t *tick) {
    struct br_workers *workers = BR_CONTAINER(tick, struct br_workers, tick);
    br__team_watch(workers->team);
    on_wake(&workers->wake);
}

struct br_error *br_workers_new(struct br_runtime *runtime,
                                const struct br_workers_options *options, struct br_workers **out) {
    *out = NULL;
    struct br_workers *workers = calloc(1, sizeof *workers);
    if (!workers || !(workers->team = br__team_new(options, &workers->wake))) {
        free(workers);
        return br_error_no_memory();
    }
    int status = uv_async_init(runtime->loop, &workers->wake, on_wake);
    if (status < 0) {
        br__team_close(workers->team);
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
    br__team_close(workers->team);
    uv_close((uv_handle_t *)&workers->wake, on_close);
    uv_close((uv_handle_t *)&workers->tick, on_close);
}

unsigned br_workers_peak(struct br_workers *workers) {
    pthread_mutex_lock(&workers->team->mutex);
    unsigned peak = workers->team->peak;
    pthread_mutex_unlock(&workers->team->mutex);
    return peak;
}

static void on_abort(const struct br_error *reason, void *user) {
    struct br_shift *shift = user;
    br__team_abort(shift->workers->team, shift, reason);
}

struct br_promise *br_workers_submit(struct br_workers *workers, const struct br_work *work) {
    if (!work->count) {
        if (work->release)
            work->release(work->user);
        return br_promise_resolved(workers->runtime, NULL, NULL);
    }
    struct br_promise *promise = br_promise_new(workers->runtime);
    struct br_shift *shift =
        br__promise_alloc_for(promise, sizeof *shift + work->count * sizeof *shift->slots);
    if (!shift)
        return promise;
    shift->work = *work;
    shift->refs = 1;
    shift->is_watched = workers->team->options.name && workers->runtime->hooks.worked;
    shift->context = br__context_ref(br__context_current);
    shift->abort_reason = br_error_ref(br_signal_reason(work->signal));
    shift->workers = workers;
    shift->promise = br_promise_ref(promise);
    for (size_t i = 0; i < work->count; i++)
        shift->slots[i] = (struct br_slot){.end.item = work->items[i], .shift = shift};
    br_scope_open(&shift->scope, workers->runtime, "work");
    br_signal_listen(work->signal, &shift->listener, on_abort, shift);

    if (!br__team_add(workers->team, shift)) {
        br_promise_reject(promise, br_error_new(BR_TOO_LARGE, "the workers' queue is full"));
        shift->work.release = NULL;
        close_shift(shift);
    } else if (workers->open_shifts++ == 0) {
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
