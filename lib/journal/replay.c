/* Reading what runs have left in a journal. */
#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/blocks.h"
#include "base/error.h"
#include "format/json/json.h"
#include "journal/journal.h"

struct reservation {
    size_t number;
    uint64_t version;
};

/* Gives the length of the line at the start of the window. *is_whole unless its end is missing. */
static struct br_error *find_line(struct br_window *window, size_t *length, bool *is_whole) {
    const char *end;
    while (!(end = memchr(window->text, '\n', window->length)) && !window->ended &&
           window->length < BR_LONGEST_LINE) {
        struct br_error *err = br__window_extend(window, BR_LONGEST_LINE);
        if (err)
            return err;
    }
    *is_whole = end;
    *length = end ? (size_t)(end - window->text) : window->length;
    return NULL;
}

/* A power cut can leave holes in what was not synced yet, and so only in the very last run. */
static bool is_lost_tail(const struct br_journal *journal, struct br_window *window,
                         size_t length) {
    if (!memchr(window->text, '\0', length) || !br__journal_has_seen_reboot(journal))
        return false;
    for (bool is_whole = true; is_whole && length < window->length;) {
        br__window_drop(window, length + 1);
        struct br_error *err = find_line(window, &length, &is_whole);
        br_error_free(err);
        struct br_journal_line line;
        if (err ||
            (br__journal_line_read(&line, window->text, length) && line.type == BR_LINE_BEGIN))
            return false;
    }
    return !journal->ended.type;
}

static struct br_error *scan_lines(struct br_journal *journal, struct br_window *window,
                                   br_line_fn *take, void *user) {
    for (;; journal->lines_read++) {
        journal->read_to = window->offset;
        size_t length;
        bool is_whole;
        struct br_error *err = find_line(window, &length, &is_whole);
        if (err || (!is_whole && window->ended))
            return err;
        struct br_journal_line line;
        if (!is_whole || !br__journal_line_read(&line, window->text, length)) {
            if (is_lost_tail(journal, window, length))
                return NULL;
            return br_error_new(BR_USAGE, "line %" PRIu64 " is damaged", journal->lines_read + 2);
        }
        uint64_t offset = window->offset + (uint64_t)(line.text - window->text);
        if ((err = take(journal, &line, offset, user)))
            return err;
        br__window_drop(window, length + 1);
    }
}

struct br_error *br__journal_each_line(struct br_journal *journal, br_line_fn *take, void *user) {
    struct br_file file;
    struct br_buf storage = {0};
    br__file_borrow(&file, journal->fd, journal->read_to);
    struct br_window window = br__window_over(&file.stream, &storage);
    window.offset = file.offset;
    struct br_error *err = scan_lines(journal, &window, take, user);
    br__buf_release(&storage);
    return err;
}

static void replay_run_mark(struct br_journal *journal, const struct br_journal_line *line,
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

static void replay_verdict(struct br_journal *journal, struct br_journal_entry *entry,
                           const struct br_journal_line *line, uint64_t offset) {
    br__sends_set_verdict(&journal->sends, entry, br__index_number(&journal->index, entry),
                          line->type);
    /* A line without an outcome says how far one attempt got, and the next may be under way. */
    entry->is_reserved = entry->is_reserved && !line->length;
    entry->is_under_way = false;
    entry->move = line->state;
    entry->version = line->version;
    entry->offset = offset & ((UINT64_C(1) << 40) - 1);
    entry->length = line->length & 0xffffff;
}

static struct br_error *replay(struct br_journal *journal, const struct br_journal_line *line,
                               uint64_t offset, void *user) {
    (void)user;
    if (line->type == BR_LINE_BEGIN || line->type == BR_LINE_END) {
        replay_run_mark(journal, line, offset);
        return NULL;
    }
    if (line->type == BR_LINE_DELIVERY)
        return br__sends_read_delivery(&journal->sends, line, offset);
    struct br_journal_entry *entry = br__index_entry(&journal->index, line->key);
    if (!entry)
        return br_error_no_memory();
    size_t number = br__index_number(&journal->index, entry);
    if (line->type == BR_LINE_SEND)
        return br__sends_read(&journal->sends, line, entry, number);
    if (line->type != BR_LINE_RESERVED) {
        replay_verdict(journal, entry, line, offset);
    } else if (!journal->has_begun) {
        entry->is_reserved = true;
        br__buf_add(&journal->reserved, &(struct reservation){number, line->version},
                    sizeof(struct reservation));
    }
    return br__buf_error(&journal->reserved);
}

/* After a reboot the last intents may be lost, so whatever was reserved may have been sent. */
static void doubt_reserved(struct br_journal *journal) {
    const struct reservation *reserved = (void *)journal->reserved.data;
    for (size_t i = 0; i < journal->reserved.length / sizeof *reserved; i++) {
        struct br_journal_entry *entry = br__index_at(&journal->index, reserved[i].number);
        const struct br_journal_line line = {.type = BR_SENDING,
                                             .state = BR_NOT_MOVED,
                                             .key = entry->key,
                                             .version = reserved[i].version};
        if (!entry->is_reserved)
            continue;
        replay_verdict(journal, entry, &line, journal->read_to);
        br__journal_add(journal, &line);
    }
}

struct br_error *br__journal_catch_up(struct br_journal *journal) {
    if (journal->is_read_only)
        return NULL;
    struct br_error *err = br__journal_flush(journal);
    return err ? err : br__journal_each_line(journal, replay, NULL);
}

static struct br_error *load(struct br_journal *journal) {
    if (!journal->version)
        return br_error_new(BR_USAGE, "line 1 is damaged or missing");
    journal->read_to = journal->header_length;
    journal->lines_read = 0;
    struct br_error *err = br__journal_each_line(journal, replay, NULL);
    if (err)
        return err;
    if (!journal->is_read_only && ftruncate(journal->fd, (off_t)journal->read_to) < 0)
        return br__error_system(BR_WRITE, -errno);
    if (!journal->reserved.length || !br__journal_has_seen_reboot(journal))
        return NULL;
    doubt_reserved(journal);
    return br__journal_catch_up(journal);
}

struct br_error *br__journal_load(struct br_journal *journal) {
    if (journal->version > BR_JOURNAL_VERSION)
        return br_error_new(BR_USAGE,
                            "the journal '%s' has format %ld, which needs a newer batchrun",
                            journal->path, journal->version);
    return br_error_wrap(
        load(journal),
        "cannot use the journal '%s' (if you move it away, everything is done again)",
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
    if (status)
        return br_error_wrap(br__error_reading(status), "cannot read the journal");
    if (!br__buf_extend(text, (size_t)entry->length + BR_PADDING))
        return br_error_no_memory();
    struct br_json_scan scan;
    br__json_parse(&scan, text->data, text->data + entry->length, &scratch->tree);
    *outcome = scratch->tree.values;
    if (scan.fault || (*outcome)->type != BR_OBJECT)
        return br_error_retryable(
            br_error_new(BR_UNREADABLE, "its entry in the journal is damaged"));
    return NULL;
}

bool br__journal_entry_is_ours(const struct br_journal *journal, size_t number) {
    if (br__index_at(&journal->index, number)->is_borrowed)
        return false;
    if (!br__journal_is_of(journal, BR_ACTION_POST))
        return true;
    const struct br_known_delivery *delivery = br__sends_delivery_of(&journal->sends, number);
    return delivery ? delivery->saved.destination == journal->sends.destination
                    : journal->old_entries_are_ours;
}

bool br__journal_has_unseen_doubt(const struct br_journal *journal) {
    for (size_t i = 1; i <= journal->index.count; i++) {
        const struct br_journal_entry *entry = br__index_at(&journal->index, i);
        if (!br__entry_is_doubtful(entry) || entry->is_met || entry->move != BR_NOT_MOVED ||
            !br__journal_entry_is_ours(journal, i))
            continue;
        /* What is sent anew on every run leaves no doubt behind. */
        const struct br_known_delivery *delivery = br__sends_delivery_of(&journal->sends, i);
        if (!delivery || !delivery->saved.overwrites)
            return true;
    }
    return false;
}
