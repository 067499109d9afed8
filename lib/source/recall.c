#include "source/recall.h"

#include <stdlib.h>
#include <unistd.h>

#include "item/content.h"
#include "item/entry.h"
#include "item/filenames.h"
#include "item/identity.h"

enum { PART_SIZE = 32 };

struct known {
    struct br_item *item;
    struct br_account account;
};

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
    struct br_error *err = br__journal_read_entry(&plan->journal, account, worker, &entry);
    if (err)
        br__item_fail(item, err);
    else
        br__entry_read(item, entry);
}

/* Not by the entry's "checked", which older journals lack. */
static bool was_only_read(const struct br_plan *plan, const struct br_item *item) {
    const struct br_content content = {.name = item->name, .relative = item->name + item->relative};
    return item->kind == BR_ITEM_FILE && !item->outcome.error &&
           item->outcome.format == br__format_named("bytes")->name &&
           !br__content_has_reader(&content, plan);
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
    bool lacks_verdict =
        plan->needs_reader && !br__plan_delivers(plan) && was_only_read(plan, item);
    item->outcome.unchecked = was_only_read(plan, item) && !item->checksum;
    if (download_is_gone || (lacks_verdict && !finishes_move) ||
        (!finishes_move && !is_final(plan, account, item))) {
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

bool br__recalls_add(struct br_recalls *recalls, struct br_item *item,
                     const struct br_account *account) {
    br__buf_add(&recalls->known, &(struct known){item, *account}, sizeof(struct known));
    return !recalls->known.failed;
}

static size_t count_of(const struct br_recalls *recalls) {
    return recalls->known.length / sizeof(struct known);
}

static void recall_part(size_t part, struct br_worker *worker, void *user) {
    struct br_recalls *recalls = user;
    const struct known *known = (void *)recalls->known.data;
    for (size_t i = part * PART_SIZE; i < BR_MIN((part + 1) * PART_SIZE, count_of(recalls)); i++)
        recall(recalls->plan, known[i].item, &known[i].account, worker);
}

void br__recalls_start(struct br_recalls *recalls, struct br_plan *plan, struct br_worker *worker) {
    recalls->plan = plan;
    recalls->share = (struct br_share){.part = recall_part,
                                       .user = recalls,
                                       .count = (count_of(recalls) + PART_SIZE - 1) / PART_SIZE};
    br__share_offer(&recalls->share, worker);
}

void br__recalls_finish(struct br_recalls *recalls, struct br_worker *worker) {
    br__share_finish(&recalls->share, worker);
    br__buf_clear(&recalls->known);
}

void br__recalls_release(struct br_recalls *recalls) {
    br__buf_release(&recalls->known);
}
