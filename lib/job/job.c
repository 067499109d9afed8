/* Puts a job together: feed -> pool -> steps -> collector, and then the reports. */
#include <batchrun/job.h>

#include <inttypes.h>
#include <stdlib.h>

#include "async/next_tick.h"
#include "base/error.h"
#include "base/text.h"
#include "job/census.h"
#include "job/collector.h"
#include "job/locks.h"
#include "job/pipeline.h"
#include "job/resume.h"
#include "job/tracer.h"
#include "source/feed.h"
#include "source/merge.h"

enum { BATCH_SIZE = 512, WINDOW_BATCHES = 8 };

#define PARKED_BYTES (48 * BR_MIB)

struct br_job {
    struct br_step_host host;
    struct br_feed *feed;
    struct br_pipeline pipeline;
    struct br_collector collector;
    struct br_locks locks;
    struct br_workers *saver;
    struct br_tracer *tracer;
    struct br_timer *deadline;
    struct br_next_tick *flush; /* so that one write to the journal serves many outcomes */
    struct br_listener listener;
    struct br_promise *done, *census;
    struct br_waiter waiter;
    struct br_error *fault;      /* what kept the run itself from working */
    enum br_stop interrupted;    /* why `host.interrupted` was aborted */
    struct br_summary of_shards; /* what merged reports say of themselves */
    uint64_t begun, turns, counted_ahead;
    bool reported;
};

static struct br_job *job_of(struct br_step_host *host) {
    return BR_CONTAINER(host, struct br_job, host);
}

static void interrupt(struct br_job *job, enum br_stop why, struct br_error *reason) {
    if (!job->interrupted)
        job->interrupted = why;
    /* Whatever the cause, the items that it cuts short count as cancelled. */
    br_signal_abort(job->host.interrupted, br_error_new(BR_CANCELLED, "%s", reason->message));
    br_error_free(reason);
}

static void fail(struct br_step_host *host, struct br_error *err) {
    struct br_job *job = job_of(host);
    if (!err)
        return;
    bool is_fault = err->code != BR_CANCELLED;
    if (is_fault)
        job->fault = br__error_first(job->fault, br_error_ref(err));
    interrupt(job, is_fault ? BR_STOPPED_BY_ERROR : BR_STOPPED_BY_SIGNAL, err);
}

static void on_signal(const struct br_error *reason, void *user) {
    interrupt(user, BR_STOPPED_BY_SIGNAL, br_error_ref(reason));
}

static void on_deadline(void *user) {
    struct br_job *job = user;
    interrupt(job, BR_STOPPED_BY_DEADLINE,
              br_error_new(BR_CANCELLED, "the deadline of %s passed",
                           br__text_duration(job->host.plan->options.deadline_ms).text));
}

static void drop(struct br_step_host *host, struct br_item *item) {
    size_t weight = item->weight;
    br__item_free(item);
    br_pool_leave(host->pool, weight);
}

static void hand_on(struct br_step_host *host, struct br_step *step, br_take_fn *take,
                    struct br_item **items, size_t count) {
    br__tracer_hand_on(job_of(host)->tracer, step, take, items, count);
}

static void lose(struct br_step_host *host, const struct br_item *item) {
    fail(host, br_error_no_memory());
    br_pool_leave(host->pool, item->weight);
}

static void flush_journal(void *user) {
    struct br_job *job = user;

    fail(&job->host, br__journal_flush(&job->host.plan->journal));
}

static void pass(struct br_step_host *host, struct br_item *item) {
    struct br_job *job = job_of(host);
    br__item_count(item, br_pool_tally(host->pool));
    if (br__item_steps_ahead(item)) {
        br__pipeline_forward_soon(&job->pipeline, item);
        return;
    }
    item->outcome.attempts = BR_MAX(item->outcome.attempts, 1);
    fail(host, br__collector_add(&job->collector, item));
    if (host->plan->journal.path)
        br__next_tick_ask(job->flush);
    /* A full disk would fail every later item as well. */
    for (size_t i = 0; i < item->outcome.kept_problems; i++)
        if (item->outcome.problems[i]->code == BR_WRITE && item->outcome.problems[i]->retryable)
            fail(host, br_error_ref(item->outcome.problems[i]));
    drop(host, item);
}

static void begin(struct br_pool *pool, struct br_batch *batch, void *user) {

    struct br_job *job = user;
    struct br_item **items = (struct br_item **)batch->items;
    for (size_t i = 0; i < batch->count; i++) {
        items[i]->turn = job->turns;
        job->turns += !items[i]->carried;
        br__pipeline_route(&job->pipeline, job->host.plan, items[i]);
    }
    job->begun += batch->count;
    for (size_t start = 0, end; start < batch->count; start = end) {
        unsigned ahead = br__item_steps_ahead(items[start]);
        for (end = start + 1;
             ahead && end < batch->count && br__item_steps_ahead(items[end]) == ahead;)
            end++;
        if (ahead)
            br__pipeline_forward(&job->pipeline, items + start, end - start);
        else if (br_signal_reason(br_pool_stopping(pool)) && !items[start]->carried)
            drop(&job->host, items[start]);
        else
            pass(&job->host, items[start]);
    }
    batch->destroy = NULL;
}

static size_t weigh(const void *item) {
    return ((const struct br_item *)item)->weight;
}

const struct br_summary *br_job_summary(struct br_job *job) {
    struct br_summary *summary = &job->collector.run.summary;
    if (!job->feed)
        return summary;
    summary->skipped = br__feed_skipped(job->feed);
    summary->expected = br_pool_drained(job->host.pool) ? job->begun
                        : job->counted_ahead            ? BR_MAX(job->counted_ahead, job->begun)
                                                        : 0;
    summary->decision = br_pool_tally(job->host.pool)->decision;
    br__pipeline_summarise(&job->pipeline, summary);
    summary->elapsed_ns = uv_hrtime() - job->collector.started_ns;
    return summary;
}

static void speak_for_shards(struct br_summary *summary, const struct br_summary *shards) {
    memcpy(summary->job, shards->job, sizeof summary->job);
    summary->skipped = shards->skipped;
    summary->limit = shards->limit;
    summary->peak = shards->peak;
    summary->started = shards->started;
    summary->elapsed_ns = shards->elapsed_ns;
}

static void conclude(struct br_job *job) {
    br_job_summary(job);
    struct br_summary *summary = &job->collector.run.summary;
    /* Shards that move files see different folders. Any others must have seen the same input. */
    if (job->collector.index_sum && !job->collector.has_moves && !job->fault && !job->interrupted &&
        !br__feed_broke_off(job->feed))
        job->fault = br_error_new(
            BR_CHANGED,
            "the shards did not see the same input, so items may be missing or repeated");
    bool cut_short = !br_pool_drained(job->host.pool) || summary->codes[BR_CANCELLED] ||
                     summary->good + summary->failed < job->begun;
    bool winner = summary->decision == BR_DECIDED_GOOD || job->host.plan->options.mode == BR_RACE;
    summary->stopped = job->interrupted                              ? job->interrupted
                       : br__feed_broke_off(job->feed) || job->fault ? BR_STOPPED_BY_SOURCE
                       : !cut_short                                  ? BR_NOT_STOPPED
                       : winner                                      ? BR_STOPPED_BY_WINNER
                                                                     : BR_STOPPED_BY_FAILURES;
    summary->complete = !summary->stopped;
    if (summary->decision == BR_DECIDED_GOOD && !summary->good)
        summary->decision = BR_DECIDED_FAILED; /* the winner could not be moved */
    if (*job->of_shards.job)
        speak_for_shards(summary, &job->of_shards);
}

static void stop_working(struct br_job *job) {
    br_listener_stop(&job->listener);
    br_timer_free(job->deadline);
    br__next_tick_free(job->flush);
    br__pipeline_release(&job->pipeline);
    br__feed_free(job->feed);
    job->deadline = NULL;
    job->flush = NULL;
    job->feed = NULL;
}

static void finish(struct br_job *job, const struct br_error *err) {
    job->collector.run.summary.reported = job->reported;
    br__journal_unlock(&job->host.plan->journal);
    br__locks_release(&job->locks);
    if (err || job->fault)
        br_promise_reject(job->done, br_error_ref(err ? err : job->fault));
    else
        br_promise_resolve(job->done, NULL, NULL);
}

static struct br_error *save(struct br_worker *worker, void *user, void **value) {
    (void)worker, (void)value;
    struct br_job *job = user;
    if (job->fault && job->fault->code == BR_USAGE)
        return br__resume_close(job->host.plan, &job->collector.run.summary, false);
    struct br_error *err = br__collector_save(&job->collector, &job->reported);
    return br__error_first(err, br__tracer_save(job->tracer));
}

static void on_saved(struct br_promise *settled, void *user) {
    struct br_job *job = user;
    br__lists_tell(&job->collector.lists);
    finish(job, br_promise_error(settled));
}

static struct br_error *refuse_empty(uint64_t skipped) {
    char note[48] = "";
    if (skipped)
        snprintf(note, sizeof note, " (%" PRIu64 " skipped)", skipped);
    return br_error_new(BR_USAGE, "no items found%s; if that is fine, add --allow-empty", note);
}

static void on_census_over(struct br_promise *settled, void *user) {
    (void)settled;
    struct br_job *job = user;
    const struct br_job_options *options = &job->host.plan->options;
    const struct br_summary *summary = &job->collector.run.summary;
    if (summary->complete && !job->begun && !options->allow_empty && !options->shard.count)
        job->fault = refuse_empty(summary->skipped);
    else if (summary->complete && !options->allow_empty && options->on_notice)
        br__filter_tell_of_unused_globs(&job->host.plan->filter, options->on_notice, options->user);
    if (options->dry_run)
        finish(job, NULL);
    else
        br_promise_await(br_workers_call(job->saver, &(struct br_call){.run = save, .user = job}),
                         &job->waiter, on_saved, job);
}

static void on_drained(struct br_promise *settled, void *user) {
    (void)settled;
    struct br_job *job = user;
    conclude(job);
    stop_working(job);
    br_signal_abort(job->host.interrupted, NULL); /* ends the census */
    br_promise_await(job->census, &job->waiter, on_census_over, job);
}

/* One by one, since joining them takes memory, and without it they would be freed at work. */
static void drain_next(struct br_promise *settled, void *user) {
    (void)settled;
    struct br_job *job = user;
    struct br_promise *draining = br__pipeline_drain_next(&job->pipeline);
    if (draining)
        br_promise_await(draining, &job->waiter, drain_next, job);
    else
        br_promise_await(br__feed_over(job->feed), &job->waiter, on_drained, job);
}

static void on_items_over(struct br_promise *settled, void *user) {
    struct br_job *job = user;
    fail(&job->host, br_error_ref(br_promise_error(settled)));
    flush_journal(job);
    drain_next(NULL, job);
}

static struct br_error *claim_folders(struct br_job *job) {
    struct br_plan *plan = job->host.plan;
    const struct br_job_options *options = &plan->options;
    const char *const folders[] = {options->move_good, options->move_failed, options->save};
    struct br_error *err = NULL;
    for (size_t i = 0; !err && i < BR_COUNT(folders); i++)
        if (folders[i] && br__plan_role_of(plan, folders[i], true) != BR_OWN_OUTPUT)
            err = br__plan_own(plan, folders[i], BR_OWN_OUTPUT);
    if (err || options->dry_run || (!options->move_good && !options->move_failed && !options->post))
        return err;
    err = br__locks_take(&job->locks, &options->sources, options->shard.count);
    return err ? err : br__locks_take(&job->locks, &options->lists, options->shard.count);
}

static struct br_error *open_pool(struct br_job *job) {
    struct br_step_host *host = &job->host;
    const struct br_job_options *options = &host->plan->options;
    host->interrupted = br_signal_new(host->runtime);
    host->pool = br_pool_new(host->runtime, &(struct br_pool_options){
                                                .source = br__feed_iterator(job->feed),
                                                .window = WINDOW_BATCHES * BATCH_SIZE +
                                                          job->pipeline.count * job->pipeline.limit,
                                                .batch = BATCH_SIZE,
                                                .window_bytes = BR_WINDOW_BYTES,
                                                .parked_bytes = PARKED_BYTES,
                                                .weigh = weigh,
                                                .mode = options->mode,
                                                .max_failures = options->max_failures,
                                                .signal = host->interrupted,
                                                .begin = begin,
                                                .user = job,
                                            });
    job->deadline = br_timer_new(host->runtime, on_deadline, job);
    job->flush = br__next_tick_new(host->runtime, flush_journal, job);
    job->done = br_promise_new(host->runtime);
    bool fits = host->interrupted && host->pool && job->deadline && job->flush &&
                br_promise_state(job->done) == BR_PENDING;
    return fits ? NULL : br_error_no_memory();
}

static struct br_error *survey_shards(struct br_job *job) {
    const struct br_strings *reports = &job->host.plan->options.sources;
    struct br_error *err = br__merge_survey(reports, &job->of_shards, &job->fault);
    job->counted_ahead = job->of_shards.expected;
    /* Enough for every index of honest shards, and no room for a damaged one to claim. */
    job->collector.run.outcomes.highest_index =
        16 * BR_MIB + BR_MIN(job->counted_ahead, UINT32_MAX) * 2;
    return err;
}

/* A shard that dies must not leave an old report to be merged in its place. */
static struct br_error *open_journal(struct br_plan *plan) {
    const struct br_job_options *options = &plan->options;
    struct br_error *err = br__resume_open(plan);
    for (size_t i = 0;
         !err && options->shard.count && !options->dry_run && i < options->reports.count; i++)
        err = br__report_remove(options->reports.items[i]);
    return err;
}

static struct br_error *prepare(struct br_job *job, const struct br_job_options *options) {
    struct br_step_host *host = &job->host;
    struct br_error *err = br__plan_new(options, &host->plan);
    if (!err)
        err = br__collector_open(&job->collector, host->plan);
    if (!err)
        err = claim_folders(job);
    if (!err)
        err = br__feed_new(host->runtime, host->plan, false, &job->feed);
    if (!err)
        err = br_workers_new(host->runtime, &(struct br_workers_options){0}, &job->saver);
    if (err)
        return err;
    br__pipeline_plan(&job->pipeline, host->plan);
    if (options->merge)
        err = survey_shards(job);
    if (!err && options->trace && !options->dry_run)
        err = br__tracer_new(host->runtime, host->plan, &job->tracer);
    if (err || (err = br__collector_probe(&job->collector)) || (err = open_pool(job)) ||
        (err = br__pipeline_open(&job->pipeline, host)))
        return err;
    /* Last, because it is the first thing that changes what an earlier run left. */
    return open_journal(host->plan);
}

struct br_error *br_job_start(struct br_runtime *runtime, const struct br_job_options *options,
                              struct br_job **out) {
    struct br_job *job = calloc(1, sizeof *job);
    *out = NULL;
    if (!job)
        return br_error_no_memory();
    job->host = (struct br_step_host){.runtime = runtime,
                                      .pass = pass,
                                      .drop = drop,
                                      .hand_on = hand_on,
                                      .fail = fail,
                                      .lose = lose};
    job->collector.started_ns = uv_hrtime();
    struct br_error *err = prepare(job, options);
    if (err) {
        br_job_free(job);
        return err;
    }

    if (br_signal_reason(options->signal))
        on_signal(br_signal_reason(options->signal), job);
    br_signal_listen(options->signal, &job->listener, on_signal, job);
    if (options->deadline_ms)
        br_timer_start(job->deadline, options->deadline_ms, 0);
    job->census =
        options->count_ahead && br__feed_is_repeatable(job->feed)
            ? br__census_take(runtime, job->host.plan, job->host.interrupted, &job->counted_ahead)
            : br_promise_resolved(runtime, NULL, NULL);
    br_promise_await(br_pool_run(job->host.pool), &job->waiter, on_items_over, job);
    *out = job;
    return NULL;
}

struct br_promise *br_job_done(struct br_job *job) {
    return br_promise_ref(job->done);
}

void br_job_free(struct br_job *job) {
    if (!job)
        return;
    stop_working(job);
    br_workers_free(job->saver);
    br__tracer_free(job->tracer);
    br_pool_free(job->host.pool);
    br_signal_release(job->host.interrupted);
    br__collector_release(&job->collector);
    br__locks_release(&job->locks);
    br__plan_release(job->host.plan);
    br_promise_release(job->done);
    br_error_free(job->fault);
    free(job);
}
