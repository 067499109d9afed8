#include "step/grouped.h"

#include <stdlib.h>

#include "base/cpus.h"
#include "base/list.h"
#include "format/scratch.h"

enum { GROUP_SIZE = 256 };

/* Its tasks keep it alive, so that an abandoned thread can still use the work. */
struct grouped_step {
    struct br_step step;
    struct br_shared shared;
    struct br_step_host *host; /* not for the threads */
    struct br_group_work work;
    struct br_workers *threads;
    struct br_link tasks; /* in input order */
};

/* It keeps its group if its thread is abandoned, since that may still be writing to the items. */
struct task {
    struct br_shared shared;
    struct br_link link;
    struct grouped_step *self;
    struct br_run_state *run;
    struct br_group *group;
    struct br_waiter waiter;
    enum { UNDER_WAY, DONE, GIVEN_UP } state;
};

static struct br_error *run_task(struct br_worker *worker, void *user, void **value) {
    (void)value;
    const struct task *task = user;
    const struct br_group_work *work = &task->self->work;
    return work->run(work->user, task->group, worker);
}

static void release_step(struct grouped_step *self) {
    if (!br__shared_unref(&self->shared, 1))
        return;
    if (self->work.release)
        self->work.release(self->work.user);
    free(self);
}

static void release_task(void *user) {
    struct task *task = user;
    if (!br__shared_unref(&task->shared, 1))
        return;
    br__group_free(task->group);
    release_step(task->self);
    br__run_state_release(task->run);
    free(task);
}

static void hand_back(struct task *task) {
    struct br_step_host *host = task->self->host;
    struct br_group *group = task->group;
    for (size_t i = 0; i < group->count; i++) {
        br__item_prefetch(group->items, i, group->count);
        if (task->state == GIVEN_UP)
            br_pool_leave(host->pool, group->items[i]->weight);
        else if (br__host_may_begin(host))
            host->pass(host, group->items[i]);
        else
            host->drop(host, group->items[i]);
    }
    if (task->state == DONE)
        group->count = 0;
    release_task(task);
}

static void on_done(struct br_promise *settled, void *user) {
    struct task *task = user;
    struct grouped_step *self = task->self;
    const struct br_error *error = br_promise_error(settled);
    task->state = error ? GIVEN_UP : DONE;
    if (error && error->code != BR_CANCELLED)
        self->host->fail(self->host, br_error_ref(error));
    while (!br__list_empty(&self->tasks)) {
        struct task *first = BR_CONTAINER(self->tasks.next, struct task, link);
        if (first->state == UNDER_WAY)
            break;
        br__list_remove(&first->link);
        hand_back(first);
    }
}

static bool start_task(struct grouped_step *self, struct br_item **items, size_t count) {
    struct task *task = malloc(sizeof *task);
    struct br_group *group = task ? br__group_new(items, count) : NULL;
    if (!group) {
        free(task);
        return false;
    }
    *task = (struct task){
        .shared.refs = 2, .self = self, .run = br__run_state_ref(self->host->run), .group = group};
    br__shared_ref(&self->shared, 1);
    br__list_append(&self->tasks, &task->link);
    const struct br_call call = {.run = run_task,
                                 .release = release_task,
                                 .signal = br_pool_stopping(self->host->pool),
                                 .user = task};
    br_promise_await(br_workers_call(self->threads, &call), &task->waiter, on_done, task);
    return true;
}

static void take(struct br_step *step, struct br_item **items, size_t count) {
    struct grouped_step *self = BR_CONTAINER(step, struct grouped_step, step);
    size_t taken = 0;
    while (taken < count && start_task(self, items + taken, BR_MIN(count - taken, GROUP_SIZE)))
        taken += GROUP_SIZE;
    if (taken < count)
        self->host->fail(self->host, br_error_no_memory());
    for (; taken < count; taken++)
        self->host->drop(self->host, items[taken]);
}

static struct br_promise *drain(struct br_step *step) {
    struct grouped_step *self = BR_CONTAINER(step, struct grouped_step, step);
    if (self->work.finish)
        self->work.finish(self->work.user);
    return br_promise_resolved(self->host->runtime, NULL, NULL);
}

static void free_step(struct br_step *step) {
    struct grouped_step *self = BR_CONTAINER(step, struct grouped_step, step);
    br_workers_free(self->threads);
    release_step(self);
}

struct br_error *br__grouped_step_open(struct br_step_host *host, const struct br_group_work *work,
                                       unsigned limit, struct br_step **out) {
    struct grouped_step *self = malloc(sizeof *self);
    if (!self && work->release)
        work->release(work->user);
    if (!self)
        return br_error_no_memory();
    *self = (struct grouped_step){.step = {.take = take, .drain = drain, .free = free_step},
                                  .shared.refs = 1,
                                  .host = host,
                                  .work = *work};
    br__list_init(&self->tasks);
    *out = &self->step;
    const struct br_workers_options options = {.threads = BR_MIN(limit, br__cpu_count()),
                                               .queue_limit = SIZE_MAX,
                                               .free_local = br__scratch_free};
    return br_workers_new(host->runtime, &options, &self->threads);
}
