#include "step/threaded.h"

#include <stdlib.h>

#include "async/workers.h"
#include "step/group.h"

/* An abandoned thread may use `work` and `route` after the job has freed the step. */
struct threaded_step {
    struct br_step step;
    struct br_shared shared;
    struct br_threaded_work work;
    struct br_route route;
    struct br_step_host *host;
    struct br_tally *tally;
    struct br_workers *workers;
};

/* Owns the items as they came in, for as long as any thread may look at them. */
struct load {
    struct threaded_step *self;
    struct br_group *group;
};

static void release_step(struct threaded_step *self) {
    if (!br__shared_unref(&self->shared, 1))
        return;
    if (self->work.state)
        self->work.free_state(self->work.state);
    br__run_state_release(self->work.run);
    free(self);
}

static void *run(void *original, struct br_worker *worker, void *user) {
    const struct threaded_step *self = ((struct load *)user)->self;
    struct br_item *item = br__item_copy(original);
    if (!item)
        return NULL;
    uint64_t start = uv_hrtime();
    item->outcome.attempts = BR_MAX(item->outcome.attempts, 1);
    self->work.work_on(&self->work, item, worker);
    item->outcome.elapsed_ns += uv_hrtime() - start;
    if (br__route_next(&self->route, item) == self->route.count)
        br__item_render(item);
    return item;
}

static void commit(void *item, void *user) {
    const struct threaded_step *self = ((struct load *)user)->self;
    if (item)
        br__route_count(&self->route, item, self->tally);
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
    struct threaded_step *self = ((struct load *)user)->self;
    struct br_step_host *host = self->host;
    const struct br_item *original = end->item;
    struct br_item *copy = end->result ? NULL : br__item_copy(original);
    if (end->result) {
        host->pass(host, end->result);
    } else if (copy) {
        give_up(host, &self->work, copy, end);
    } else {
        host->fail(host, br_error_no_memory());
        br_pool_leave(host->pool, original->weight);
    }
}

static void release_load(void *user) {
    struct load *load = user;
    br__group_free(load->group);
    release_step(load->self);
    free(load);
}

static bool submit(struct threaded_step *self, struct load *load) {
    struct br_step_host *host = self->host;
    bool have_begun = load->group->items[0]->outcome.attempts;
    const struct br_work work = {
        .items = (void *const *)load->group->items,
        .count = load->group->count,
        .run = run,
        .commit = commit,
        .done = done,
        .discard = br__item_free,
        .release = release_load,
        .signal = self->work.after_verdict ? host->interrupted : br_pool_cancelling(host->pool),
        .tally = have_begun ? NULL : self->tally,
        .user = load,
    };
    struct br_promise *promise = br_workers_submit(self->workers, &work);
    bool accepted = br_promise_state(promise) != BR_REJECTED;
    br_promise_ignore(promise);
    return accepted;
}

static void take(struct br_step *step, struct br_item **items, size_t count) {
    struct threaded_step *self = BR_CONTAINER(step, struct threaded_step, step);
    struct load *load = malloc(sizeof *load);
    if (load) {
        *load = (struct load){self, br__group_new(items, count)};
        br__shared_ref(&self->shared, 1);
        if (load->group && submit(self, load))
            return;
        if (load->group)
            load->group->count = 0;
        release_load(load);
    }
    for (size_t i = 0; i < count; i++)
        give_up(self->host, &self->work, items[i], &(struct br_work_end){0});
}

static unsigned peak(struct br_step *step) {
    return br_workers_peak(BR_CONTAINER(step, struct threaded_step, step)->workers);
}

static struct br_running longest(struct br_step *step) {
    struct br_running_work found =
        br__workers_longest(BR_CONTAINER(step, struct threaded_step, step)->workers);
    return (struct br_running){found.item, found.started_ns};
}

static void let_grow(struct br_step *step, unsigned most) {
    br__workers_let_grow(BR_CONTAINER(step, struct threaded_step, step)->workers, most);
}

static void free_step(struct br_step *step) {
    struct threaded_step *self = BR_CONTAINER(step, struct threaded_step, step);
    br_workers_free(self->workers);
    release_step(self);
}

struct br_error *br__threaded_step_open(struct br_step_host *host, unsigned limit,
                                        const struct br_threaded_work *work, struct br_step **out) {
    struct threaded_step *self = malloc(sizeof *self);
    if (!self) {
        if (work->state)
            work->free_state(work->state);
        return br_error_no_memory();
    }
    *self = (struct threaded_step){.step = {.take = take,
                                            .peak = peak,
                                            .longest = longest,
                                            .let_grow = let_grow,
                                            .free = free_step},
                                   .shared.refs = 1,
                                   .work = *work,
                                   .route = *host->route,
                                   .host = host,
                                   .tally = br_pool_tally(host->pool)};
    self->work.run = br__run_state_ref(host->run);
    *out = &self->step;
    const struct br_workers_options options = {
        .threads = limit,
        .name = work->name,
        .queue_limit = SIZE_MAX, /* the pool's window bounds it */
        .timeout_ms = work->timeout_ms,
        .free_local = br__scratch_free,
    };
    return br_workers_new(host->runtime, &options, &self->workers);
}
