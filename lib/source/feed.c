#include "source/feed.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "item/url.h"
#include "source/recall.h"

struct br_feed {
    struct br_iterator iterator;
    atomic_uint refs; /* its owner's, and one for a fill under way */
    struct br_workers *threads;
    struct br_intake intake;
    atomic_bool broke_off;
    bool repeatable, takes_standard_input;
    size_t current, count;
    struct br_source *sources[];
};

static void release_feed(void *user) {
    struct br_feed *feed = user;
    if (atomic_fetch_sub(&feed->refs, 1) != 1)
        return;
    for (size_t i = feed->current; i < feed->count; i++)
        feed->sources[i]->free(feed->sources[i]);
    br__locator_release(&feed->intake.locator);
    br__filenames_release(&feed->intake.names);
    free(feed->intake.met);
    free(feed->intake.working_folder);
    br__buf_release(&feed->intake.recalls);
    br__plan_release(feed->intake.plan);
    free(feed);
}

static struct br_error *add_break(struct br_feed *feed, const char *name, struct br_error *cause) {
    /* A source that was told to stop has not broken off. */
    struct br_error *reason = br_worker_check(feed->intake.worker);
    if (reason) {
        br_error_free(cause);
        return reason;
    }
    struct br_item *item =
        br__intake_full(&feed->intake) ? NULL : br__item_new(BR_ITEM_FILE, name, strlen(name));
    if (!item)
        return cause;
    feed->broke_off = true;
    br__item_fail(item, cause);
    item->outcome.index = feed->intake.next_index++;
    br__intake_put(&feed->intake, item);
    return NULL;
}

static struct br_error *fill_batch(struct br_worker *worker, void *user, void **value) {
    struct br_feed *feed = user;
    struct br_intake *intake = &feed->intake;
    intake->worker = worker;
    if (!(*value = intake->batch = br_batch_new(intake->most, br__item_free)))
        return br_error_no_memory();
    while (feed->current < feed->count && !br__intake_full(intake)) {
        struct br_source *source = feed->sources[feed->current];
        struct br_error *err = source->fill(source, intake);
        if (!err && !source->ended)
            break;
        if (err && (err = add_break(feed, source->name, err)))
            return err;
        source->free(source);
        feed->current++;
    }
    intake->batch->last = feed->current == feed->count;
    br__recall_items(intake->plan, (void *)intake->recalls.data,
                     intake->recalls.length / sizeof(struct br_recall), worker);
    intake->recalls.length = 0;
    return NULL;
}

static struct br_promise *next(struct br_iterator *iterator, size_t most,
                               struct br_signal *signal) {
    struct br_feed *feed = BR_CONTAINER(iterator, struct br_feed, iterator);
    feed->intake.most = most;
    atomic_fetch_add(&feed->refs, 1);
    return br_workers_call(feed->threads, &(struct br_call){.run = fill_batch,
                                                            .destroy = br_batch_free,
                                                            .release = release_feed,
                                                            .signal = signal,
                                                            .user = feed});
}

static struct br_error *add_source(struct br_feed *feed, struct br_source *source) {
    if (!source)
        return br_error_no_memory();
    feed->sources[feed->count++] = source;
    return NULL;
}

static struct br_error *take_standard_input(struct br_feed *feed) {
    if (feed->takes_standard_input)
        return br_error_new(BR_USAGE, "standard input is named twice, but can be read only once");
    feed->takes_standard_input = true;
    feed->repeatable = false;
    return NULL;
}

/* Fills in *status, or says why `path` cannot be a source. */
static struct br_error *inspect(struct br_feed *feed, const char *path, struct stat *status) {
    *status = (struct stat){0};
    if (strcmp(path, "-") == 0)
        return take_standard_input(feed);
    bool is_link = lstat(path, status) == 0 && S_ISLNK(status->st_mode);
    if ((!status->st_mode || is_link) && stat(path, status) < 0)
        /* A shell glob catches dangling links, and one of those must not stop the rest. */
        return is_link ? NULL : br_error_wrap(br__error_reading(-errno), "cannot read '%s'", path);
    if (br__plan_role_of(feed->intake.plan, path, is_link || S_ISDIR(status->st_mode)) ==
        BR_OWN_OUTPUT)
        return br_error_new(BR_USAGE, "'%s' is both an input and an output", path);
    return NULL;
}

static struct br_error *add_named(struct br_feed *feed, const char *path) {
    const struct br_plan *plan = feed->intake.plan;
    if (plan->options.merge && access(path, F_OK) < 0)
        return NULL; /* a missing shard, which the job tells of */
    if (br__url_has_scheme(path))
        return add_source(feed, br__file_source_new(path));

    if (strcmp(path, "-") == 0 && br__plan_has_command(plan) && !plan->options.records)
        return br_error_new(BR_USAGE, "a command cannot take content from standard input; for a "
                                      "list of items there, use --from -");
    if (strcmp(path, "-") == 0 && !plan->format)
        return br_error_new(BR_USAGE, "content on standard input needs --format; for a list of "
                                      "items there, use --from -");
    struct stat status;
    struct br_error *err = inspect(feed, path, &status);
    if (!err && plan->options.merge && br__plan_role_of(plan, path, true))
        err = br_error_new(BR_USAGE, "'%s' is both an input and an output", path);
    feed->intake.has_one_folder = plan->options.sources.count == 1 && !plan->options.lists.count;
    return err ? err
               : add_source(feed, plan->options.merge       ? br__report_source_new(path)
                                  : S_ISDIR(status.st_mode) ? br__folder_source_new(path)
                                                            : br__file_source_new(path));
}

static struct br_error *add_list(struct br_feed *feed, const char *path) {
    struct stat status;
    struct br_error *err = inspect(feed, path, &status);
    if (err)
        return err;
    if (strcmp(path, "-") != 0 && (S_ISDIR(status.st_mode) || access(path, R_OK) < 0))
        return br_error_wrap(br__error_reading(S_ISDIR(status.st_mode) ? -EISDIR : -errno),
                             "cannot read the list '%s'", path);
    feed->repeatable = feed->repeatable && S_ISREG(status.st_mode);
    return add_source(feed, br__list_source_new(path));
}

static struct br_error *add_sources(struct br_feed *feed, const struct br_job_options *options) {
    struct br_error *err = NULL;
    if (options->checksums && strcmp(options->checksums, "-") == 0)
        feed->takes_standard_input = true;
    for (size_t i = 0; !err && i < options->sources.count; i++)
        err = add_named(feed, options->sources.items[i]);
    for (size_t i = 0; !err && i < options->lists.count; i++)
        err = add_list(feed, options->lists.items[i]);
    if (!err && !feed->count && !options->merge)
        err = options->checksums
                  ? add_source(feed, br__manifest_source_new(options->checksums))
                  : br_error_new(BR_USAGE, "name a folder, a file, a URL or a list to work on");
    if (!err && options->resume && !feed->intake.only_counts)
        err = add_source(feed, br__departed_source_new(feed->intake.plan->journal_path));
    return err;
}

struct br_error *br__feed_new(struct br_runtime *runtime, struct br_plan *plan, bool only_counts,
                              struct br_feed **out) {
    size_t most = plan->options.sources.count + plan->options.lists.count + 2;
    struct br_feed *feed = *out = calloc(1, sizeof *feed + most * sizeof *feed->sources);
    if (!feed)
        return br_error_no_memory();
    feed->iterator.next = next;
    feed->refs = 1;
    feed->repeatable = !plan->options.merge;
    feed->intake.only_counts = only_counts;
    feed->intake.plan = br__plan_ref(plan);
    /* One fills, and the others help it to look at what the journal knows. */
    const struct br_workers_options threads = {
        .threads = plan->options.resume ? uv_available_parallelism() : 1,
        .free_local = br__scratch_free};
    struct br_error *err = add_sources(feed, &plan->options);
    if (!err && plan->manifest.count &&
        !(feed->intake.met = calloc(plan->manifest.count, sizeof(bool))))
        err = br_error_no_memory();
    if (!err)
        err = br_workers_new(runtime, &threads, &feed->threads);
    if (err) {
        br__feed_free(feed);
        *out = NULL;
    }
    return err;
}

struct br_iterator *br__feed_iterator(struct br_feed *feed) {
    return &feed->iterator;
}

uint64_t br__feed_skipped(const struct br_feed *feed) {
    return feed->intake.skipped;
}

bool br__feed_broke_off(const struct br_feed *feed) {
    return feed->broke_off;
}

bool br__feed_is_repeatable(const struct br_feed *feed) {
    return feed->repeatable;
}

void br__feed_free(struct br_feed *feed) {
    if (!feed)
        return;
    br_workers_free(feed->threads);
    release_feed(feed);
}
