/* Files that a run since the last complete one has moved out of the source. */
#include <unistd.h>

#include "item/entry.h"
#include "source/choice.h"

static struct br_error *add_departed(struct br_intake *intake, const struct br_account *account) {
    const struct br_value *entry = NULL;
    struct br_item *item = NULL;
    struct br_error *err =
        br__journal_read_entry(&intake->plan->journal, account, intake->worker, &entry);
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

struct br_error *br__departed_source(struct br_intake *intake, const struct br_named *named) {
    (void)named;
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
