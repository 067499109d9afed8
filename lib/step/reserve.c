/*
 * Keeps fsync off the path of each send. Items are reserved in the journal about a second ahead,
 * and one sync covers them all. After a reboot, every reserved item without an outcome is in doubt.
 */
#include <stdlib.h>

#include "step/group.h"

struct reserve_step {
    struct br_step step;
    struct br_step_host *host;
    struct br_workers *thread;
    struct br_waiter waiter;
    struct br_listener stopping;
    struct br_item_queue waiting;
    struct br_group *syncing;

    struct br_item_watcher watcher;
    size_t least_ahead, unbegun;
    size_t begun_now, begun_before; /* in this second and the last */
    uint64_t second;
};

static struct br_error *sync_journal(struct br_worker *worker, void *user, void **value) {
    (void)worker, (void)value;
    return br__journal_sync(&((struct br_run_state *)user)->journal);
}

static br_settled_fn on_synced;

static void reserve_more(struct reserve_step *self) {
    size_t ahead = BR_MAX(self->least_ahead, BR_MAX(self->begun_now, self->begun_before));
    if (self->syncing || !br__item_queue_length(&self->waiting) || self->unbegun > ahead / 2)
        return;
    struct br_step_host *host = self->host;
    self->syncing = br__item_queue_take(&self->waiting, ahead - self->unbegun);
    if (!self->syncing) {
        host->fail(host, br_error_no_memory());
        return;
    }
    for (size_t i = 0; i < self->syncing->count; i++)
        br__journal_add_mark(&host->run->journal, self->syncing->items[i], BR_LINE_RESERVED);
    const struct br_call call = {.run = sync_journal,
                                 .release = br__run_state_release,
                                 .signal = br_pool_stopping(host->pool),
                                 .user = br__run_state_ref(host->run)};
    br_promise_await(br_workers_call(self->thread, &call), &self->waiter, on_synced, self);
}

static void on_synced(struct br_promise *settled, void *user) {
    struct reserve_step *self = user;
    struct br_group *group = self->syncing;
    const struct br_error *error = br_promise_error(settled);
    if (error && error->code != BR_CANCELLED)
        self->host->fail(self->host, br_error_ref(error));
    if (error) {
        self->syncing = NULL;
        br__group_drop(group, self->host);
        return;
    }
    self->unbegun += group->count;
    for (size_t i = 0; i < group->count; i++)
        group->items[i]->watcher = &self->watcher;
    br__group_pass(group, self->host);
    self->syncing = NULL;
    reserve_more(self);
}

static void on_item_begun(struct br_item_watcher *watcher) {
    struct reserve_step *self = BR_CONTAINER(watcher, struct reserve_step, watcher);
    uint64_t second = uv_now(br_runtime_loop(self->host->runtime)) / 1000;
    if (second != self->second) {
        self->begun_before = second == self->second + 1 ? self->begun_now : 0;
        self->begun_now = 0;
        self->second = second;
    }
    self->begun_now++;
    self->unbegun--;
    reserve_more(self);
}

static void on_stopping(const struct br_error *reason, void *user) {
    (void)reason;
    struct reserve_step *self = user;
    br__item_queue_drop(&self->waiting, self->host);
}

static void take(struct br_step *step, struct br_item **items, size_t count) {
    struct reserve_step *self = BR_CONTAINER(step, struct reserve_step, step);
    struct br_step_host *host = self->host;
    if (!br_signal_reason(br_pool_stopping(host->pool))) {
        if (br__item_queue_add(&self->waiting, items, count)) {
            reserve_more(self);
            return;
        }
        host->fail(host, br_error_no_memory());
    }
    for (size_t i = 0; i < count; i++)
        host->drop(host, items[i]);
}

static void free_step(struct br_step *step) {
    struct reserve_step *self = BR_CONTAINER(step, struct reserve_step, step);
    br_listener_stop(&self->stopping);
    br_workers_free(self->thread);
    br__item_queue_drop(&self->waiting, self->host);
    free(self);
}

static struct br_error *open_step(struct br_step_host *host, const void *settings, unsigned limit,
                                  struct br_step **out) {
    const struct br_group_settings *groups = settings;
    /* One more than the slots, since a part batch waits for the rest of its items. */
    size_t batches = (size_t)limit + (groups->most > 1);
    struct reserve_step *self = malloc(sizeof *self);
    if (!self)
        return br_error_no_memory();
    *self = (struct reserve_step){.step = {.take = take, .free = free_step},
                                  .host = host,
                                  .watcher.on_begun = on_item_begun,
                                  .least_ahead = 2 * batches * groups->most};
    *out = &self->step;
    br_signal_listen(br_pool_stopping(host->pool), &self->stopping, on_stopping, self);
    return br_workers_new(host->runtime, &(struct br_workers_options){0}, &self->thread);
}

const struct br_step_kind br__reserve_step = {.open = open_step, .least_limit = 8};
