/* Files that a run since the last complete one has moved out of the source. */
#include <unistd.h>

#include "item/entry.h"
#include "source/choice.h"
#include "source/post/sending.h"

static struct br_error *add_moved(struct br_intake *intake, const struct br_journal_entry *entry) {
    const struct br_value *outcome = NULL;
    struct br_item *item = NULL;
    struct br_error *err =
        br__journal_read_outcome(&intake->run->journal, entry, intake->worker, &outcome);
    if (err || (err = br__entry_to_item(outcome, &item)))
        return err;
    if (entry->move == BR_MOVING &&
        (!item->outcome.moved || access(item->outcome.moved, F_OK) < 0 ||
         access(item->name, F_OK) == 0)) {
        br__item_free(item);
        return NULL;
    }
    item->carried = item->outcome.resumed = true;
    item->outcome.index = intake->next_index++;
    return br__intake_put(intake, item);
}

struct br_error *br__moved_files_source(struct br_intake *intake, const struct br_named *named) {
    (void)named;
    const struct br_journal *journal = &intake->run->journal;
    if (!journal->path || !journal->settings->resume || intake->settings->cuts_records)
        return NULL;
    struct br_error *err = br__sending_end(intake, NULL);
    for (size_t i = 1; !err && i <= journal->index.count; i++) {
        const struct br_journal_entry *entry = br__index_at(&journal->index, i);
        if (entry->move != BR_NOT_MOVED && !entry->is_met &&
            br__journal_entry_is_ours(journal, i) && entry->offset > journal->finished_at)
            err = add_moved(intake, entry);
    }
    return err;
}
