/* Three batches exist at once: one is filled, one is looked up, and one is with the loop. */
#include <stdlib.h>

#include "base/error.h"
#include "http/url.h"
#include "journal/identity.h"
#include "source/source.h"

#define HEAVIEST_BATCH (4 * BR_MIB)

static struct br_batch *take_looked_up(struct br_intake *intake) {
    struct br_batch *batch = intake->looked_up;
    br__carry_over_finish(&intake->looking_up, intake->worker);
    intake->looked_up = NULL;
    return batch;
}

/* Moves each batch one stage on. */
static struct br_error *advance(struct br_intake *intake) {
    br__sender_announce(&intake->sender);
    struct br_batch *ready = take_looked_up(intake);
    struct br_known_items emptied = intake->looking_up;
    intake->looking_up = intake->filling;
    intake->filling = emptied;
    intake->looked_up = intake->batch;
    intake->batch = NULL;
    intake->weight = 0;
    br__carry_over_start(&intake->looking_up, &intake->run->journal, intake->worker);
    struct br_error *err = ready ? br__bridge_wait(intake->bridge) : NULL;
    if (!ready || err) {
        br_batch_free(ready);
        return err;
    }
    br_batch_free(intake->sent);
    intake->sent = ready;
    br__bridge_start(intake->bridge, intake->hand_over, intake);
    return NULL;
}

struct br_error *br__intake_flush(struct br_intake *intake) {
    struct br_error *err = NULL;
    while (!err && (intake->batch || intake->looked_up))
        err = advance(intake);
    return err ? err : br__bridge_wait(intake->bridge);
}

struct br_error *br__intake_end(struct br_intake *intake, struct br_error *err,
                                struct br_batch **last) {
    if (!err)
        err = advance(intake);
    struct br_batch *batch = take_looked_up(intake);
    if ((err = br__error_first(err, br__bridge_wait(intake->bridge)))) {
        br_batch_free(batch);
        return err;
    }
    if (!(*last = batch ? batch : br_batch_new(0, NULL)))
        return br_error_no_memory();
    (*last)->last = true;
    return NULL;
}

struct br_error *br__intake_put_known(struct br_intake *intake, struct br_item *item,
                                      const struct br_journal_entry *entry) {
    if ((!intake->batch && !(intake->batch = br_batch_new(intake->most, br__item_free))) ||
        (entry && !br__known_items_add(&intake->filling, item, entry))) {
        br__sender_forget(&intake->sender, item);
        br__item_free(item);
        return br_error_no_memory();
    }
    intake->batch->items[intake->batch->count++] = item;
    intake->weight += item->weight;
    if (intake->batch->count < intake->most && intake->weight < HEAVIEST_BATCH)
        return NULL;
    /* A batch that has nothing to look up need not wait for the next. */
    struct br_error *err = advance(intake);
    return err || intake->looking_up.known.length ? err : advance(intake);
}

struct br_error *br__intake_put(struct br_intake *intake, struct br_item *item) {
    return br__intake_put_known(intake, item, NULL);
}

struct br_slabs *br__intake_slab(struct br_intake *intake) {
    return intake->settings->items_may_wait ? NULL : &intake->slab;
}

static bool keeps_journal(const struct br_intake *intake) {
    return intake->run->journal.path && !intake->only_counts;
}

bool br__intake_needs_keys(const struct br_intake *intake) {
    return keeps_journal(intake) || intake->settings->shard.count;
}

bool br__intake_owns(const struct br_intake *intake, uint64_t hash) {
    const struct br_shard *shard = &intake->settings->shard;
    return !shard->count || hash % shard->count == shard->number % shard->count;
}

struct br_error *br__intake_put_by_key(struct br_intake *intake, struct br_item *item) {
    /* A post journal hears only of what the sender has matched. */
    if (!keeps_journal(intake) || intake->settings->sends)
        return br__intake_put(intake, item);
    const struct br_journal_entry *entry = br__index_see(&intake->run->journal.index, item->key);
    if (!entry) {
        br__item_free(item);
        return br_error_no_memory();
    }
    item->key = entry->key;
    item->has_key = true;
    /* What was run or sent stays done, whatever a checksum list says later. */
    if (!intake->settings->items_may_wait && item->checksum)
        item->salt = br__identity_salt(item->checksum);
    item->salt ^= intake->run->journal.settings->depends;
    return br__intake_put_known(intake, item, entry);
}

bool br__intake_admit(struct br_intake *intake, struct br_item *item, struct br_key shard_key) {
    item->outcome.index = intake->next_index++;
    if (intake->is_confirming || br__intake_owns(intake, shard_key.low))
        return true;
    br__item_free(item);
    return false;
}

struct br_error *br__intake_add_named(struct br_intake *intake, struct br_item *item,
                                      const char *text) {
    if (!item)
        return br_error_no_memory();
    if (br__intake_needs_keys(intake))
        item->key = br__key_of_text(text);
    return br__intake_admit(intake, item, item->key) ? br__intake_put_by_key(intake, item) : NULL;
}

struct br_error *br__intake_add_break(struct br_intake *intake, const char *name,
                                      struct br_error *cause) {
    if (!cause || cause->code == BR_CANCELLED)
        return cause;
    struct br_error *reason = br_worker_check(intake->worker);
    enum br_item_kind kind = br__url_has_scheme(name) ? BR_ITEM_URL : BR_ITEM_FILE;
    struct br_item *item = reason ? NULL : br__item_new(kind, name, strlen(name));
    if (!item)
        return br__error_first(reason, cause);
    item->kind = BR_ITEM_BROKEN_SOURCE;
    intake->broke_off = true;
    item->outcome.index = intake->next_index++;
    br__item_fail(item, cause);
    return br__intake_put(intake, item);
}

void br__intake_release(struct br_intake *intake) {
    br_batch_free(intake->batch);
    br_batch_free(intake->sent);
    br__slabs_release(&intake->slab);
    br__known_items_release(&intake->filling);
    br__known_items_release(&intake->looking_up);
    br__locator_release(&intake->locator);
    br__sender_release(&intake->sender);
    br__buf_release(&intake->slow_files);
    br__places_release(&intake->places);
    br__key_set_release(&intake->used_keys);
    free(intake->met);
    br__bridge_free(intake->bridge);
    br__run_state_release(intake->run);
}
