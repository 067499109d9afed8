#include "journal/resume.h"

#include <stdio.h>
#include <unistd.h>

#include "config/notes.h"
#include "journal/post/destination.h"

static const char *const what_identifies[] = {
    [BR_ACTION_CHECK] = "action",
    [BR_ACTION_SAVE] = "--save folder",
    [BR_ACTION_COMMAND] = "command",
};

static struct br_error *start_anew(struct br_journal *journal,
                                   const struct br_journal_header *wanted, const char *why) {
    br__notice(journal->settings->callbacks, "%s '%s', so starting from the beginning", why,
               journal->path);
    return br__journal_restart(journal, wanted);
}

static struct br_error *go_on(struct br_journal *journal, const struct br_journal_header *wanted) {
    enum br_action action = journal->settings->action;
    if (!journal->exists)
        return start_anew(journal, wanted, "there is no journal");
    struct br_error *err = br__journal_load(journal);
    if (err)
        return err;
    if (!br__journal_is_of(journal, action) || journal->header.action != wanted->action)
        return br_error_new(BR_USAGE,
                            "the journal '%s' is of a run with another %s or number of shards; "
                            "give the same as then, or --restart to do everything again",
                            journal->path, what_identifies[action]);
    /* What was run stays done, whatever checks it had to pass. */
    if (journal->header.checks != wanted->checks && action != BR_ACTION_COMMAND)
        return start_anew(journal, wanted, "the checks differ from those in the journal");
    return br__journal_compact(journal, BR_FORGET_NOTHING);
}

static struct br_error *choose_start(struct br_journal *journal) {
    const struct br_journal_settings *settings = journal->settings;
    struct br_journal_header wanted = {.shard_count = settings->sources->shard.count,
                                       .old_end = '-'};
    snprintf(wanted.kind, sizeof wanted.kind, "%s", br__action_name(settings->action));
    if (settings->action == BR_ACTION_POST)
        return br__destination_open(journal, &wanted);
    if (br__journal_is_of(journal, BR_ACTION_POST))
        return br_error_new(BR_USAGE,
                            "the journal '%s' holds what was posted; name another with --journal",
                            journal->path);
    wanted.action = br__fingerprint_action(&settings->fingerprint, wanted.shard_count);
    wanted.checks = settings->checks_fingerprint;
    return settings->resume ? go_on(journal, &wanted) : br__journal_restart(journal, &wanted);
}

struct br_error *br__resume_open(struct br_journal *journal,
                                 const struct br_journal_settings *settings) {
    journal->shard_rule = settings->shard_rule;
    if (!settings->path)
        return NULL;
    struct br_error *err = br__journal_open(journal, settings->path, settings->dry_run);
    journal->settings = settings;
    journal->shard_rule = settings->shard_rule;
    if (!err)
        err = choose_start(journal);
    if (!err)
        err = br__journal_begin(journal, settings->action == BR_ACTION_POST);
    if (!err && !settings->dry_run)
        br__notes_write(settings);
    return err;
}

struct br_error *br__resume_close(struct br_journal *journal, const struct br_summary *summary,
                                  bool reported) {
    if (!journal->path || journal->is_read_only)
        return NULL;
    bool posts = journal->settings->action == BR_ACTION_POST;
    struct br_journal_line end = {.type = BR_LINE_END, .state = BR_ENDED_STOPPED};
    if (summary->complete && reported)
        end.state = (char)(summary->failed ? BR_ENDED_COMPLETE : BR_ENDED_ALL_GOOD);
    if (end.state == BR_ENDED_ALL_GOOD)
        br__destination_note_all_good(journal);
    br__journal_add(journal, &end);
    /* Losing the end of any other journal only repeats work. */
    struct br_error *err = posts ? br__journal_sync(journal) : br__journal_flush(journal);
    if (err || !summary->complete)
        return err;
    /* A post journal also remembers its destinations. */
    if (!journal->index.count && (!posts || (!reported && !journal->exists)))
        unlink(journal->path);
    else if (reported && journal->settings->resume && !posts)
        err = br__journal_compact(journal, BR_FORGET_UNSEEN);
    return err;
}
