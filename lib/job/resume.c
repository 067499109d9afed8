#include "job/resume.h"

#include <stdio.h>
#include <unistd.h>

#include "base/draft.h"

#include "job/fingerprint.h"
#include "job/sent.h"

enum kind { CHECK, SAVE, COMMAND, POST };
static const struct {
    const char *name, *action;
} kinds[] = {
    [CHECK] = {"check", "action"},
    [SAVE] = {"save", "--save folder"},
    [COMMAND] = {"command", "command"},
    [POST] = {"post", "target, method, --idempotency-key, kind of source"},
};

static enum kind kind_of(const struct br_plan *plan) {
    return plan->options.post           ? POST
           : br__plan_has_command(plan) ? COMMAND
           : plan->options.save         ? SAVE
                                        : CHECK;
}

static bool has_journal(const struct br_plan *plan) {
    const struct br_job_options *options = &plan->options;
    bool acts = kind_of(plan) != CHECK || options->move_good || options->move_failed;
    if (options->merge || options->dry_run)
        return options->resume || options->post;
    return options->resume || options->journal || options->post || (acts && options->reports.count);
}

static const char *default_path(struct br_plan *plan, enum kind kind) {
    const struct br_strings *reports = &plan->options.reports;
    const char *report = NULL;
    for (size_t i = reports->count; i--;)
        report = br__draft_is_stream(reports->items[i]) ? report : reports->items[i];
    if (!report)
        report = br__plan_shard_name(plan, BR_DEFAULT_REPORT);
    if (!report)
        return NULL;
    struct br_buf path = {0};
    br__buf_printf(&path, "%.*s.%s.journal", (int)(br__output_extension(report) - report), report,
                   kinds[kind].name);
    return br__plan_keep(plan, &path);
}

struct br_error *br__resume_prepare(struct br_plan *plan) {
    struct br_job_options *options = &plan->options;
    struct br_error *err =
        options->journal ? br__plan_own(plan, options->journal, BR_OWN_OUTPUT) : NULL;
    plan->journal_path = has_journal(plan) ? options->journal : NULL;
    for (enum kind kind = CHECK; !err && kind <= POST; kind++) {
        const char *path = default_path(plan, kind);
        if (!path)
            return br_error_no_memory();
        br_error_free(br__plan_own(plan, path, BR_OWN_DEFAULT_OUTPUT));
        if (kind == kind_of(plan) && has_journal(plan) && !options->journal)
            plan->journal_path = path;
    }
    return err;
}

static void tell(const struct br_plan *plan, const char *why) {
    struct br_buf text = {0};
    br__buf_printf(&text, "%s '%s', so starting from the beginning", why, plan->journal_path);
    if (plan->options.on_notice)
        plan->options.on_notice(br__buf_text(&text), plan->options.user);
    br__buf_release(&text);
}

static struct br_error *go_on(struct br_plan *plan, const struct br_journal_header *wanted) {
    struct br_journal *journal = &plan->journal;
    if (!journal->has_content) {
        tell(plan, "there is no journal");
        return br__journal_restart(journal, wanted);
    }
    struct br_error *err = br__journal_load(journal);
    if (err)
        return err;
    if (strcmp(journal->header.kind, wanted->kind) != 0 || journal->header.action != wanted->action)
        return br_error_new(BR_USAGE,
                            "the journal '%s' is of a run with another %s or number of shards; "
                            "give the same as then, or --restart to do everything again",
                            journal->path, kinds[kind_of(plan)].action);
    /* What was run or sent stays done, whatever checks it had to pass. */
    if (journal->header.checks == wanted->checks || kind_of(plan) > SAVE)
        return NULL;
    tell(plan, "the checks differ from those in the journal");
    return br__journal_restart(journal, wanted);
}

/* A dry run goes on, and tells what the real one would say. */
static struct br_error *refuse_unless_dry(struct br_plan *plan, struct br_error *refusal) {
    if (!refusal || refusal->code != BR_USAGE || !plan->options.dry_run)
        return refusal;
    if (plan->options.on_notice)
        plan->options.on_notice(refusal->message, plan->options.user);
    br_error_free(refusal);
    return NULL;
}

static struct br_error *begin_after_posts(struct br_plan *plan,
                                          const struct br_journal_header *wanted) {
    bool goes_on = false;
    struct br_error *err = refuse_unless_dry(plan, br__sent_judge(plan, wanted->action, &goes_on));
    return err || goes_on ? err : br__journal_restart(&plan->journal, wanted);
}

struct br_error *br__resume_open(struct br_plan *plan) {
    const struct br_job_options *options = &plan->options;
    struct br_journal *journal = &plan->journal;
    if (!plan->journal_path)
        return NULL;
    struct br_journal_header wanted = {.action = br__fingerprint_action(plan, options->shard.count),
                                       .checks = br__fingerprint_checks(plan)};
    if (!wanted.action)
        return br_error_no_memory();
    snprintf(wanted.kind, sizeof wanted.kind, "%s", kinds[kind_of(plan)].name);
    struct br_error *err =
        options->post && !options->restart
            ? refuse_unless_dry(plan, br__sent_check_other_shards(plan, wanted.action))
            : NULL;
    if (!err)
        err = br__journal_open(journal, plan->journal_path, options->dry_run);
    journal->keeps_sent = options->post;
    bool is_of_posts = journal->has_content &&
                       (options->post || strcmp(journal->header.kind, kinds[POST].name) == 0);
    if (!err)
        err = options->resume                    ? go_on(plan, &wanted)
              : is_of_posts && !options->restart ? begin_after_posts(plan, &wanted)
                                                 : br__journal_restart(journal, &wanted);
    if (!err)
        err = br__journal_begin(journal, options->post);
    return err ? err : br__journal_compact(journal, false);
}

struct br_error *br__resume_close(struct br_plan *plan, const struct br_summary *summary,
                                  bool reported) {
    struct br_journal *journal = &plan->journal;
    if (!journal->path || journal->is_read_only)
        return NULL;
    bool finished = summary->complete && reported;
    uint64_t sources = journal->keeps_sent ? br__fingerprint_sources(plan) : 0;
    /* Only a run that covers all that was ever sent can vouch for it. */
    bool has_unmet_sends =
        journal->keeps_sent && plan->options.resume &&
        (br__journal_has_unmet(journal, BR_GOOD) || br__journal_has_unmet(journal, BR_IN_DOUBT));
    bool all_good =
        finished && !summary->failed && !has_unmet_sends && (sources || !journal->keeps_sent);
    br__journal_add(journal, &(struct br_journal_line){
                                 .type = BR_LINE_END,
                                 .state = (char)(!finished  ? BR_ENDED_STOPPED
                                                 : all_good ? BR_ENDED_ALL_GOOD
                                                            : BR_ENDED_COMPLETE),
                                 .version = sources,
                             });
    /* Losing the end of any other journal only repeats work. */
    struct br_error *err =
        journal->keeps_sent ? br__journal_sync(journal) : br__journal_flush(journal);
    if (err || !summary->complete)
        return err;
    if (!journal->ledger.count)
        unlink(journal->path);
    return finished && journal->ledger.count && plan->options.resume
               ? br__journal_compact(journal, true)
               : NULL;
}
