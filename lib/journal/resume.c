#include "journal/resume.h"

#include <stdio.h>
#include <unistd.h>

#include "journal/resend_guard.h"

static const char *const what_identifies[] = {
    [BR_ACTION_CHECK] = "action",
    [BR_ACTION_SAVE] = "--save folder",
    [BR_ACTION_COMMAND] = "command",
    [BR_ACTION_POST] = "target, method, --idempotency-key, kind of source",
};

static struct br_error *start_anew(struct br_journal *journal,
                                   const struct br_journal_header *wanted, const char *why) {
    br__notice(journal->settings->callbacks, "%s '%s', so starting from the beginning", why,
               journal->path);
    return br__journal_restart(journal, wanted);
}

static struct br_error *go_on(struct br_journal *journal, const struct br_journal_header *wanted) {
    enum br_action action = journal->settings->action;
    if (!journal->has_content)
        return start_anew(journal, wanted, "there is no journal");
    struct br_error *err = br__journal_load(journal);
    if (err)
        return err;
    if (strcmp(journal->header.kind, wanted->kind) != 0 || journal->header.action != wanted->action)
        return br_error_new(BR_USAGE,
                            "the journal '%s' is of a run with another %s or number of shards; "
                            "give the same as then, or --restart to do everything again",
                            journal->path, what_identifies[action]);
    /* What was run or sent stays done, whatever checks it had to pass. */
    if (journal->header.checks == wanted->checks || action == BR_ACTION_COMMAND ||
        action == BR_ACTION_POST)
        return NULL;
    return start_anew(journal, wanted, "the checks differ from those in the journal");
}

/* A dry run goes on, and tells what the real one would say. */
static struct br_error *refuse_unless_dry(const struct br_journal_settings *settings,
                                          struct br_error *refusal) {
    if (!refusal || refusal->code != BR_USAGE || !settings->dry_run)
        return refusal;
    br__notice(settings->callbacks, "%s", refusal->message);
    br_error_free(refusal);
    return NULL;
}

static struct br_error *choose_start(struct br_journal *journal,
                                     const struct br_journal_header *wanted) {
    const struct br_journal_settings *settings = journal->settings;
    if (settings->resume)
        return go_on(journal, wanted);
    bool is_of_posts =
        journal->keeps_sent || strcmp(journal->header.kind, br__action_name(BR_ACTION_POST)) == 0;
    bool goes_on = false;
    struct br_error *err = NULL;
    if (journal->has_content && is_of_posts && !settings->restart)
        err =
            refuse_unless_dry(settings, br__resend_guard_judge(journal, wanted->action, &goes_on));
    return err || goes_on ? err : br__journal_restart(journal, wanted);
}

struct br_error *br__resume_open(struct br_journal *journal,
                                 const struct br_journal_settings *settings) {
    if (!settings->path)
        return NULL;
    bool posts = settings->action == BR_ACTION_POST;
    struct br_journal_header wanted = {
        .action = br__fingerprint_action(&settings->fingerprint, settings->sources->shard.count),
        .checks = settings->checks_fingerprint};
    snprintf(wanted.kind, sizeof wanted.kind, "%s", br__action_name(settings->action));
    struct br_error *err = NULL;
    if (posts && !settings->restart)
        err = refuse_unless_dry(settings, br__resend_guard_check_shards(settings, wanted.action));
    if (!err)
        err = br__journal_open(journal, settings->path, settings->dry_run);
    journal->settings = settings;
    journal->keeps_sent = posts;
    if (!err)
        err = choose_start(journal, &wanted);
    if (!err)
        err = br__journal_begin(journal, posts);
    return err ? err : br__journal_compact(journal, false);
}

/* Only a run that covers all that was ever sent can vouch for it. */
static bool has_unseen_sends(const struct br_journal *journal) {
    return journal->settings->resume && (br__journal_has_unseen(journal, BR_GOOD) ||
                                         br__journal_has_unseen(journal, BR_IN_DOUBT));
}

static struct br_error *note_end(struct br_journal *journal, bool finished, bool all_good) {
    struct br_journal_line end = {.type = BR_LINE_END, .state = BR_ENDED_STOPPED};
    if (journal->keeps_sent) {
        end.version = br__fingerprint_sources(journal->settings->sources);
        all_good = all_good && end.version && !has_unseen_sends(journal);
    }
    if (finished)
        end.state = (char)(all_good ? BR_ENDED_ALL_GOOD : BR_ENDED_COMPLETE);
    br__journal_add(journal, &end);
    /* Losing the end of any other journal only repeats work. */
    return journal->keeps_sent ? br__journal_sync(journal) : br__journal_flush(journal);
}

struct br_error *br__resume_close(struct br_journal *journal, const struct br_summary *summary,
                                  bool reported) {
    if (!journal->path || journal->is_read_only)
        return NULL;
    struct br_error *err = note_end(journal, summary->complete && reported, !summary->failed);
    if (err || !summary->complete)
        return err;
    if (!journal->index.count)
        unlink(journal->path);
    else if (reported && journal->settings->resume)
        err = br__journal_compact(journal, true);
    return err;
}
