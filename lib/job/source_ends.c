#include "job/source_ends.h"

#include "base/list.h"

static struct br_item *take_end(struct br_source_tally *tally) {
    struct br_item *end = tally->end;
    tally->end = NULL;
    br__list_remove(&tally->link);
    return end;
}

static void conclude(struct br_step_host *host, struct br_item *end) {
    struct br_source_tally *tally = end->tally;
    /* For lack of memory, some records may never have reached the run. */
    bool has_lost_some = tally->arrived != tally->total;
    tally->has_failed |= tally->source_failed || has_lost_some;
    tally->must_stay |= tally->source_must_stay || has_lost_some || !end->stamp.inode;
    if (!tally->has_failed && tally->delivery.state == BR_DELIVERY_OPEN)
        br__journal_add_delivery(&host->run->journal, &tally->delivery, BR_DELIVERY_ALL_GOOD);
    if (tally->must_stay)
        host->drop(host, end);
    else
        host->pass(host, end);
}

/* A step may keep its items after a stop, and then no tally would ever be complete. */
static void on_stopping(const struct br_error *reason, void *user) {
    (void)reason;
    struct br_source_ends *ends = user;
    while (!br__list_empty(&ends->waiting))
        ends->host->drop(ends->host,
                         take_end(BR_CONTAINER(ends->waiting.next, struct br_source_tally, link)));
}

void br__source_ends_open(struct br_source_ends *ends, struct br_step_host *host) {
    ends->host = host;
    br__list_init(&ends->waiting);
    br_signal_listen(br_pool_stopping(host->pool), &ends->stopping, on_stopping, ends);
}

void br__source_ends_add(struct br_source_ends *ends, struct br_item *end) {
    struct br_source_tally *tally = end->tally;
    if (br_signal_reason(br_pool_stopping(ends->host->pool))) {
        ends->host->drop(ends->host, end);
    } else if (tally->left == tally->arrived) {
        conclude(ends->host, end);
    } else {
        tally->end = end;
        br__list_append(&ends->waiting, &tally->link);
    }
}

void br__source_ends_count(struct br_source_ends *ends, const struct br_item *item,
                           bool has_settled) {
    struct br_source_tally *tally =
        item->kind == BR_ITEM_RECORD ? item->record.origin->tally : NULL;
    if (!tally)
        return;
    tally->left++;
    tally->has_failed |= !has_settled || item->outcome.error;
    tally->must_stay |=
        !has_settled || br__failure_is_open(item->outcome.error, item->outcome.status);
    if (tally->end && tally->left == tally->arrived)
        conclude(ends->host, take_end(tally));
}

void br__source_ends_finish(struct br_source_ends *ends, const struct br_item *end) {
    const struct br_source_tally *tally = end->tally;
    if (!tally->has_failed && (end->outcome.moved || end->outcome.error))
        br__journal_add_delivery(&ends->host->run->journal, &tally->delivery,
                                 end->outcome.moved ? BR_DELIVERY_ENDED : BR_DELIVERY_ALL_GOOD);
}

void br__source_ends_release(struct br_source_ends *ends) {
    br_listener_stop(&ends->stopping);
}
