#include "journal/post/other_shards.h"

#include <dirent.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/path.h"
#include "journal/journal.h"

static bool differ_only_in_shard(const char *one, const char *other) {
    struct br_shard_mark a = br__shard_mark_of(one), b = br__shard_mark_of(other);
    size_t stem = a.length ? a.start : b.start;
    return (a.length || b.length) && (!a.length || !b.length || a.start == b.start) &&
           strncmp(one, other, stem) == 0 &&
           strcmp(one + stem + a.length, other + stem + b.length) == 0;
}

static struct br_error *each_neighbour(const char *own_path, DIR *folder, br_journal_path_fn *visit,
                                       void *user) {
    const char *own = br__path_base(own_path);
    struct br_buf path = {0};
    struct br_error *err = NULL;
    for (const struct dirent *entry; !err && (entry = readdir(folder));) {
        if (strcmp(entry->d_name, own) == 0 || !differ_only_in_shard(entry->d_name, own))
            continue;
        br__buf_clear(&path);
        br__buf_printf(&path, "%.*s%s", (int)(own - own_path), own_path, entry->d_name);
        err = path.failed ? br_error_no_memory() : visit(br__buf_text(&path), user);
    }
    br__buf_release(&path);
    return err;
}

struct br_error *br__other_shards_each(const struct br_journal_settings *settings,
                                       br_journal_path_fn *visit, void *user) {
    char *name = br__path_folder(settings->path);
    if (!name)
        return br_error_no_memory();
    DIR *folder = opendir(name);
    struct br_error *err = folder ? each_neighbour(settings->path, folder, visit, user) : NULL;
    if (folder)
        closedir(folder);
    free(name);
    for (size_t i = 0; !err && i < settings->other_shards.count; i++)
        err = visit(settings->other_shards.items[i], user);
    return err;
}

/* Shard 0 and shard N are the same one under two names. */
bool br__is_sibling_journal(const struct br_journal_settings *settings, const char *path) {
    const struct br_shard *ours = &settings->sources->shard;
    struct br_shard_mark mark = br__shard_mark_of(path);
    return ours->count && mark.length && mark.number % ours->count != ours->number % ours->count;
}

static bool is_sibling(const struct br_journal_settings *settings, const char *path,
                       unsigned shard_count) {
    return shard_count == settings->sources->shard.count && br__is_sibling_journal(settings, path);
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
    for (size_t number = 1; number <= journal->index.count; number++) {
        const struct br_known_delivery *known = br__sends_delivery_of(&journal->sends, number);
        if (!br__entry_was_sent(br__index_at(&journal->index, number)) ||
            !br__journal_entry_is_ours(journal, number))
            continue;
        if (known)
            return !is_sibling(settings, journal->path, known->saved.shard_count);
        return !old_run_is_done_with(settings, journal);
    }
    return false;
}

/* Sets *clashes if it holds what went to our destination under other shard numbers. */
static struct br_error *open_other(struct br_journal *journal,
                                   const struct br_journal_settings *settings, const char *path,
                                   bool read_only, bool *clashes) {
    *clashes = false;
    struct br_error *err = br__journal_open(journal, path, read_only);
    if (err)
        return err;
    unsigned old_count;
    journal->sends.destination = settings->destination;
    journal->old_entries_are_ours = find_old_count(settings, journal, &old_count);
    unsigned count = journal->old_entries_are_ours ? old_count : journal->header.shard_count;
    if (!journal->exists || is_sibling(settings, path, count))
        return NULL;
    err = br__journal_load(journal);
    *clashes = !err && holds_our_items(settings, journal);
    return err;
}

struct survey {
    const struct br_journal_settings *settings;
    bool has_old_format;
};

static struct br_error *refuse_if_clashing(const char *path, void *user) {
    const struct survey *survey = user;
    struct br_journal journal;
    bool clashes;
    struct br_error *err = open_other(&journal, survey->settings, path, true, &clashes);
    br__journal_release(&journal);
    if (!clashes)
        return err;
    return br_error_new(BR_USAGE,
                        "the journal '%s' holds what a run with other shard numbers sent: give "
                        "the same numbers as then, or --restart to send everything again",
                        path);
}

/* It is locked only if it must be changed, since a sibling may be running. */
static struct br_error *forget_if_clashing(const char *path, void *user) {
    const struct survey *survey = user;
    struct br_journal journal;
    bool clashes;
    struct br_error *err = open_other(&journal, survey->settings, path, true, &clashes);
    br__journal_release(&journal);
    if (!clashes || survey->settings->dry_run)
        return err;
    err = open_other(&journal, survey->settings, path, false, &clashes);
    if (clashes)
        err = br__journal_compact(&journal, BR_FORGET_DESTINATION);
    br__journal_release(&journal);
    return err;
}

static struct br_error *note_old_format(const char *path, void *user) {
    struct survey *survey = user;
    const struct br_journal_settings *settings = survey->settings;
    if (survey->has_old_format)
        return NULL;
    struct br_journal journal;
    struct br_error *err = br__journal_open(&journal, path, true);
    survey->has_old_format =
        !err && journal.header.action ==
                    br__fingerprint_action(&settings->fingerprint, settings->sources->shard.count);
    br__journal_release(&journal);
    return err;
}

struct br_error *br__other_shards_check(const struct br_journal_settings *settings) {
    return br__other_shards_each(settings, refuse_if_clashing,
                                 &(struct survey){.settings = settings});
}

struct br_error *br__other_shards_forget(const struct br_journal_settings *settings) {
    return br__other_shards_each(settings, forget_if_clashing,
                                 &(struct survey){.settings = settings});
}

bool br__other_shards_began_in_old_format(const struct br_journal_settings *settings) {
    struct survey survey = {.settings = settings};
    if (settings->sources->shard.count > 1)
        br_error_free(br__other_shards_each(settings, note_old_format, &survey));
    return survey.has_old_format;
}
