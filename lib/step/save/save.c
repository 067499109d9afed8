/*
 * Saves the bodies that have passed their checks. Those that arrive while the disk is busy wait,
 * and then share its syncs, so a lone download waits for nothing and a flood costs few syncs.
 */
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "step/group.h"
#include "step/save/publish.h"

enum { MOST_GROUPS = 4, FULL_GROUP = 256, FULL_GROUP_OF_OWN_SYNCS = 8, GATHERING_MS = 4 };

/* An abandoned thread may use `publisher` after the job has freed the step. */
struct save_step {
    struct br_step step;
    struct br_shared shared;
    const struct br_save_settings *settings;
    struct br_publisher publisher;
    struct br_run_state *run;
    struct br_step_host *host;
    struct br_workers *workers;
    struct br_item_queue waiting;
    struct br_timer *gathering; /* runs from the start of a group until a small one may follow */
    size_t full_group;
    unsigned groups, most_groups;
    bool is_gathering, has_saved, is_done;
};

/* Owns its items for as long as any thread may look at them. */
struct load {
    struct save_step *self;
    uint64_t started_ns;
    size_t count;
    struct br_publication all[];
};

static void release_step(void *user) {
    struct save_step *self = user;
    if (!br__shared_unref(&self->shared, 1))
        return;
    if (self->publisher.file_system >= 0)
        close(self->publisher.file_system);
    br__run_state_release(self->run);
    free(self);
}

static void *publish(void *item, struct br_worker *worker, void *user) {
    struct load *load = user;
    br__publish(&load->self->publisher, load->all, load->count, worker);
    return item;
}

static void release_load(void *user) {
    struct load *load = user;
    for (size_t i = 0; i < load->count; i++) {
        br__item_free((struct br_item *)load->all[i].item);
        br_error_free(load->all[i].error);
        br__buf_release(&load->all[i].path);
    }
    release_step(load->self);
    free(load);
}

/* Takes `error`. An earlier failure stays the only one. */
static void pass_failed(struct save_step *self, struct br_item *item, struct br_error *error) {
    if (item->outcome.error)
        br_error_free(error);
    else
        br__item_fail(item, error);
    self->host->pass(self->host, item);
}

static void pass_published(struct load *load, struct br_publication *one) {
    struct br_item *item = (struct br_item *)one->item;
    one->item = NULL;
    item->outcome.elapsed_ns += uv_hrtime() - load->started_ns;
    if (one->error || item->outcome.error) {
        pass_failed(load->self, item, br_error_ref(one->error));
        return;
    }
    load->self->has_saved = true;
    item->stamp = (struct br_stamp){0}; /* It is the body's, and no part of what the item is. */
    br__item_set_text(item, &item->outcome.saved, br__buf_take(&one->path));
    load->self->host->pass(load->self->host, item);
}

/* The thread may still read the item, so a copy goes on. */
static void pass_given_up(struct save_step *self, const struct br_item *item,
                          const struct br_error *error) {
    struct br_item *copy = br__item_copy(item);
    if (copy) {
        pass_failed(self, copy, error ? br_error_ref(error) : br_error_no_memory());
        return;
    }
    self->host->fail(self->host, br_error_no_memory());
    br_pool_leave(self->host->pool, item->weight);
}

static void start_groups(struct save_step *self);

static void on_published(const struct br_work_end *end, void *user) {
    struct load *load = user;
    for (size_t i = 0; i < load->count; i++) {
        if (end->result)
            pass_published(load, &load->all[i]);
        else
            pass_given_up(load->self, load->all[i].item, end->error);
    }
    load->self->groups--;
    start_groups(load->self);
}

/* Takes the items only if it returns true. */
static bool submit(struct save_step *self, const struct br_group *group) {
    struct load *load = malloc(sizeof *load + group->count * sizeof *load->all);
    if (!load)
        return false;
    *load = (struct load){.self = self, .started_ns = uv_hrtime(), .count = group->count};
    for (size_t i = 0; i < group->count; i++)
        load->all[i] = (struct br_publication){.item = group->items[i]};
    br__shared_ref(&self->shared, 1);
    const struct br_work work = {.items = (void *[]){load},
                                 .count = 1,
                                 .run = publish,
                                 .done = on_published,
                                 .release = release_load,
                                 .signal = br_pool_cancelling(self->host->pool),
                                 .user = load};
    struct br_promise *promise = br_workers_submit(self->workers, &work);
    bool is_accepted = br_promise_state(promise) != BR_REJECTED;
    br_promise_ignore(promise);
    if (!is_accepted) {
        load->count = 0;
        release_load(load);
    }
    return is_accepted;
}

static void start_group(struct save_step *self, struct br_group *group) {
    if (self->settings->naming->are_copies && self->has_saved)
        pass_failed(self, group->items[0],
                    br_error_new(BR_CANCELLED, "another item finished first"));
    else if (submit(self, group))
        self->groups++;
    else
        for (size_t i = 0; i < group->count; i++)
            pass_failed(self, group->items[i], br_error_no_memory());
    free(group);
}

static bool may_start_group(const struct save_step *self) {
    size_t waiting = br__item_queue_length(&self->waiting);
    if (!waiting || self->groups == self->most_groups)
        return false;
    return waiting >= self->full_group || (!self->groups && !self->is_gathering);
}

static void start_groups(struct save_step *self) {
    while (may_start_group(self)) {
        struct br_group *group = br__item_queue_take(&self->waiting, self->full_group);
        if (group) {
            self->is_gathering = true;
            br_timer_start(self->gathering, GATHERING_MS, 0);
            start_group(self, group);
        } else {
            self->host->fail(self->host, br_error_no_memory());
            br__item_queue_drop(&self->waiting, self->host);
        }
    }
}

static void on_gathered(void *user) {
    struct save_step *self = user;
    self->is_gathering = false;
    start_groups(self);
}

static void take(struct br_step *step, struct br_item **items, size_t count) {
    struct save_step *self = BR_CONTAINER(step, struct save_step, step);
    if (!br__item_queue_add(&self->waiting, items, count))
        for (size_t i = 0; i < count; i++)
            pass_failed(self, items[i], br_error_no_memory());
    start_groups(self);
}

static struct br_error *clear_up(struct br_worker *worker, void *user, void **value) {
    (void)worker, (void)value;
    const struct save_step *self = user;
    br__mirror_finish(self->publisher.mirror, self->is_done);
    return NULL;
}

static struct br_promise *drain(struct br_step *step) {
    struct save_step *self = BR_CONTAINER(step, struct save_step, step);
    struct br_step_host *host = self->host;
    const struct br_tally *tally = br_pool_tally(host->pool);
    if (self->settings->naming->are_copies)
        self->is_done = self->has_saved;
    else
        self->is_done = !tally->failures && !br_signal_reason(br_pool_stopping(host->pool));
    br__shared_ref(&self->shared, 1);
    return br_workers_call(self->workers, &(struct br_call){.run = clear_up,
                                                            .release = release_step,
                                                            .signal = host->hurry,
                                                            .user = self});
}

static void free_step(struct br_step *step) {
    struct save_step *self = BR_CONTAINER(step, struct save_step, step);
    br_timer_free(self->gathering);
    br_workers_free(self->workers);
    br__item_queue_drop(&self->waiting, self->host);
    release_step(self);
}

static bool is_about_content(const struct br_error *error) {
    return !error->retryable && error->code != BR_CANCELLED && error->code != BR_UNSUPPORTED &&
           error->code != BR_UNLISTED && error->code != BR_TOO_LARGE;
}

static bool wants(const void *settings, const struct br_item *item) {
    (void)settings;
    if (!item->body || !item->download)
        return false;
    const struct br_error *error = item->outcome.error;
    if (!error)
        return true;
    /* A stored file that fails its checks may have decayed, unless its checksum rules that out. */
    return item->outcome.unchanged && !item->download->matches_checksum && is_about_content(error);
}

static struct br_error *prepare_folder(const char *folder) {
    int status = br__fs_make_folders(folder), fd = -1;
    struct br_error *err =
        status ? br__error_system(BR_WRITE, status) : br__fs_create_unlinked(folder, &fd);
    if (fd >= 0)
        close(fd);
    return br_error_wrap(err, "cannot save to '%s'", folder);
}

static void size_groups(struct save_step *self, unsigned limit) {
    if (self->settings->naming->are_copies) {
        /* One at a time, so that the first has won before the second is looked at. */
        self->full_group = self->most_groups = 1;
    } else if (self->publisher.file_system >= 0) {
        self->full_group = FULL_GROUP;
        self->most_groups = BR_MIN(limit, MOST_GROUPS);
    } else {
        self->full_group = FULL_GROUP_OF_OWN_SYNCS;
        self->most_groups = limit;
    }
}

static struct br_error *open_step(struct br_step_host *host, const void *settings, unsigned limit,
                                  struct br_step **out) {
    const struct br_save_settings *save = settings;
    struct br_mirror *mirror = host->run->mirror;
    struct br_error *err = save->dry_run ? NULL : prepare_folder(mirror->folder);
    struct save_step *self = err ? NULL : malloc(sizeof *self);
    if (!self)
        return err ? err : br_error_no_memory();
    *self = (struct save_step){
        .step = {.take = take, .drain = drain, .free = free_step},
        .shared.refs = 1,
        .settings = save,
        .publisher = {mirror, save->naming, br__publisher_open_file_system(mirror->folder)},
        .run = br__run_state_ref(host->run),
        .host = host,
    };
    size_groups(self, limit);
    *out = &self->step;
    if (!(self->gathering = br_timer_new(host->runtime, on_gathered, self)))
        return br_error_no_memory();
    const struct br_workers_options options = {.threads = self->most_groups, .name = "save"};
    return br_workers_new(host->runtime, &options, &self->workers);
}

const struct br_step_kind br__save_step = {.wants = wants,
                                           .open = open_step,
                                           .least_limit = 8,
                                           .has_thread_per_slot = true,
                                           .descriptors = 1};
