#include "journal/carry_over.h"

#include <stdlib.h>
#include <unistd.h>

#include "http/upload.h"
#include "item/content.h"
#include "item/entry.h"
#include "item/filenames.h"
#include "journal/decision.h"
#include "journal/identity.h"

enum { PART_SIZE = 32 };

struct known {
    struct br_item *item;
    struct br_journal_entry entry;
};

static void read_outcome(const struct br_journal *journal, struct br_item *item,
                         const struct br_journal_entry *entry, struct br_worker *worker) {
    if (!entry->length) {
        const char *why = entry->is_borrowed
                              ? "another shard has sent it, and has no confirmation"
                              : "an earlier run died while it may have been sending this";
        item->outcome.attempts = 1;
        if (!entry->is_borrowed || entry->verdict != BR_GOOD)
            br__item_fail(item, br_error_new(BR_UNCONFIRMED, "%s", why));
        return;
    }
    const struct br_value *outcome = NULL;
    struct br_error *err = br__journal_read_outcome(journal, entry, worker, &outcome);
    if (err)
        br__item_fail(item, err);
    else
        br__entry_read(item, outcome);
    /* A run that had no memory left could not say so, but its verdict shows the doubt. */
    const struct br_error *error = item->outcome.error;
    if (!err && entry->verdict == BR_IN_DOUBT && error && error->code == BR_TOO_LARGE)
        br__item_overrule(item, br__upload_doubt(br_error_ref(error), false));
}

/* Anything else at the old name is a new file, which has come since the move. */
static bool is_same_content(const struct br_item *item, const struct br_stamp *moved,
                            struct br_worker *worker) {
    uint64_t here = 0, there = 1;
    struct br_error *err = br__digest_of_file(item->name, worker, &item->stamp, &here);
    if (!err)
        err = br__digest_of_file(item->outcome.moved, worker, moved, &there);
    br_error_free(err);
    return !err && here == there;
}

static void look_for_copy(struct br_past *past, const struct br_item *item,
                          struct br_worker *worker) {
    struct br_stamp moved = br__stamp_at(item->outcome.moved);
    past->has_arrived = moved.inode && is_same_content(item, &moved, worker);
    past->has_changed = moved.inode && !past->has_arrived && !item->is_send;
}

static bool was_read_as_bytes(const struct br_item *item) {
    return item->kind == BR_ITEM_FILE && item->outcome.format == br__bytes_format.name;
}

/* NULL if its name calls for no format. */
static const struct br_format *format_now(const struct br_check_settings *check,
                                          const struct br_item *item) {
    const struct br_content content = br__content_of_item(item);
    return br__content_choose(&content, check->reader).format;
}

/* Older journals lack the outcome's "checked", and have bytes for whatever had no reader. */
static bool was_only_read(const struct br_check_settings *check, const struct br_item *item) {
    return item->outcome.unchecked ||
           (was_read_as_bytes(item) && format_now(check, item) != &br__bytes_format);
}

static bool lacks_check(const struct br_check_settings *check, const struct br_item *item) {
    if (!was_only_read(check, item))
        return false;
    return check->needs_reader || (was_read_as_bytes(item) && format_now(check, item));
}

static bool result_is_gone(const struct br_journal *journal, const struct br_item *item) {
    const struct br_journal_settings *settings = journal->settings;
    /* No journal holds a file's keys, and its verdict depends on the files before it too. */
    if (settings->check->reader->key.count && !settings->sources->cuts_records)
        return true;
    if (item->outcome.output)
        return !br__stamp_at(item->outcome.output).inode;
    if (item->outcome.saved)
        return !journal->mirror || !br__filename_is_saved(journal->mirror, item);
    return settings->action == BR_ACTION_CHECK && lacks_check(settings->check, item);
}

/* Leaves the earlier outcome in `item`, unless the item has changed since. */
static struct br_past look_back(const struct br_journal *journal, struct br_item *item,
                                const struct br_journal_entry *entry, struct br_worker *worker) {
    struct br_past past = {.verdict = (enum br_verdict)entry->verdict};
    if (item->kind == BR_ITEM_FILE && !item->is_send)
        item->stamp = br__stamp_at(item->name);
    /* Content in a pipe has nothing to be known by, and a file that was moved away is gone. */
    past.has_changed = !item->is_send && (item->kind == BR_ITEM_PIPE || entry->move == BR_MOVED ||
                                          br__item_version(item) != entry->version);
    if (past.has_changed)
        return past;
    read_outcome(journal, item, entry, worker);
    const struct br_error *error = item->outcome.error;
    past.missed_expectation = error && error->code == BR_EXPECTATION;
    if (entry->move == BR_MOVING && item->outcome.moved && item->has_key)
        look_for_copy(&past, item, worker);
    past.result_is_gone = result_is_gone(journal, item);
    return past;
}

/* The sender hands on only those items that it has decided not to send. */
static enum br_fate decide(const struct br_journal_settings *settings, const struct br_item *item,
                           const struct br_past *past) {
    if (item->is_send && !past->has_arrived)
        return BR_FATE_CARRY_OVER;
    return br__decide(past, &settings->policy);
}

static void carry_over(const struct br_journal *journal, struct br_item *item,
                       const struct br_journal_entry *entry, struct br_worker *worker) {
    const struct br_journal_settings *settings = journal->settings;
    const char *format = item->outcome.format;
    struct br_past past = look_back(journal, item, entry, worker);
    enum br_fate fate = decide(settings, item, &past);
    if (fate == BR_FATE_FINISH_MOVE && !settings->dry_run && unlink(item->name) < 0) {
        past.has_arrived = false;
        fate = decide(settings, item, &past);
    }
    item->may_be_stored = fate != BR_FATE_RUN && br__verdict_is_doubtful(past.verdict);
    if (fate == BR_FATE_RUN || fate == BR_FATE_RUN_IN_DOUBT) {
        br__item_clear_outcome(item);
        item->outcome.format = format;
        item->stamp = (struct br_stamp){0};
        return;
    }
    if (fate != BR_FATE_FINISH_MOVE) {
        free((char *)item->outcome.moved);
        item->outcome.moved = NULL;
    }
    if (!item->outcome.format)
        item->outcome.format = format;
    item->outcome.unchecked = was_only_read(settings->check, item) && !item->checksum;
    item->carried = item->outcome.resumed = true;
}

bool br__known_items_add(struct br_known_items *items, struct br_item *item,
                         const struct br_journal_entry *entry) {
    bool needs_no_outcome =
        item->outcome.error || (entry->verdict == BR_FAILED && entry->move != BR_MOVING);
    if (entry->is_under_way)
        item->carried = item->outcome.resumed = true; /* a dry run takes it that all goes well */
    else if (entry->verdict && !needs_no_outcome)
        br__buf_add(&items->known, &(struct known){item, *entry}, sizeof(struct known));
    else
        item->may_be_stored = br__entry_is_doubtful(entry);
    return !items->known.failed;
}

static size_t count_of(const struct br_known_items *items) {
    return items->known.length / sizeof(struct known);
}

static void carry_part_over(size_t part, struct br_worker *worker, void *user) {
    struct br_known_items *items = user;
    const struct known *known = (void *)items->known.data;
    for (size_t i = part * PART_SIZE; i < BR_MIN((part + 1) * PART_SIZE, count_of(items)); i++)
        carry_over(items->journal, known[i].item, &known[i].entry, worker);
}

void br__carry_over_start(struct br_known_items *items, const struct br_journal *journal,
                          struct br_worker *worker) {
    items->journal = journal;
    items->share = (struct br_share){.part = carry_part_over,
                                     .user = items,
                                     .count = (count_of(items) + PART_SIZE - 1) / PART_SIZE};
    br__share_offer(&items->share, worker);
}

void br__carry_over_finish(struct br_known_items *items, struct br_worker *worker) {
    br__share_finish(&items->share, worker);
    br__buf_clear(&items->known);
}

void br__known_items_release(struct br_known_items *items) {
    br__buf_release(&items->known);
}
