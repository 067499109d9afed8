/* Rewriting a journal without what no longer matters. This also brings it to the newest format. */
#include "base/draft.h"
#include "base/error.h"
#include "journal/journal.h"
#include "journal/post/latest.h"

enum { ALWAYS_TOLERATED_LINES = 100 };

struct compaction {
    enum br_forget forget;
    struct br_hash_table latest;
};

/* A POST is remembered for ever. What another request has overwritten since is not. */
static bool is_live_send(const struct br_journal *journal, const struct compaction *compaction,
                         size_t number) {
    const struct br_journal_entry *entry = br__index_at(&journal->index, number);
    const struct br_known_delivery *known = br__sends_delivery_of(&journal->sends, number);
    if (!br__journal_entry_is_ours(journal, number))
        return true;
    if (compaction->forget == BR_FORGET_DESTINATION)
        return false;
    if (!known)
        return true;
    bool has_ended = known->saved.state == BR_DELIVERY_ENDED;
    if (!br__entry_was_sent(entry))
        return !has_ended;
    bool can_be_replaced = known->saved.key_fields || (known->saved.overwrites && has_ended);
    return !can_be_replaced ||
           br__latest_send(&compaction->latest, &journal->sends, number) == number;
}

static bool is_live_without_sends(const struct br_journal *journal,
                                  const struct compaction *compaction,
                                  const struct br_delivery *delivery) {
    if (compaction->forget == BR_FORGET_DESTINATION &&
        delivery->destination == journal->sends.destination)
        return false;
    bool stands_for_destination = !delivery->source;
    bool leads_other_shards = delivery->generation && delivery->state != BR_DELIVERY_ENDED;
    return stands_for_destination || leads_other_shards;
}

/* Marks the live entries and deliveries, and gives the number of their lines. */
static size_t mark_live(struct br_journal *journal, const struct compaction *compaction) {
    bool is_of_posts = br__journal_is_of(journal, BR_ACTION_POST);
    size_t lines = 0;
    for (size_t number = 1; number <= journal->index.count; number++) {
        struct br_journal_entry *entry = br__index_at(&journal->index, number);
        if (is_of_posts)
            entry->is_live = entry->verdict && is_live_send(journal, compaction, number);
        else
            entry->is_live =
                entry->is_met || (entry->verdict && compaction->forget != BR_FORGET_UNSEEN);
        struct br_known_delivery *delivery = br__sends_delivery_of(&journal->sends, number);
        if (entry->is_live && delivery) {
            lines++;
            delivery->is_live = true;
        }
        lines += entry->is_live;
    }
    for (size_t number = 1; number <= br__delivery_count(&journal->sends); number++) {
        struct br_known_delivery *known = br__delivery_at(&journal->sends, number);
        known->is_live |= is_live_without_sends(journal, compaction, &known->saved);
        lines += known->is_live;
    }
    return lines;
}

static struct br_error *keeps(struct br_journal *journal, const struct br_journal_line *line,
                              uint64_t offset, bool *is_kept) {
    if (line->type == BR_LINE_BEGIN || line->type == BR_LINE_END) {
        *is_kept = offset == journal->finished_at || offset >= journal->begun_at;
    } else if (line->type == BR_LINE_DELIVERY) {
        const struct br_hash_key id = {.hash = line->key.high};
        const uint64_t *number = br__hash_table_find(&journal->sends.by_id, id);
        const struct br_known_delivery *known =
            number ? br__delivery_at(&journal->sends, *number) : NULL;
        *is_kept = known && known->is_live && known->offset == offset;
    } else {
        const struct br_journal_entry *entry = br__index_entry(&journal->index, line->key);
        if (!entry)
            return br_error_no_memory();
        *is_kept = entry->is_live && (line->type == BR_LINE_SEND || entry->offset == offset);
    }
    return NULL;
}

static struct br_error *copy_if_live(struct br_journal *journal, const struct br_journal_line *line,
                                     uint64_t offset, void *draft) {
    bool is_kept = false;
    struct br_error *err = keeps(journal, line, offset, &is_kept);
    if (is_kept)
        br__journal_line_write(&((struct br_draft *)draft)->pending, line);
    br__draft_spill(draft);
    return err;
}

static struct br_error *copy_live_lines(struct br_journal *journal, struct br_draft *draft,
                                        void *user) {
    (void)user;
    journal->read_to = journal->header_length;
    return br__journal_each_line(journal, copy_if_live, draft);
}

static struct br_error *rewrite(struct br_journal *journal, enum br_forget forget, size_t live) {
    /* The outcomes of this run have been written, but not read back. */
    struct br_error *err = forget == BR_FORGET_UNSEEN ? br__journal_catch_up(journal) : NULL;
    if (journal->version < BR_JOURNAL_VERSION && journal->ended.type)
        journal->header.old_end = journal->ended.state;
    if (forget == BR_FORGET_DESTINATION && journal->old_entries_are_ours) {
        journal->header.action = 0;
        journal->old_entries_are_ours = false;
    }
    bool forgets_all = forget == BR_FORGET_DESTINATION && !live;
    if (!err)
        err = br__journal_replace(journal, forgets_all ? NULL : copy_live_lines, NULL);
    if (err)
        return br_error_wrap(err, "cannot rewrite the journal '%s'", journal->path);
    return forget == BR_FORGET_UNSEEN ? NULL : br__journal_load(journal);
}

struct br_error *br__journal_compact(struct br_journal *journal, enum br_forget forget) {
    if (journal->is_read_only)
        return NULL;
    struct compaction compaction = {.forget = forget};
    if (forget != BR_FORGET_DESTINATION && !br__latest_sends_find(&compaction.latest, journal))
        return br_error_no_memory();
    size_t live = mark_live(journal, &compaction);
    br__hash_table_release(&compaction.latest);
    bool is_due = journal->version < BR_JOURNAL_VERSION || forget == BR_FORGET_DESTINATION ||
                  journal->lines_read + (journal->has_begun ? journal->lines_added : 0) >
                      2 * live + ALWAYS_TOLERATED_LINES;
    return is_due ? rewrite(journal, forget, live) : NULL;
}
