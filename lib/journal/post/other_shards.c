#include "journal/post/other_shards.h"

#include <dirent.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/path.h"
#include "journal/journal.h"

enum purpose { CHECK, FORGET, FIND_OLD_FORMAT };

struct survey {
    const struct br_journal_settings *settings;
    enum purpose purpose;
    bool has_old_format;
};

/* Shard 0 and shard N are the same one under two names. */
static bool is_fellow_shard(const struct br_journal_settings *settings, const char *path,
                            unsigned count) {
    const struct br_shard *ours = &settings->sources->shard;
    struct br_shard_mark mark = br__shard_mark_of(path);
    return count && count == ours->count && mark.length &&
           mark.number % count != ours->number % count;
}

/* A fingerprint of format 1 does not tell its number of shards, so each is tried. */
static bool find_old_count(const struct br_journal_settings *settings,
                           const struct br_journal *journal, unsigned *count) {
    const struct br_action_fingerprint *action = &settings->fingerprint;
    *count = settings->sources->shard.count;
    if (!journal->header.action || br__fingerprint_action(action, *count) == journal->header.action)
        return journal->header.action;
    unsigned most = br__shard_mark_of(journal->path).length ? BR_MAX_SHARDS : 0;
    for (*count = 0; *count <= most; ++*count)
        if (br__fingerprint_action(action, *count) == journal->header.action)
            return true;
    return false;
}

/* Format 1 let one file of records follow another under new shard numbers, after a good run. */
static bool old_run_is_done_with(const struct br_journal_settings *settings,
                                 const struct br_journal *journal) {
    const struct br_source_settings *sources = settings->sources;
    bool is_one_file = sources->cuts_records && !sources->lists.count &&
                       sources->named.count == 1 && !settings->has_one_folder;
    return journal->version < BR_JOURNAL_VERSION && is_one_file && journal->ended.type &&
           journal->ended.state == BR_ENDED_ALL_GOOD &&
           journal->ended.version != br__fingerprint_sources(sources);
}

static bool holds_our_items(const struct br_journal_settings *settings,
                            const struct br_journal *journal) {
    for (size_t place = 0; place < journal->index.count; place++) {
        const struct br_known_delivery *known = br__sends_delivery_of(&journal->sends, place + 1);
        if (!br__entry_was_sent(br__index_at(&journal->index, place)) ||
            !br__journal_entry_is_ours(journal, place))
            continue;
        if (known)
            return !is_fellow_shard(settings, journal->path, known->saved.shard_count);
        return !old_run_is_done_with(settings, journal);
    }
    return false;
}

/* Loads `journal` unless its header shows that it is of no concern. */
static struct br_error *weigh(struct survey *survey, struct br_journal *journal, bool *clashes) {
    const struct br_journal_settings *settings = survey->settings;
    unsigned count = journal->header.shard_count, old_count;
    journal->sends.destination = settings->destination;
    if (survey->purpose == FIND_OLD_FORMAT) {
        survey->has_old_format |=
            journal->header.action ==
            br__fingerprint_action(&settings->fingerprint, settings->sources->shard.count);
        return NULL;
    }
    if ((journal->old_entries_are_ours = find_old_count(settings, journal, &old_count)))
        count = old_count;
    if (!journal->exists || is_fellow_shard(settings, journal->path, count))
        return NULL;
    struct br_error *err = br__journal_load(journal);
    *clashes = !err && holds_our_items(settings, journal);
    return err;
}

static struct br_error *visit(struct survey *survey, const char *path) {
    struct br_journal journal;
    bool clashes = false;
    struct br_error *err = br__journal_open(&journal, path, true);
    if (!err)
        err = weigh(survey, &journal, &clashes);
    br__journal_release(&journal);
    if (!clashes || (survey->purpose == FORGET && survey->settings->dry_run))
        return err;
    if (survey->purpose == CHECK)
        return br_error_new(BR_USAGE,
                            "the journal '%s' holds what a run with other shard numbers sent: give "
                            "the same numbers as then, or --restart to send everything again",
                            path);
    if (!(err = br__journal_open(&journal, path, false)) &&
        !(err = weigh(survey, &journal, &clashes)) && clashes)
        err = br__journal_compact(&journal, BR_FORGET_DESTINATION);
    br__journal_release(&journal);
    return err;
}

static bool differ_only_in_shard(const char *one, const char *other) {
    struct br_shard_mark a = br__shard_mark_of(one), b = br__shard_mark_of(other);
    size_t stem = a.length ? a.start : b.start;
    return (a.length || b.length) && (!a.length || !b.length || a.start == b.start) &&
           strncmp(one, other, stem) == 0 &&
           strcmp(one + stem + a.length, other + stem + b.length) == 0;
}

static struct br_error *visit_neighbours(struct survey *survey, DIR *folder) {
    const char *own_path = survey->settings->path, *own = br__path_base(own_path);
    struct br_buf path = {0};
    struct br_error *err = NULL;
    for (const struct dirent *entry;
         !err && !survey->has_old_format && (entry = readdir(folder));) {
        if (strcmp(entry->d_name, own) == 0 || !differ_only_in_shard(entry->d_name, own))
            continue;
        br__buf_clear(&path);
        br__buf_printf(&path, "%.*s%s", (int)(own - own_path), own_path, entry->d_name);
        err = path.failed ? br_error_no_memory() : visit(survey, br__buf_text(&path));
    }
    br__buf_release(&path);
    return err;
}

static struct br_error *visit_all(struct survey *survey) {
    const struct br_strings *noted = &survey->settings->other_shards;
    char *name = br__path_folder(survey->settings->path);
    if (!name)
        return br_error_no_memory();
    DIR *folder = opendir(name);
    struct br_error *err = folder ? visit_neighbours(survey, folder) : NULL;
    if (folder)
        closedir(folder);
    free(name);
    for (size_t i = 0; !err && i < noted->count; i++)
        err = visit(survey, noted->items[i]);
    return err;
}

struct br_error *br__other_shards_check(const struct br_journal_settings *settings) {
    return visit_all(&(struct survey){.settings = settings, .purpose = CHECK});
}

struct br_error *br__other_shards_forget(const struct br_journal_settings *settings) {
    return visit_all(&(struct survey){.settings = settings, .purpose = FORGET});
}

bool br__other_shards_began_in_old_format(const struct br_journal_settings *settings) {
    struct survey survey = {.settings = settings, .purpose = FIND_OLD_FORMAT};
    if (settings->sources->shard.count > 1)
        br_error_free(visit_all(&survey));
    return survey.has_old_format;
}
