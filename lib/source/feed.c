/*
 * The sources run in one long call on a worker. That thread hands each full batch to the `next`
 * that is waiting, and sleeps when it is ahead.
 */
#include "source/feed.h"

#include <stdlib.h>

#include "base/cpus.h"
#include "source/choice.h"
#include "source/post/sending.h"

struct br_feed {
    struct br_iterator iterator;
    atomic_uint refs; /* its owner's, and the thread's */
    struct br_choice choice;
    struct br_intake intake;

    /* The loop's. */
    struct br_workers *threads;
    struct br_promise *reading; /* of the last batch; NULL before the first `next` */
    struct br_promise *asked;   /* what the `next` that is waiting gave out */
    struct br_promise *wanted;  /* what the thread sleeps on */
    struct br_promise *quiet;   /* the same, while it waits for all of its items to leave */
    uint64_t under_way;
    struct br_waiter waiter;
    struct br_listener listener;
};

static void release_feed(void *user) {
    struct br_feed *feed = user;
    if (atomic_fetch_sub(&feed->refs, 1) != 1)
        return;
    br__buf_release(&feed->choice.sources);
    br__intake_release(&feed->intake);
    free(feed);
}

static struct br_promise *await_quiet(void *user) {
    struct br_feed *feed = user;
    const struct br_error *reason = br_signal_reason(feed->intake.signal);
    if (reason)
        return br_promise_rejected(feed->intake.runtime, br_error_ref(reason));
    br_promise_release(feed->quiet);
    feed->quiet = br_promise_new(feed->intake.runtime);
    if (!feed->under_way)
        br_promise_resolve(feed->quiet, NULL, NULL);
    return br_promise_ref(feed->quiet);
}

static struct br_error *wait_for_quiet(struct br_sender *sender) {
    struct br_feed *feed = BR_CONTAINER(sender, struct br_feed, intake.sender);
    struct br_error *err = br__intake_flush(&feed->intake);
    return err ? err : br__bridge_call(feed->intake.bridge, await_quiet, feed);
}

void br__feed_note_leaving(struct br_feed *feed) {
    if (feed->under_way && !--feed->under_way && feed->quiet)
        br_promise_resolve(feed->quiet, NULL, NULL);
}

static struct br_error *read_sources(struct br_worker *worker, void *user, void **value) {
    struct br_feed *feed = user;
    struct br_intake *intake = &feed->intake;
    const struct br_chosen_source *sources = (void *)feed->choice.sources.data;
    struct br_error *err = NULL;
    intake->worker = intake->sender.worker = worker;
    intake->sender.journal = intake->sender.search.journal = &intake->run->journal;
    intake->sender.wait = wait_for_quiet;
    intake->places.journal_path = intake->run->journal.path;
    for (size_t i = 0; !err && i < feed->choice.sources.length / sizeof *sources; i++) {
        intake->root_name = sources[i].named.name;
        intake->root = 0;
        err = br__intake_add_break(intake, intake->root_name,
                                   sources[i].read(intake, &sources[i].named));
    }
    struct br_batch *last = NULL;
    err = br__intake_end(intake, br__sending_end(intake, err), &last);
    *value = last;
    return err;
}

static struct br_promise *take_promise(struct br_promise **place) {
    struct br_promise *promise = *place;
    *place = NULL;
    return promise;
}

static struct br_promise *hand_over(void *intake) {
    struct br_feed *feed = BR_CONTAINER(intake, struct br_feed, intake);
    const struct br_error *reason = br_signal_reason(feed->intake.signal);
    if (reason || !feed->asked)
        return br_promise_rejected(feed->intake.runtime,
                                   reason ? br_error_ref(reason) : br_error_no_memory());
    struct br_promise *asked = take_promise(&feed->asked);
    feed->under_way += feed->intake.sent->count;
    br_promise_resolve(asked, feed->intake.sent, br_batch_free);
    br_promise_release(asked);
    feed->intake.sent = NULL;
    br_promise_release(feed->wanted);
    return br_promise_ref(feed->wanted = br_promise_new(feed->intake.runtime));
}

static void on_abort(const struct br_error *reason, void *user) {
    struct br_feed *feed = user;
    if (feed->wanted)
        br_promise_reject(feed->wanted, br_error_ref(reason));
    if (feed->quiet)
        br_promise_reject(feed->quiet, br_error_ref(reason));
}

static void on_read(struct br_promise *settled, void *user) {
    struct br_promise *asked = take_promise(&((struct br_feed *)user)->asked);
    if (asked)
        br_promise_adopt(asked, br_promise_ref(settled));
    br_promise_release(asked);
}

static void start_reading(struct br_feed *feed, struct br_signal *signal) {
    feed->intake.signal = br_signal_ref(signal);
    br_signal_listen(signal, &feed->listener, on_abort, feed);
    atomic_fetch_add(&feed->refs, 1);
    const struct br_call call = {.run = read_sources,
                                 .destroy = br_batch_free,
                                 .release = release_feed,
                                 .signal = signal,
                                 .user = feed};
    feed->reading = br_workers_call(feed->threads, &call);
    br_promise_await(br_promise_ref(feed->reading), &feed->waiter, on_read, feed);
}

static struct br_promise *next(struct br_iterator *iterator, size_t most,
                               struct br_signal *signal) {
    struct br_feed *feed = BR_CONTAINER(iterator, struct br_feed, iterator);
    if (feed->reading && br_promise_state(feed->reading) != BR_PENDING)
        return br_promise_ref(feed->reading);
    struct br_promise *asked = br_promise_new(feed->intake.runtime);
    if (br_promise_state(asked) != BR_PENDING)
        return asked;
    feed->asked = br_promise_ref(asked);
    if (feed->wanted) {
        br_promise_resolve(feed->wanted, NULL, NULL);
    } else if (!feed->reading) {
        feed->intake.most = most;
        start_reading(feed, signal);
    }
    return asked;
}

static struct br_error *open_feed(const struct br_intake *intake, struct br_feed **out) {
    struct br_feed *feed = *out = malloc(sizeof *feed);
    if (!feed)
        return br_error_no_memory();
    *feed = (struct br_feed){.iterator.next = next, .refs = 1, .intake = *intake};
    feed->intake.hand_over = hand_over;
    br__run_state_ref(intake->run);
    struct br_error *err = br__choice_make(&feed->choice, intake->settings);
    if (err)
        return err;
    if (!intake->only_counts)
        br__choice_add(&feed->choice, br__moved_files_source,
                       (struct br_named){.name = "the journal"});
    size_t listed = intake->settings->naming.manifest->count;
    if (feed->choice.sources.failed ||
        (listed && !(feed->intake.met = calloc(listed, sizeof(bool)))))
        return br_error_no_memory();
    err = br__bridge_new(intake->runtime, &feed->intake.bridge);
    /* One reads. The others start only if the journal has outcomes for them to carry over. */
    const struct br_workers_options threads = {.threads = br__cpu_count(),
                                               .free_local = br__scratch_free};
    return err ? err : br_workers_new(intake->runtime, &threads, &feed->threads);
}

struct br_error *br__feed_new(struct br_runtime *runtime, const struct br_source_settings *settings,
                              struct br_run_state *run, struct br_http *http,
                              struct br_feed **out) {
    const struct br_intake intake = {
        .settings = settings, .run = run, .runtime = runtime, .http = http};
    return open_feed(&intake, out);
}

struct br_error *br__feed_new_for_counting(struct br_runtime *runtime,
                                           const struct br_source_settings *settings,
                                           struct br_run_state *run, struct br_feed **out) {
    const struct br_intake intake = {
        .settings = settings, .run = run, .runtime = runtime, .only_counts = true};
    return open_feed(&intake, out);
}

struct br_iterator *br__feed_iterator(struct br_feed *feed) {
    return &feed->iterator;
}

struct br_promise *br__feed_over(struct br_feed *feed) {
    return feed->reading ? br_promise_ref(feed->reading)
                         : br_promise_resolved(feed->intake.runtime, NULL, NULL);
}

uint64_t br__feed_skipped(const struct br_feed *feed) {
    return feed->intake.skipped;
}

bool br__feed_broke_off(const struct br_feed *feed) {
    return feed->intake.broke_off;
}

bool br__feed_is_repeatable(const struct br_feed *feed) {
    return !feed->choice.is_unrepeatable;
}

void br__feed_free(struct br_feed *feed) {
    if (!feed)
        return;
    br__bridge_close(feed->intake.bridge);
    br_listener_stop(&feed->listener);
    br_signal_release(feed->intake.signal);
    br_promise_release(feed->wanted);
    br_promise_release(feed->quiet);
    br_promise_release(feed->reading);
    br_workers_free(feed->threads);
    release_feed(feed);
}
