#include "job/collector.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/error.h"
#include "base/hash.h"
#include "item/entry.h"
#include "journal/resume.h"

/* With fewer, a second thread for the lists costs more than it saves. */
enum { FEW_ITEMS = 10000 };

struct br_error *br__collector_open(struct br_collector *collector, struct br_run_state *run) {
    const struct br_config *config = collector->config = run->config;
    collector->journal = &run->journal;
    collector->record.outcomes.folder = config->spool_folder;
    struct br_summary *summary = &collector->record.summary;
    memcpy(summary->trace_id, run->trace.id, sizeof summary->trace_id);
    snprintf(summary->job, sizeof summary->job, "%016" PRIx64, config->fingerprint);
    summary->shard = config->sources.shard;
    summary->reports = config->reports;
    summary->moves_sources = config->sources.moves && config->sources.cuts_records;
    summary->started = time(NULL);
    struct br_error *err = br__lists_init(&collector->lists, &config->lists);
    return err ? err : br__unused_picks_init(&collector->unused_picks, config->lists.picks);
}

struct br_error *br__collector_probe(struct br_collector *collector) {
    const struct br_config *config = collector->config;
    if (config->dry_run)
        return NULL;
    struct br_error *err = NULL;
    for (size_t i = 0; !err && i < config->reports.count; i++)
        err = br__report_probe(config->reports.items[i]);
    return err ? err : br__lists_open(&collector->lists, &collector->record.outcomes);
}

static void count(struct br_collector *collector, const struct br_outcome *outcome) {
    struct br_summary *summary = &collector->record.summary;
    summary->resumed += outcome->resumed;
    if (outcome->picked)
        br__unused_picks_cross_off(&collector->unused_picks, outcome->picked);
    if (outcome->error) {
        summary->failed++;
        summary->codes[outcome->error->code]++;
    } else {
        summary->good++;
    }
    if (outcome->unchecked && !outcome->error) {
        summary->unchecked++;
        br__extensions_add(&collector->unchecked, outcome->item);
        memcpy(summary->unchecked_extensions, collector->unchecked.counts,
               sizeof summary->unchecked_extensions);
        return;
    }
    for (size_t i = 0; outcome->format && br_format_name(i); i++) {
        if (outcome->format == br_format_name(i)) {
            summary->formats[i]++;
            break;
        }
    }
}

/* What the spool has no room for is not counted, so that a report's counts match its lists. */
static struct br_error *keep(struct br_collector *collector, const struct br_outcome *outcome) {
    const struct br_config *config = collector->config;
    struct br_spool *spool = &collector->record.outcomes;
    uint64_t before = spool->count;
    struct br_error *err = NULL;
    if (!config->dry_run && config->reports.count)
        err = br__spool_add(spool, outcome->index, outcome->error, outcome->json,
                            outcome->json_length);
    if (!err || spool->count > before)
        count(collector, outcome);
    return br_error_wrap(err, "cannot keep the outcomes");
}

/* The coarse clock lags by a few milliseconds, and takes a fraction of the time to read. */
static uint64_t elapsed_us(const struct br_collector *collector) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    uint64_t now_ns = (uint64_t)now.tv_sec * 1000 * BR_NS_PER_MS + (uint64_t)now.tv_nsec;
    return (now_ns - BR_MIN(now_ns, collector->started_ns)) / 1000;
}

static struct br_error *add_rendered(struct br_collector *collector, struct br_item *item) {
    const struct br_config *config = collector->config;
    const struct br_outcome *outcome = &item->outcome;
    collector->has_moves = collector->has_moves || outcome->moved;
    if (config->sources.are_reports)
        collector->index_sum +=
            br__hash_number(0, outcome->index) - br__hash_number(0, collector->count++);
    if (!item->carried)
        br__timeline_add(&collector->record.timeline, elapsed_us(collector), outcome->error);
    struct br_error *err = keep(collector, outcome);
    if (!item->carried || outcome->moved)
        br__journal_add_outcome(collector->journal, item, outcome->moved ? BR_MOVED : BR_NOT_MOVED,
                                outcome->json, outcome->json_length);
    if (!config->dry_run)
        err = br__error_first(err, br__lists_add(&collector->lists, item));
    if (config->callbacks.on_outcome)
        config->callbacks.on_outcome(&item->outcome, config->callbacks.user);
    return err;
}

struct br_error *br__collector_add(struct br_collector *collector, struct br_item *item) {
    struct br_outcome *outcome = &item->outcome;
    if (outcome->json)
        return add_rendered(collector, item);
    br__buf_clear(&collector->entry);
    br__entry_write(&collector->entry, outcome);
    outcome->json = br__buf_text(&collector->entry);
    outcome->json_length = collector->entry.length;
    struct br_error *err =
        collector->entry.failed ? br_error_no_memory() : add_rendered(collector, item);
    outcome->json = NULL;
    return err;
}

static struct br_error *save_reports(struct br_collector *collector) {
    const struct br_strings *reports = &collector->config->reports;
    struct br_error *err = NULL;
    /* Files go first, so that a reader of standard output that stalls holds up only itself. */
    for (int streams = 0; streams < 2; streams++)
        for (size_t i = 0; i < reports->count; i++)
            if (br__draft_is_stream(reports->items[i]) == streams)
                err = br__error_first(err, br__report_save(reports->items[i], &collector->record));
    return err;
}

static struct br_error *save_lists(struct br_collector *collector) {
    const struct br_summary *summary = &collector->record.summary;
    bool knows_all = summary->complete && !br__journal_has_unseen_doubt(collector->journal);
    return br__lists_save(&collector->lists, summary->stopped, knows_all);
}

enum { REPORTS, LISTS, PART_COUNT };

struct saving {
    struct br_collector *collector;
    struct br_error *errors[PART_COUNT];
};

static void save_part(size_t part, struct br_worker *worker, void *user) {
    (void)worker;
    struct saving *saving = user;
    saving->errors[part] =
        part == REPORTS ? save_reports(saving->collector) : save_lists(saving->collector);
}

struct br_error *br__collector_save(struct br_collector *collector, struct br_worker *worker,
                                    bool *reported) {
    const struct br_summary *summary = &collector->record.summary;
    struct saving saving = {.collector = collector};
    br_worker_share(summary->good + summary->failed < FEW_ITEMS ? NULL : worker, PART_COUNT,
                    save_part, &saving);
    *reported = !saving.errors[REPORTS];
    struct br_error *err = br__error_first(saving.errors[REPORTS], saving.errors[LISTS]);
    return br__error_first(err, br__resume_close(collector->journal, summary, !err));
}

void br__collector_release(struct br_collector *collector) {
    br__spool_release(&collector->record.outcomes);
    br__buf_release(&collector->entry);
    br__lists_release(&collector->lists);
    br__unused_picks_release(&collector->unused_picks);
}
