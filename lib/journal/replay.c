/* Reading what earlier runs left in a journal, and dropping what no longer matters. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/blocks.h"
#include "base/draft.h"
#include "base/error.h"
#include "format/json/json.h"
#include "format/scratch.h"
#include "journal/journal.h"
#include "stream/file.h"
#include "stream/window.h"

enum { ALWAYS_TOLERATED_LINES = 100 };

/* `offset` is that of the line's outcome, which also serves as the line's own. */
typedef bool line_fn(struct br_journal *journal, const struct br_journal_line *line,
                     uint64_t offset, void *user);

/* A power cut can leave holes in what was not synced yet. Only a reboot excuses one. */
static bool is_lost_tail(const struct br_journal *journal, const char *text, size_t length) {

    return memchr(text, '\0', length) && !journal->ended.type &&
           br__journal_has_seen_reboot(journal);
}

static struct br_error *scan_lines(struct br_journal *journal, struct br_window *window,
                                   line_fn *take, void *user) {
    for (journal->line_count = 0;; journal->line_count++) {
        const char *end;
        while (!(end = memchr(window->text, '\n', window->length)) && !window->ended &&
               window->length < BR_LONGEST_LINE) {
            struct br_error *err = br__window_extend(window, BR_LONGEST_LINE);
            if (err)
                return err;
        }
        size_t length = end ? (size_t)(end - window->text) : window->length;
        struct br_journal_line line;
        if (!end || !br__journal_line_read(&line, window->text, length))
            return (!end && window->ended) || is_lost_tail(journal, window->text, length)
                       ? NULL
                       : br_error_new(BR_USAGE, "line %" PRIu64 " is damaged",
                                      journal->line_count + 2);
        if (!take(journal, &line, window->offset + (uint64_t)(line.outcome - window->text), user))
            return br_error_no_memory();
        br__window_drop(window, length + 1);
    }
}

static struct br_error *each_line(struct br_journal *journal, line_fn *take, void *user) {
    struct br_file file;
    struct br_buf storage = {0};
    br__file_borrow(&file, journal->fd, journal->header_length);
    struct br_window window = br__window_over(&file.stream, &storage);
    window.offset = file.offset;
    struct br_error *err = scan_lines(journal, &window, take, user);
    journal->size = window.offset;
    br__buf_release(&storage);
    return err;
}

static void replay_mark(struct br_journal *journal, const struct br_journal_line *line,
                        uint64_t offset) {
    br__buf_clear(&journal->reserved);
    journal->ended = line->type == BR_LINE_END ? *line : (struct br_journal_line){0};
    if (line->type == BR_LINE_BEGIN) {
        journal->last_boot = line->key;
        journal->begun_at = offset;
    } else if (line->state != BR_ENDED_STOPPED) {
        journal->finished_at = offset;
    }
}

static bool replay(struct br_journal *journal, const struct br_journal_line *line, uint64_t offset,
                   void *user) {
    (void)user;
    if (line->type == BR_LINE_BEGIN || line->type == BR_LINE_END) {
        replay_mark(journal, line, offset);
        return true;
    }
    struct br_journal_entry *entry = br__index_entry(&journal->index, line->key);
    if (!entry)
        return false;
    if (line->type == BR_LINE_RESERVED) {
        entry->reserved = true;
        const struct br_reservation reservation = {
            (size_t)(entry - br__index_at(&journal->index, 0)), line->version};
        br__buf_add(&journal->reserved, &reservation, sizeof reservation);
        return !journal->reserved.failed;
    }
    /* A line without an outcome says how far one attempt got, and the next may be under way. */
    entry->reserved = entry->reserved && !line->outcome_length;
    entry->verdict = line->type;
    entry->move = line->state;
    entry->version = line->version;
    entry->offset = offset & ((UINT64_C(1) << 40) - 1);
    entry->length = line->outcome_length & 0xffffff;
    return true;
}

struct br_error *br__journal_load(struct br_journal *journal) {
    if (journal->version > BR_JOURNAL_VERSION)
        return br_error_new(BR_USAGE,
                            "the journal '%s' has format %ld, which needs a newer batchrun",
                            journal->path, journal->version);
    struct br_error *err = journal->header_length ? each_line(journal, replay, NULL)
                                                  : br_error_new(BR_USAGE, "line 1 is damaged");
    if (!err && !journal->is_read_only && ftruncate(journal->fd, (off_t)journal->size) < 0)
        err = br__error_system(BR_WRITE, -errno);
    return br_error_wrap(
        err, "cannot use the journal '%s' (--restart gives it up and does everything again)",
        journal->path);
}

struct reader {
    struct br_blocks blocks;
    struct br_buf text;
};

static void release_reader(void *state) {
    br__buf_release(&((struct reader *)state)->text);
}

struct br_error *br__journal_read_outcome(const struct br_journal *journal,
                                          const struct br_journal_entry *entry,
                                          struct br_worker *worker,
                                          const struct br_value **outcome) {
    static const struct br_tool tool = {sizeof(struct reader), release_reader};
    struct br_scratch *scratch = br__scratch_of(worker);
    struct reader *reader = scratch ? br__tools_get(&scratch->tools, &tool) : NULL;
    if (!reader)
        return br_error_no_memory();
    struct br_buf *text = &reader->text;
    br__buf_clear(text);
    int status = br__blocks_copy(&reader->blocks, journal->fd, entry->offset, entry->length, text);
    if (status || !br__buf_extend(text, (size_t)entry->length + BR_PADDING))
        return status ? br_error_wrap(br__error_reading(status), "cannot read the journal")
                      : br_error_no_memory();
    struct br_json_scan scan;
    br__json_parse(&scan, text->data, text->data + entry->length, &scratch->tree);
    *outcome = scratch->tree.values;
    return !scan.fault && (*outcome)->type == BR_OBJECT
               ? NULL
               : br_error_retryable(
                     br_error_new(BR_UNREADABLE, "its outcome in the journal is damaged"));
}

bool br__journal_has_unseen(const struct br_journal *journal, enum br_verdict verdict) {
    for (size_t i = 0; i < journal->index.count; i++) {
        const struct br_journal_entry *entry = br__index_at(&journal->index, i);
        enum br_verdict kind =
            entry->verdict == BR_SENDING ? BR_IN_DOUBT : (enum br_verdict)entry->verdict;
        if (kind == verdict && !entry->times_seen && entry->move == BR_NOT_MOVED)
            return true;
    }
    return false;
}

static bool is_live(const struct br_journal *journal, const struct br_journal_entry *entry,
                    bool forget_unseen) {
    bool was_sent = journal->keeps_sent && entry->verdict != BR_FAILED;
    return entry->verdict && (!forget_unseen || entry->times_seen || was_sent);
}

struct compaction {
    struct br_draft draft;
    bool forget_unseen;
};

static bool copy_if_live(struct br_journal *journal, const struct br_journal_line *line,
                         uint64_t offset, void *user) {
    struct compaction *compaction = user;
    bool keeps = offset == journal->finished_at || offset >= journal->begun_at;
    if (line->type != BR_LINE_BEGIN && line->type != BR_LINE_END) {
        const struct br_journal_entry *entry = br__index_entry(&journal->index, line->key);
        keeps =
            entry && entry->offset == offset && is_live(journal, entry, compaction->forget_unseen);
    }
    if (keeps)
        br__journal_line_write(&compaction->draft.pending, line);
    br__draft_spill(&compaction->draft);
    return true;
}

/* The new file is locked before it gets its name, so no other run can slip in. */
static struct br_error *rewrite(struct br_journal *journal, bool forget_unseen) {
    struct compaction compaction = {.forget_unseen = forget_unseen};
    struct br_draft *draft = &compaction.draft;
    struct br_error *err = br__draft_open(draft, journal->path);
    int fd = err ? -1 : fcntl(draft->fd, F_DUPFD_CLOEXEC, 0);
    if (!err && (fd < 0 || !br__buf_extend(&draft->pending, journal->header_length) ||
                 pread(journal->fd, draft->pending.data, journal->header_length, 0) !=
                     (ssize_t)journal->header_length))
        err = br__error_system(BR_WRITE, -errno);
    if (!err) {
        flock(fd, LOCK_EX | LOCK_NB);
        fcntl(fd, F_SETFL, O_APPEND);
        err = each_line(journal, copy_if_live, &compaction);
    }
    if (!err)
        err = br__draft_publish(draft);
    if (!err && dup3(fd, journal->fd, O_CLOEXEC) < 0)
        err = br__error_system(BR_WRITE, -errno);
    if (fd >= 0)
        close(fd);
    br__draft_release(draft);
    return br_error_wrap(err, "cannot compact the journal '%s'", journal->path);
}

struct br_error *br__journal_compact(struct br_journal *journal, bool forget_unseen) {
    size_t live = 0;
    for (size_t i = 0; i < journal->index.count; i++) {
        const struct br_journal_entry *entry = br__index_at(&journal->index, i);
        live += entry->times_seen || is_live(journal, entry, forget_unseen);
    }
    /* A run that sends writes three lines for each item. */
    if (journal->is_read_only ||
        journal->line_count <= live * (journal->keeps_sent ? 4 : 2) + ALWAYS_TOLERATED_LINES)
        return NULL;
    struct br_error *err = br__journal_load(journal);
    if (!err)
        err = rewrite(journal, forget_unseen);
    br__index_release(&journal->index);
    journal->finished_at = 0;
    return err || forget_unseen ? err : br__journal_load(journal);
}
