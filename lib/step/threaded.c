#include "step/threaded.h"

#include <stdlib.h>

struct threaded_step {
    struct br_step step;
    struct br_step_host *host;
    const struct br_threaded_work *work;
    struct br_workers *workers;
};

/* Owns the items as they came in, for as long as any thread may look at them. */
struct load {
    const struct br_threaded_work *work;
    struct br_plan *plan;
    struct br_step_host *host; /* not for abandoned threads, and nor is `tally` */
    struct br_tally *tally;
    size_t count;
    struct br_item *items[];
};

static void *run(void *original, struct br_worker *worker, void *user) {
    struct load *load = user;
    struct br_item *item = br__item_copy(original);
    if (!item)
        return NULL;
    uint64_t start = uv_hrtime();
    item->outcome.attempts = BR_MAX(item->outcome.attempts, 1);
    load->work->run(load->plan, item, worker);
    item->outcome.elapsed_ns += uv_hrtime() - start;
    if (!br__item_steps_ahead(item))
        br__item_render(item);
    return item;
}

static void commit(void *item, void *user) {
    if (item)
        br__item_count(item, ((struct load *)user)->tally);
}

/* Settles an item that no worker gave a result for. */
static void give_up(struct br_step_host *host, const struct br_threaded_work *work,
                    struct br_item *item, const struct br_work_end *end) {
    if (end->stopped && !item->outcome.attempts) {
        host->drop(host, item);
        return;
    }
    if (!end->stopped || !work->after_verdict)
        br__item_fail(item, end->error ? br_error_ref(end->error) : br_error_no_memory());
    item->outcome.attempts = BR_MAX(item->outcome.attempts, 1);
    item->outcome.elapsed_ns += end->elapsed_ns;
    host->pass(host, item);
}

static void done(const struct br_work_end *end, void *user) {
    struct load *load = user;
    struct br_item *copy;
    if (end->result)
        load->host->pass(load->host, end->result);
    else if ((copy = br__item_copy(end->item)))
        give_up(load->host, load->work, copy, end);
    else
        load->host->lose(load->host, end->item);
}

static void release_load(void *user) {
    struct load *load = user;
    for (size_t i = 0; i < load->count; i++)
        br__item_free(load->items[i]);
    br__plan_release(load->plan);
    free(load);
}

static bool submit(struct threaded_step *self, struct load *load, bool begun) {
    struct br_step_host *host = self->host;
    struct br_promise *promise = br_workers_submit(
        self->workers, &(struct br_work){
                           .items = (void *const *)load->items,
                           .count = load->count,
                           .run = run,
                           .commit = commit,
                           .done = done,
                           .discard = br__item_free,
                           .release = release_load,
                           .signal = self->work->after_verdict ? host->interrupted
                                                               : br_pool_cancelling(host->pool),
                           .tally = begun ? NULL : load->tally,
                           .user = load,
                       });
    bool accepted = br_promise_state(promise) != BR_REJECTED;
    br_promise_ignore(promise);
    return accepted;
}

static void take(struct br_step *step, struct br_item **items, size_t count) {
    struct threaded_step *self = BR_CONTAINER(step, struct threaded_step, step);
    struct load *load = malloc(sizeof *load + count * sizeof *items);
    if (load) {
        *load = (struct load){.work = self->work,
                              .plan = br__plan_ref(self->host->plan),
                              .host = self->host,
                              .tally = br_pool_tally(self->host->pool),
                              .count = count};
        memcpy(load->items, items, count * sizeof *items);
        if (submit(self, load, items[0]->outcome.attempts))
            return;
        load->count = 0;
        release_load(load);
    }
    for (size_t i = 0; i < count; i++)
        give_up(self->host, self->work, items[i], &(struct br_work_end){0});
}

static unsigned peak(struct br_step *step) {
    return br_workers_peak(BR_CONTAINER(step, struct threaded_step, step)->workers);
}

static void free_step(struct br_step *step) {
    struct threaded_step *self = BR_CONTAINER(step, struct threaded_step, step);
    br_workers_free(self->workers);
    free(self);
}

struct br_error *br__threaded_step_open(struct br_step_host *host, unsigned limit,
                                        const struct br_threaded_work *work, struct br_step **out) {
    struct threaded_step *self = malloc(sizeof *self);
    if (!self)
        return br_error_no_memory();
    *self = (struct threaded_step){
        .step = {.take = take, .peak = peak, .free = free_step}, .host = host, .work = work};
    const struct br_workers_options options = {
        .threads = limit,
        .name = work->name,
        .queue_limit = SIZE_MAX, /* the pool's window bounds it */
        .timeout_ms = work->after_verdict ? 0 : host->plan->options.timeout_ms,
        .free_local = br__scratch_free,
    };
    struct br_error *err = br_workers_new(host->runtime, &options, &self->workers);
    if (err)
        free(self);
    else
        *out = &self->step;
    return err;
}
