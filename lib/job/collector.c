#include "job/collector.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/path.h"
#include "item/identity.h"
#include "job/fingerprint.h"
#include "job/resume.h"

static void name_run(struct br_summary *summary, const struct br_plan *plan) {
    memcpy(summary->trace_id, plan->trace.id, sizeof summary->trace_id);
    snprintf(summary->job, sizeof summary->job, "%016" PRIx64, br__fingerprint_job(plan));
    summary->shard = plan->options.shard;
    summary->reports = plan->options.reports;
    summary->started = time(NULL);
}

/* The spools go beside the first output that is a file, since /tmp may be small or be memory. */
static struct br_error *add_output(struct br_plan *plan, const char *path, enum br_own_role role) {
    if (!path || br__draft_is_stream(path))
        return NULL;
    if (!plan->spool_folder) {
        char *resolved = br__path_resolve(path),
             *folder = resolved ? br__path_folder(resolved) : NULL;
        plan->spool_folder = folder ? br__plan_copy(plan, folder) : NULL;
        free(folder);
        free(resolved);
    }
    return br__plan_own(plan, path, role);
}

static struct br_error *add_outputs(struct br_collector *collector, struct br_plan *plan) {
    const struct br_job_options *options = &plan->options;
    enum br_own_role role = options->reports_are_default ? BR_OWN_DEFAULT_OUTPUT : BR_OWN_OUTPUT;
    struct br_error *err = NULL;
    for (size_t i = 0; !err && i < options->reports.count; i++)
        err = add_output(plan, options->reports.items[i], role);
    for (size_t i = 0; !err && i < BR_LIST_COUNT; i++) {
        const struct br_list *list = &collector->lists.lists[i];
        err = add_output(plan, list->path, BR_OWN_OUTPUT);
        if (!err)
            err = add_output(plan, list->partial_path, BR_OWN_OUTPUT);
    }
    if (!err)
        err = add_output(plan, options->trace, BR_OWN_OUTPUT);
    /* Standard output or error may have been redirected into a source folder. */
    struct stat status;
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
            br_error_free(br__plan_own(plan, fd == STDOUT_FILENO ? "/dev/stdout" : "/dev/stderr",
                                       BR_OWN_DEFAULT_OUTPUT));
    return err;
}

struct br_error *br__collector_open(struct br_collector *collector, struct br_plan *plan) {
    collector->plan = plan;
    name_run(&collector->run.summary, plan);
    struct br_error *err = br__lists_init(&collector->lists, plan);
    if (!err)
        err = add_outputs(collector, plan);
    collector->run.outcomes.folder = plan->spool_folder;
    return err ? err : br__resume_prepare(plan);
}

struct br_error *br__collector_probe(struct br_collector *collector) {
    const struct br_job_options *options = &collector->plan->options;
    struct br_error *err = NULL;
    for (size_t i = 0; !err && !options->dry_run && i < options->reports.count; i++)
        err = br__report_probe(options->reports.items[i]);
    return err || options->dry_run ? err
                                   : br__lists_open(&collector->lists, &collector->run.outcomes);
}

static void count(struct br_collector *collector, const struct br_outcome *outcome) {
    struct br_summary *summary = &collector->run.summary;
    summary->resumed += outcome->resumed;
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
    const struct br_job_options *options = &collector->plan->options;
    struct br_spool *spool = &collector->run.outcomes;
    uint64_t before = spool->count;
    struct br_error *err = NULL;
    if (!options->dry_run && options->reports.count)
        err = br__spool_add(spool, outcome->index, outcome->error, outcome->json,
                            outcome->json_length);
    if (!err || spool->count > before)
        count(collector, outcome);
    return br_error_wrap(err, "cannot keep the outcomes");
}

struct br_error *br__collector_add(struct br_collector *collector, struct br_item *item) {
    const struct br_job_options *options = &collector->plan->options;
    const struct br_outcome *outcome = &item->outcome;
    if (!br__item_render(item))
        return br_error_no_memory();
    collector->has_moves = collector->has_moves || outcome->moved;
    if (options->merge)
        collector->index_sum +=
            br__hash_number(0, outcome->index) - br__hash_number(0, collector->count++);
    if (!item->carried)
        br__timeline_add(&collector->run.timeline, (uv_hrtime() - collector->started_ns) / 1000,
                         outcome->error);
    struct br_error *err = keep(collector, outcome);
    if (!item->carried || outcome->moved)
        br__journal_add_outcome(&collector->plan->journal, item,
                                outcome->moved ? BR_MOVED : BR_NOT_MOVED, outcome->json,
                                outcome->json_length);
    if (!options->dry_run)
        err = br__error_first(err, br__lists_add(&collector->lists, item));
    if (options->on_outcome)
        options->on_outcome(&item->outcome, options->user);
    return err;
}

struct br_error *br__collector_save(struct br_collector *collector, bool *reported) {
    const struct br_strings *reports = &collector->plan->options.reports;
    struct br_error *err = NULL;
    /* Files go first, so that a reader of standard output that stalls holds up only itself. */
    for (int streams = 0; streams < 2; streams++)
        for (size_t i = 0; i < reports->count; i++)
            if (br__draft_is_stream(reports->items[i]) == streams)
                err = br__error_first(err, br__report_save(reports->items[i], &collector->run));
    *reported = !err;
    bool knows_all = collector->run.summary.complete &&
                     !br__journal_has_unmet(&collector->plan->journal, BR_IN_DOUBT);
    err = br__error_first(
        err, br__lists_save(&collector->lists, collector->run.summary.stopped, knows_all));
    return br__error_first(err, br__resume_close(collector->plan, &collector->run.summary, !err));
}

void br__collector_release(struct br_collector *collector) {
    br__spool_release(&collector->run.outcomes);
    br__lists_release(&collector->lists);
}
