/*
 * --key without --records: files are read in any order, and each then waits here for all those
 * before it. So which of two records is the duplicate depends on the input alone.
 */
#include <stdlib.h>

#include "format/key_set.h"
#include "step/step.h"

struct key_step {
    struct br_step step;
    struct br_step_host *host;
    struct br_key_set set;
    struct br_buf waiting; /* items by their order, from `first` on; NULL for one yet to come */
    uint64_t first;
    bool has_gap; /* the keys of some file are unknown, so no later one can be called good */
    struct br_listener stopping;
};

static void compare(struct key_step *self, struct br_item *item) {
    struct br_findings findings = {0};
    struct br_key_block *keys = item->keys;
    item->keys = NULL;
    if (!br__key_set_add(&self->set, keys, item->outcome.item, &findings)) {
        self->has_gap = true;
        br__item_fail(item, br_error_no_memory());
        self->host->fail(self->host, br_error_no_memory());
    }
    br__item_take_problems(item, &findings);
}

static void pass_if_failed(struct key_step *self, struct br_item *item) {
    if (item->outcome.error)
        self->host->pass(self->host, item);
    else
        self->host->drop(self->host, item);
}

static void judge(struct key_step *self, struct br_item *item) {
    self->has_gap |= item->outcome.error && item->outcome.error->code == BR_CANCELLED;
    if (self->has_gap) {
        pass_if_failed(self, item);
        return;
    }
    if (item->keys)
        compare(self, item);
    self->host->pass(self->host, item);
}

static void advance(struct key_step *self) {
    struct br_item **items = (void *)self->waiting.data;
    size_t count = self->waiting.length / sizeof *items, done = 0;
    for (; done < count && items[done]; done++)
        judge(self, items[done]);
    self->first += done;
    self->waiting.length -= done * sizeof *items;
    if (done)
        memmove((void *)items, (void *)(items + done), self->waiting.length);
}

/* Once the run is stopping, an item that has not come may never do so, and none waits for it. */
static void on_stopping(const struct br_error *reason, void *user) {
    (void)reason;
    struct key_step *self = user;
    struct br_item **items = (void *)self->waiting.data;
    for (size_t i = 0; i < self->waiting.length / sizeof *items; i++)
        if (items[i])
            pass_if_failed(self, items[i]);
    br__buf_clear(&self->waiting);
}

static void add_waiting(struct key_step *self, struct br_item *item) {
    size_t place = (size_t)(item->output_order - self->first), size = (place + 1) * sizeof item;
    if (br__buf_extend(&self->waiting, BR_MAX(size, self->waiting.length))) {
        ((struct br_item **)(void *)self->waiting.data)[place] = item;
        return;
    }
    self->host->fail(self->host, br_error_no_memory());
    pass_if_failed(self, item);
}

static void take(struct br_step *step, struct br_item **items, size_t count) {
    struct key_step *self = BR_CONTAINER(step, struct key_step, step);
    struct br_signal *stopping = br_pool_stopping(self->host->pool);
    /* Handing an item on may stop the run, which must wait until the queue is in order again. */
    br_listener_stop(&self->stopping);
    for (size_t i = 0; i < count; i++)
        add_waiting(self, items[i]);
    advance(self);
    if (br_signal_reason(stopping))
        on_stopping(NULL, self);
    else
        br_signal_listen(stopping, &self->stopping, on_stopping, self);
}

static void free_step(struct br_step *step) {
    struct key_step *self = BR_CONTAINER(step, struct key_step, step);
    br_listener_stop(&self->stopping);
    br__key_set_release(&self->set);
    br__buf_release(&self->waiting);
    free(self);
}

static struct br_error *open_step(struct br_step_host *host, const void *settings, unsigned limit,
                                  struct br_step **out) {
    (void)settings, (void)limit;
    struct key_step *self = malloc(sizeof *self);
    if (!self)
        return br_error_no_memory();
    *self = (struct key_step){.step = {.take = take, .free = free_step}, .host = host};
    *out = &self->step;
    return NULL;
}

/* The keys of a failed file count too, and every item must come by for the next to have its turn.
 */
static bool wants(const void *settings, const struct br_item *item) {
    (void)settings, (void)item;
    return true;
}

const struct br_step_kind br__key_step = {.wants = wants, .open = open_step, .least_limit = 1};
