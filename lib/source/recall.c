#include "source/recall.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/blocks.h"
#include "base/error.h"
#include "data/json.h"
#include "item/entry.h"
#include "item/filenames.h"
#include "item/identity.h"

enum { PART_SIZE = 64 };

struct reader {
    struct br_blocks blocks;
    struct br_buf text;
};

static void release_reader(void *state) {
    br__buf_release(&((struct reader *)state)->text);
}

/* Valid until the next call on this thread. */
static struct br_error *read_entry(const struct br_journal *journal,
                                   const struct br_account *account, struct br_worker *worker,
                                   const struct br_value **entry) {
    static const struct br_tool tool = {sizeof(struct reader), release_reader};
    struct br_scratch *scratch = br__scratch_of(worker);
    struct reader *reader = scratch ? br__scratch_tool(scratch, &tool) : NULL;
    if (!reader)
        return br_error_no_memory();
    struct br_buf *text = &reader->text;
    br__buf_clear(text);
    int status =
        br__blocks_copy(&reader->blocks, journal->fd, account->offset, account->length, text);
    if (status || !br__buf_extend(text, (size_t)account->length + BR_PADDING))
        return status ? br_error_wrap(br__error_reading(status), "cannot read the journal")
                      : br_error_no_memory();
    struct br_json_scan scan;
    br__json_parse(&scan, text->data, text->data + account->length, &scratch->tree);
    *entry = scratch->tree.values;
    return !scan.fault && (*entry)->type == BR_OBJECT
               ? NULL
               : br_error_retryable(
                     br_error_new(BR_UNREADABLE, "its entry in the journal is damaged"));
}

static bool has_arrived(const struct br_item *item, const struct br_account *account) {
    struct br_stamp stamp =
        item->outcome.moved ? br__stamp_at(item->outcome.moved) : (struct br_stamp){0};
    return stamp.inode && br__identity_version(&stamp, item->salt) == account->version;
}

static bool is_in_doubt(const struct br_account *account) {
    return account->verdict == BR_IN_DOUBT || account->verdict == BR_SENDING;
}

/* For an item that has been given the account's outcome. */
static bool is_final(const struct br_plan *plan, const struct br_account *account,
                     const struct br_item *item) {
    if (!is_in_doubt(account))
        return account->verdict == BR_GOOD;
    const struct br_error *error = item->outcome.error;
    return !plan->options.resend &&
           (!plan->repeats_safely || (error && error->code == BR_EXPECTATION));
}

static void carry(struct br_plan *plan, struct br_item *item, const struct br_account *account,
                  struct br_worker *worker) {
    item->carried = true;
    if (!account->length) {
        item->outcome.attempts = 1;
        br__item_fail(item,
                      br_error_new(BR_UNCONFIRMED,
                                   "an earlier run died while it may have been sending this"));
        return;
    }
    const struct br_value *entry = NULL;
    struct br_error *err = read_entry(&plan->journal, account, worker, &entry);
    if (err)
        br__item_fail(item, err);
    else
        br__entry_read(item, entry);
}

static void recall(struct br_plan *plan, struct br_item *item, const struct br_account *account,
                   struct br_worker *worker) {
    /* Content on standard input has nothing to be known by. */
    if (item->kind == BR_ITEM_STANDARD_INPUT)
        return;
    struct br_stamp stamp =
        item->kind == BR_ITEM_FILE ? br__stamp_at(item->name) : (struct br_stamp){0};
    if (br__identity_version(&stamp, item->salt) != account->version)
        return;
    item->may_be_stored = is_in_doubt(account);
    /* A record comes with the problems that this run found, which count if it is done again. */
    bool is_redone = item->may_be_stored && (plan->options.resend || plan->repeats_safely);
    if (is_redone && item->outcome.error)
        return;
    const char *format = item->outcome.format;
    br__item_clear_outcome(item);
    carry(plan, item, account, worker);
    item->outcome.format = item->outcome.format ? item->outcome.format : format;

    /* Killed between the copy and the removal of the original: only that is left to do. */
    bool finishes_move = account->move == BR_MOVING && has_arrived(item, account) &&
                         (plan->options.dry_run || unlink(item->name) == 0);
    if (!finishes_move) {
        free((char *)item->outcome.moved);
        item->outcome.moved = NULL;
    }
    bool download_is_gone = item->outcome.saved && !br__filename_is_saved(plan, item);
    if (download_is_gone || (!finishes_move && !is_final(plan, account, item))) {
        br__item_clear_outcome(item);
        item->outcome.format = format;
        item->carried = false;
        return;
    }
    item->stamp = stamp;
    item->outcome.resumed = true;

    if (!plan->options.move_good && !plan->options.move_failed)
        br__item_render(item);
}

struct recalling {
    struct br_plan *plan;
    struct br_recall *recalls;
    size_t count;
};

static void recall_part(size_t part, struct br_worker *worker, void *user) {
    struct recalling *all = user;
    for (size_t i = part * PART_SIZE; i < BR_MIN((part + 1) * PART_SIZE, all->count); i++)
        recall(all->plan, all->recalls[i].item, &all->recalls[i].account, worker);
}

void br__recall_items(struct br_plan *plan, struct br_recall *recalls, size_t count,
                      struct br_worker *worker) {
    br_worker_share(worker, (count + PART_SIZE - 1) / PART_SIZE, recall_part,
                    &(struct recalling){plan, recalls, count});
}

static struct br_error *add_departed(struct br_intake *intake, const struct br_account *account) {
    const struct br_value *entry = NULL;
    struct br_item *item = NULL;
    struct br_error *err = read_entry(&intake->plan->journal, account, intake->worker, &entry);
    if (err || (err = br__entry_to_item(entry, &item)))
        return err;
    if (account->move == BR_MOVING &&
        (!item->outcome.moved || access(item->outcome.moved, F_OK) < 0 ||
         access(item->name, F_OK) == 0)) {
        br__item_free(item);
        return NULL;
    }
    item->carried = item->outcome.resumed = true;

    item->outcome.index = intake->next_index++;
    return br__intake_put(intake, item);
}

/* Files that a run since the last complete one has moved out of the source. */
struct br_error *br__departed_source(struct br_intake *intake, const char *name) {
    (void)name;
    const struct br_journal *journal = &intake->plan->journal;
    struct br_error *err = NULL;
    for (size_t i = 0; !err && i < journal->ledger.count; i++) {
        const struct br_account *account = br__ledger_at(&journal->ledger, i);
        if (account->move != BR_NOT_MOVED && !account->meetings &&
            account->offset > journal->finished_at)
            err = add_departed(intake, account);
    }
    return err;
}
