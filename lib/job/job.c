/*
 * The life of a job:
 *  1. The options become a config, and the config a route of steps.
 *  2. Outputs are probed, sources locked, steps opened and, last of all, the journal.
 *  3. The feed's thread reads the sources, and looks each item up in the journal.
 *  4. The pool draws batches of items while its window has room.
 *  5. Each item goes through the steps that want it.
 *  6. The collector counts it, and keeps its outcome in the spool and the journal.
 *  7. When the items are over or the run is stopped, the steps are drained.
 *  8. A worker writes the reports and lists, and notes the end in the journal.
 */
#include <batchrun/job.h>

#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"
#include "http/client.h"
#include "job/flow.h"
#include "job/precount.h"
#include "journal/resume.h"
#include "source/merge/merge.h"
#include "step/command/header_command.h"

enum { BATCH_SIZE = 512, WINDOW_BATCHES = 8 };

#define PARKED_BYTES (48 * BR_MIB)

static void on_signal(const struct br_error *reason, void *user) {
    br__flow_interrupt(user, BR_STOPPED_BY_SIGNAL, br_error_ref(reason));
}

static void on_deadline(void *user) {
    struct br_job *job = user;
    br__flow_interrupt(job, BR_STOPPED_BY_DEADLINE,
                       br_error_new(BR_CANCELLED, "the deadline of %s passed",
                                    br__text_duration(job->config->deadline_ms).text));
}

static void flush_journal(void *user) {
    struct br_job *job = user;
    job->host.fail(&job->host, br__journal_flush(&job->host.run->journal));
}

static size_t weigh(const void *item) {
    return ((const struct br_item *)item)->weight;
}

const struct br_summary *br_job_summary(struct br_job *job) {
    struct br_summary *summary = &job->collector.record.summary;
    if (!job->feed)
        return summary;
    summary->skipped = br__feed_skipped(job->feed);
    if (br_pool_drained(job->host.pool))
        summary->expected = job->begun;
    else if (job->counted_ahead)
        summary->expected = BR_MAX(job->counted_ahead, job->begun);
    summary->decision = br_pool_tally(job->host.pool)->decision;
    br__pipeline_summarise(&job->pipeline, summary);
    summary->elapsed_ns = uv_hrtime() - job->collector.started_ns;
    return summary;
}

const char *br_job_longest_running(struct br_job *job, uint64_t *elapsed_ns) {
    struct br_running longest = br__pipeline_longest(&job->pipeline);
    *elapsed_ns = longest.item ? uv_hrtime() - longest.started_ns : 0;
    return longest.item ? longest.item->outcome.item : NULL;
}

static enum br_stop why_stopped(const struct br_job *job, const struct br_summary *summary) {
    if (job->interrupted)
        return job->interrupted;
    if (job->fault || br__feed_broke_off(job->feed))
        return BR_STOPPED_BY_SOURCE;
    bool all_ended = br_pool_drained(job->host.pool) && !summary->codes[BR_CANCELLED] &&
                     summary->good + summary->failed >= job->begun;
    if (all_ended)
        return BR_NOT_STOPPED;
    if (summary->decision == BR_DECIDED_GOOD || job->config->mode == BR_RACE)
        return BR_STOPPED_BY_WINNER;
    return BR_STOPPED_BY_FAILURES;
}

static void finish_merge(struct br_job *job, struct br_summary *summary) {
    /* Shards that move files see different folders. Any others must have seen the same input. */
    bool has_moves = job->collector.has_moves || job->of_shards.moves_sources;
    if (job->collector.index_sum && !has_moves && !why_stopped(job, summary))
        job->fault = br_error_new(
            BR_CHANGED,
            "the shards did not see the same input, so items may be missing or repeated");
    const struct br_summary *shards = &job->of_shards;
    if (!*shards->job)
        return;
    memcpy(summary->job, shards->job, sizeof summary->job);
    summary->skipped = shards->skipped;
    summary->moves_sources = shards->moves_sources;
    summary->moved_files = shards->moved_files;
    summary->limit = shards->limit;
    summary->peak = shards->peak;
    summary->started = shards->started;
    summary->elapsed_ns = shards->elapsed_ns;
}

static void finish_summary(struct br_job *job) {
    br_job_summary(job);
    struct br_summary *summary = &job->collector.record.summary;
    if (job->config->sources.are_reports)
        finish_merge(job, summary);
    summary->stopped = why_stopped(job, summary);
    summary->complete = !summary->stopped;
    if (summary->decision == BR_DECIDED_GOOD && !summary->good)
        summary->decision = BR_DECIDED_FAILED; /* the winner could not be moved */
}

static void stop_working(struct br_job *job) {
    br_listener_stop(&job->listener);
    br__source_ends_release(&job->source_ends);
    br_timer_free(job->deadline);
    br__next_tick_free(job->flush);
    br__pipeline_release(&job->pipeline);
    br__feed_free(job->feed);
    br__http_free(job->host.http);
    br__header_command_free(job->header_source);
    job->header_source = NULL;
    job->deadline = NULL;
    job->flush = NULL;
    job->feed = NULL;
    job->host.http = NULL;
}

static void finish(struct br_job *job, const struct br_error *err) {
    job->collector.record.summary.reported = job->reported;
    br__journal_unlock(&job->host.run->journal);
    br__locks_release(&job->locks);
    if (err || job->fault)
        br_promise_reject(job->done, br_error_ref(err ? err : job->fault));
    else
        br_promise_resolve(job->done, NULL, NULL);
}

static struct br_error *save(struct br_worker *worker, void *user, void **value) {
    (void)value;
    struct br_job *job = user;
    if (job->fault && job->fault->code == BR_USAGE)
        return br__resume_close(&job->host.run->journal, &job->collector.record.summary, false);
    struct br_error *err = br__collector_save(&job->collector, worker, &job->reported);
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

static void on_precount_over(struct br_promise *settled, void *user) {
    (void)settled;
    struct br_job *job = user;
    const struct br_config *config = job->config;
    const struct br_summary *summary = &job->collector.record.summary;
    bool expects_items = summary->complete && !config->allow_empty;
    if (expects_items && !job->begun && !config->sources.shard.count)
        job->fault = refuse_empty(summary->skipped);
    else if (expects_items)
        br__filter_tell_of_unused_globs(&config->sources.filter, &config->callbacks);
    if (summary->good && !config->dry_run)
        br__unused_picks_tell(&job->collector.unused_picks, &config->callbacks);
    if (config->dry_run)
        finish(job, NULL);
    else
        br_promise_await(br_workers_call(job->saver, &(struct br_call){.run = save, .user = job}),
                         &job->waiter, on_saved, job);
}

static void on_drained(struct br_promise *settled, void *user) {
    (void)settled;
    struct br_job *job = user;
    finish_summary(job);
    stop_working(job);
    br_signal_abort(job->host.interrupted, NULL); /* ends the precount */
    br_promise_await(job->precount, &job->waiter, on_precount_over, job);
}

/* Waiting for all the steps at once could fail for lack of memory, so they take turns. */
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
    job->host.fail(&job->host, br_error_ref(br_promise_error(settled)));
    flush_journal(job);
    drain_next(NULL, job);
}

static struct br_error *lock_sources(struct br_job *job) {
    const struct br_config *config = job->config;
    if (config->dry_run || (!config->journal.moves && config->action != BR_ACTION_POST))
        return NULL;
    bool shared = config->sources.shard.count;
    struct br_error *err = br__locks_take(&job->locks, &config->sources.named, shared);
    return err ? err : br__locks_take(&job->locks, &config->sources.lists, shared);
}

/* Pages and items share the client, and so its rate and its limits for each host. */
static struct br_error *open_client(struct br_job *job) {
    struct br_http_options options = job->config->web.http;
    options.limit = job->pipeline.limits.requests;
    options.spare = job->pipeline.limits.spare_descriptors;
    const char *script = job->config->web.header_command;
    struct br_error *err =
        script ? br__header_command_new(&job->host, script, &job->header_source) : NULL;
    if (err)
        return err;
    options.header_source = job->header_source;
    job->host.http = br__http_new(job->host.runtime, &options);
    return job->host.http ? NULL : br_error_no_memory();
}

static struct br_error *open_pool(struct br_job *job) {
    struct br_step_host *host = &job->host;
    size_t slots = (size_t)job->pipeline.route.count * job->pipeline.limits.highest;
    /* Under --batch, each slot needs room for a full batch, and so does the one that is filling. */
    size_t batch = job->config->groups.most;
    size_t batches = batch > 1 ? (size_t)job->pipeline.limits.highest + 1 : 0;
    host->interrupted = br_signal_new(host->runtime);
    const struct br_pool_options options = {
        .source = br__feed_iterator(job->feed),
        .window = WINDOW_BATCHES * BATCH_SIZE + slots + batches * batch,
        .batch = BATCH_SIZE,
        .window_bytes =
            BR_WINDOW_BYTES + batches * (BR_LARGEST_BATCH + batch * sizeof(struct br_item)),
        .parked_bytes = PARKED_BYTES,
        .weigh = weigh,
        .mode = job->config->mode,
        .max_failures = job->config->max_failures,
        .signal = host->interrupted,
        .begin = br__flow_begin,
        .user = job,
    };
    host->pool = br_pool_new(host->runtime, &options);
    job->deadline = br_timer_new(host->runtime, on_deadline, job);
    job->flush = br__next_tick_new(host->runtime, flush_journal, job);
    job->done = br_promise_new(host->runtime);
    bool fits = host->interrupted && host->pool && job->deadline && job->flush &&
                br_promise_state(job->done) == BR_PENDING;
    return fits ? NULL : br_error_no_memory();
}

static struct br_error *survey_shards(struct br_job *job) {
    struct br_error *err =
        br__merge_survey(&job->config->sources.named, &job->of_shards, &job->fault);
    job->counted_ahead = job->of_shards.expected;
    /* Enough for every index of honest shards, and no room for a damaged one to claim. */
    job->collector.record.outcomes.highest_index =
        16 * BR_MIB + BR_MIN(job->counted_ahead, UINT32_MAX) * 2;
    return err;
}

/* A shard that dies must not leave an old report to be merged in its place. */
static struct br_error *remove_old_reports(const struct br_config *config) {
    struct br_error *err = NULL;
    for (size_t i = 0; !err && i < config->reports.count; i++)
        err = br__report_remove(config->reports.items[i]);
    return err;
}

static struct br_error *configure(struct br_job *job, const struct br_job_options *options) {
    struct br_config *config;
    struct br_error *err = br__config_new(options, &config);
    job->host.run = br__run_state_new(config);
    if (err || !job->host.run)
        return err ? err : br_error_no_memory();
    if ((err = br__run_state_add_mirror(job->host.run)))
        return err;
    job->config = config;
    job->host.hurry = config->hurry;
    job->pipeline.route = br__route_for(config);
    job->pipeline.limits = br__limits_choose(&job->pipeline.route, config);
    return br__collector_open(&job->collector, job->host.run);
}

static struct br_error *open_parts(struct br_job *job) {
    const struct br_config *config = job->config;
    struct br_step_host *host = &job->host;
    struct br_error *err = lock_sources(job);
    if (!err)
        err = open_client(job);
    if (!err)
        err = br__feed_new(host->runtime, &config->sources, host->run, host->http, &job->feed);
    if (!err)
        err =
            br_workers_new(host->runtime, &(struct br_workers_options){.threads = 2}, &job->saver);
    if (!err && config->sources.are_reports)
        err = survey_shards(job);
    if (!err && config->trace && !config->dry_run)
        err = br__tracer_new(host->runtime, config->trace, &host->run->trace, &job->tracer);
    if (!err)
        err = br__collector_probe(&job->collector);
    if (!err)
        err = open_pool(job);
    if (!err)
        err = br__pipeline_open(&job->pipeline, host, job->tracer);
    /* These come last, because they change what an earlier run left. */
    if (!err)
        err = br__resume_open(&host->run->journal, &config->journal);
    host->run->journal.mirror = host->run->mirror;
    if (!err && config->sources.shard.count && !config->dry_run)
        err = remove_old_reports(config);
    return err;
}

static void start(struct br_job *job) {
    const struct br_config *config = job->config;
    struct br_step_host *host = &job->host;
    if (br_signal_reason(config->signal))
        on_signal(br_signal_reason(config->signal), job);
    br__source_ends_open(&job->source_ends, host);
    br_signal_listen(config->signal, &job->listener, on_signal, job);
    if (config->deadline_ms)
        br_timer_start(job->deadline, config->deadline_ms, 0);
    if (config->count_ahead && br__feed_is_repeatable(job->feed))
        job->precount =
            br__precount_start(host->runtime, host->run, host->interrupted, &job->counted_ahead);
    else
        job->precount = br_promise_resolved(host->runtime, NULL, NULL);
    br_promise_await(br_pool_run(host->pool), &job->waiter, on_items_over, job);
}

struct br_error *br_job_start(struct br_runtime *runtime, const struct br_job_options *options,
                              struct br_job **out) {
    struct br_job *job = calloc(1, sizeof *job);
    *out = NULL;
    if (!job)
        return br_error_no_memory();
    job->host = (struct br_step_host){.runtime = runtime, .route = &job->pipeline.route};
    br__flow_open(job);
    job->collector.started_ns = uv_hrtime();
    struct br_error *err = configure(job, options);
    if (!err)
        err = open_parts(job);
    if (err) {
        br_job_free(job);
        return err;
    }
    start(job);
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
    br__run_state_release(job->host.run);
    br_promise_release(job->done);
    br_error_free(job->fault);
    free(job);
}
