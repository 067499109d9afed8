#include <stdlib.h>

#include "base/error.h"
#include "http/url.h"
#include "item/identity.h"
#include "source/recall.h"

#define HEAVIEST_BATCH (4 * BR_MIB)

struct br_batch *br__intake_take_batch(struct br_intake *intake) {
    br__recall_items(intake->plan, (void *)intake->recalls.data,
                     intake->recalls.length / sizeof(struct br_recall), intake->worker);
    intake->recalls.length = intake->weight = 0;
    struct br_batch *batch = intake->batch ? intake->batch : br_batch_new(0, NULL);
    intake->batch = NULL;
    return batch;
}

/* The next batch is made while the loop works on this one. */
static struct br_error *send_batch(struct br_intake *intake) {
    struct br_batch *batch = br__intake_take_batch(intake);
    struct br_error *err = br__bridge_wait(intake->bridge);
    if (err) {
        br_batch_free(batch);
        return err;
    }
    br_batch_free(intake->sent);
    intake->sent = batch;
    br__bridge_start(intake->bridge, intake->hand_over, intake);
    return NULL;
}

struct br_error *br__intake_flush(struct br_intake *intake) {
    struct br_error *err = intake->batch ? send_batch(intake) : NULL;
    return err ? err : br__bridge_wait(intake->bridge);
}

struct br_error *br__intake_put(struct br_intake *intake, struct br_item *item) {
    if (!intake->batch && !(intake->batch = br_batch_new(intake->most, br__item_free))) {
        intake->recalls.length = 0;
        br__item_free(item);
        return br_error_no_memory();
    }

    intake->batch->items[intake->batch->count++] = item;
    intake->weight += item->weight;
    return intake->batch->count == intake->most || intake->weight >= HEAVIEST_BATCH
               ? send_batch(intake)
               : NULL;
}

struct br_slab **br__intake_slab(struct br_intake *intake) {
    return br__plan_delivers(intake->plan) ? NULL : &intake->slab;
}

static bool keeps_journal(const struct br_intake *intake) {
    return intake->plan->journal.path && !intake->only_counts;
}

bool br__intake_needs_keys(const struct br_intake *intake) {
    return keeps_journal(intake) || intake->plan->options.shard.count;
}

static struct br_error *meet(struct br_intake *intake, struct br_item *item) {
    struct br_account *account = br__ledger_meet(&intake->plan->journal.ledger, item->key);
    if (!account)
        return br_error_no_memory();
    item->key = account->key;
    item->has_key = true;
    /* What was run or sent stays done, whatever a checksum list says later. */
    if (!br__plan_delivers(intake->plan))
        item->salt = br__identity_salt(item->checksum);
    if (account->verdict && (account->verdict != BR_FAILED || account->move == BR_MOVING))
        br__buf_add(&intake->recalls, &(struct br_recall){item, *account},
                    sizeof(struct br_recall));
    return br__buf_error(&intake->recalls);
}

struct br_error *br__intake_add(struct br_intake *intake, struct br_item *item,
                                struct br_key shard_key) {
    if (!item)
        return br_error_no_memory();
    const struct br_shard *shard = &intake->plan->options.shard;
    item->outcome.index = intake->next_index++;
    bool is_ours = !shard->count || shard_key.low % shard->count == shard->number % shard->count;
    struct br_error *err = is_ours && keeps_journal(intake) ? meet(intake, item) : NULL;
    if (!err && is_ours)
        return br__intake_put(intake, item);
    br__item_free(item);
    return err;
}

struct br_error *br__intake_add_named(struct br_intake *intake, struct br_item *item,
                                      const char *text) {
    struct br_key key = br__intake_needs_keys(intake) ? br__key_of_text(text) : (struct br_key){0};
    if (item)
        item->key = key;
    return br__intake_add(intake, item, key);
}

struct br_error *br__intake_add_break(struct br_intake *intake, const char *name,
                                      struct br_error *cause) {
    if (!cause || cause->code == BR_CANCELLED)
        return cause;
    struct br_error *reason = br_worker_check(intake->worker);
    struct br_item *item = reason
                               ? NULL
                               : br__item_new(br__url_has_scheme(name) ? BR_ITEM_URL : BR_ITEM_FILE,
                                              name, strlen(name));
    if (!item)
        return br__error_first(reason, cause);
    intake->broke_off = true;
    item->outcome.index = intake->next_index++;
    br__item_fail(item, cause);
    return br__intake_put(intake, item);
}

void br__intake_release(struct br_intake *intake) {
    br_batch_free(intake->batch);
    br_batch_free(intake->sent);
    br__slab_release(intake->slab);
    br__buf_release(&intake->recalls);
    br__locator_release(&intake->locator);
    br__filenames_release(&intake->names);
    free(intake->journal_folder);
    free(intake->met);
    br__bridge_free(intake->bridge);
    br__plan_release(intake->plan);
}
