#include "journal/resend_guard.h"

#include <dirent.h>
#include <stdlib.h>

#include "base/path.h"

/* A fingerprint does not tell its number of shards, so each is tried. */
enum { MOST_SHARDS_TRIED = 10000 };

static bool is_unused(const struct br_journal *journal) {
    return !journal->index.count && (journal->ended.type || !journal->begun_at);
}

static bool ended_all_good(const struct br_journal *journal) {
    return journal->ended.type && journal->ended.state == BR_ENDED_ALL_GOOD;
}

static bool has_other_sources(const struct br_journal_settings *settings,
                              const struct br_journal *journal) {
    uint64_t sources = br__fingerprint_sources(settings->sources);
    return sources && sources != journal->ended.version;
}

/* One new file makes a folder or a list different, and must not have the old ones sent again. */
static bool may_overlap(const struct br_journal_settings *settings) {
    const struct br_source_settings *sources = settings->sources;
    return !sources->cuts_records || sources->lists.count || sources->named.count > 1 ||
           settings->has_one_folder;
}

struct br_error *br__resend_guard_judge(struct br_journal *journal, uint64_t action,
                                        bool *goes_on) {
    const struct br_journal_settings *settings = journal->settings;
    struct br_error *err = br__journal_load(journal);
    if (err)
        return err;
    bool is_same_action = journal->header.action == action;
    bool is_new_work =
        ended_all_good(journal) && (!is_same_action || has_other_sources(settings, journal));
    if (!is_new_work && !is_unused(journal))
        return br_error_new(
            BR_USAGE,
            "the journal '%s' holds what an earlier run sent: add --resume to send only what it "
            "did not, or --restart to forget that and send everything again",
            journal->path);
    *goes_on = is_same_action && may_overlap(settings);
    return NULL;
}

static bool is_sharded_otherwise(const struct br_journal_settings *settings,
                                 const struct br_journal *journal, uint64_t action) {
    const struct br_shard *shard = &settings->sources->shard;
    struct br_shard_mark mark = br__shard_mark_of(journal->path);
    /* Shard 0 and shard N are the same one. */
    if (journal->header.action == action)
        return shard->count && mark.length && mark.number != shard->number &&
               mark.number % shard->count == shard->number % shard->count;
    for (unsigned count = 0; journal->has_content && count <= MOST_SHARDS_TRIED; count++)
        if (br__fingerprint_action(&settings->fingerprint, count) == journal->header.action)
            return true;
    return false;
}

/* One that cannot be read counts as holding something. */
static bool may_hold_our_items(const struct br_journal_settings *settings,
                               struct br_journal *journal) {
    struct br_error *err = br__journal_load(journal);
    br_error_free(err);
    return err || !(is_unused(journal) ||
                    (ended_all_good(journal) && has_other_sources(settings, journal) &&
                     !may_overlap(settings)));
}

/* One that is no newer than `since_ns` was weighed by a run before. */
static struct br_error *check_journal(const struct br_journal_settings *settings, const char *path,
                                      uint64_t action, int64_t since_ns) {
    if (br__stamp_at(path).modified_ns <= since_ns)
        return NULL;
    struct br_journal journal;
    br_error_free(br__journal_open(&journal, path, true));
    bool clashes =
        is_sharded_otherwise(settings, &journal, action) && may_hold_our_items(settings, &journal);
    br__journal_release(&journal);
    return clashes
               ? br_error_new(BR_USAGE,
                              "the journal '%s' holds what a run with other shard numbers sent: "
                              "give the same "
                              "numbers as then and --resume, or --restart to send everything again",
                              path)
               : NULL;
}

static bool differ_only_in_shard(const char *one, const char *other) {
    struct br_shard_mark a = br__shard_mark_of(one), b = br__shard_mark_of(other);
    size_t stem = a.length ? a.start : b.start;
    return (a.length || b.length) && (!a.length || !b.length || a.start == b.start) &&
           strncmp(one, other, stem) == 0 &&
           strcmp(one + stem + a.length, other + stem + b.length) == 0;
}

static struct br_error *check_neighbours(const struct br_journal_settings *settings, DIR *folder,
                                         uint64_t action, int64_t since_ns) {
    const char *own = br__path_base(settings->path);
    struct br_buf path = {0};
    struct br_error *err = NULL;
    for (const struct dirent *outcome; !err && (outcome = readdir(folder));) {
        if (strcmp(outcome->d_name, own) != 0 && !differ_only_in_shard(outcome->d_name, own))
            continue;
        br__buf_clear(&path);
        br__buf_printf(&path, "%.*s%s", (int)(own - settings->path), settings->path,
                       outcome->d_name);
        err = path.failed ? br_error_no_memory()
                          : check_journal(settings, br__buf_text(&path), action, since_ns);
    }
    br__buf_release(&path);
    return err;
}

struct br_error *br__resend_guard_check_shards(const struct br_journal_settings *settings,
                                               uint64_t action) {
    struct br_journal own;
    br_error_free(br__journal_open(&own, settings->path, true));
    int64_t since_ns = own.header.action == action ? br__stamp_at(own.path).modified_ns : 0;
    br__journal_release(&own);

    char *name = br__path_folder(settings->path);
    DIR *folder = name ? opendir(name) : NULL;
    struct br_error *err = folder ? check_neighbours(settings, folder, action, since_ns)
                           : name ? NULL
                                  : br_error_no_memory();
    if (folder)
        closedir(folder);
    free(name);
    return err;
}
