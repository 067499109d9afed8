/* Asks for the decision about one item of a post job, and acts on it. */
#include <stdlib.h>
#include <time.h>

#include "item/entry.h"
#include "journal/post/match.h"

enum { MOST_BUSY_ADDRESSES = 65536 };

struct unannounced {
    struct br_item *item;
    uint32_t number;
    uint32_t earlier_turn; /* of an entry that is used again */
};

static struct br_journal_entry *entry_at(const struct br_sender *sender, size_t number) {
    return br__index_at(&sender->journal->index, number);
}

static const struct br_delivery *delivery_of(const struct br_sender *sender, size_t number) {
    return &br__sends_delivery_of(&sender->journal->sends, number)->saved;
}

/* An outcome that cannot be read counts as such, since then the item is not repeated. */
static bool missed_expectation(struct br_sender *sender, const struct br_journal_entry *entry) {
    const struct br_value *outcome = NULL;
    struct br_error *err =
        br__journal_read_outcome(sender->journal, entry, sender->worker, &outcome);
    const struct br_value *code =
        err ? NULL : br__value_member(br__value_member(outcome, "error"), "code");
    br_error_free(err);
    return !code || br__value_is_text(code, br_code_name(BR_EXPECTATION));
}

static struct br_past past_of(struct br_sender *sender, const struct br_match *match) {
    if (!match->number)
        return (struct br_past){0};
    const struct br_journal_entry *entry = entry_at(sender, match->number);
    /* Of our own sends, only a dry run's are still under way here. It takes it that all go well. */
    enum br_verdict verdict = entry->is_under_way ? BR_GOOD : (enum br_verdict)entry->verdict;
    return (struct br_past){
        .verdict = verdict,
        .likeness = match->likeness,
        .has_changed = match->is_overwritten,
        .has_other_values = match->has_other_values,
        .missed_expectation =
            verdict == BR_IN_DOUBT && entry->length && missed_expectation(sender, entry),
        .is_of_this_run = entry->is_met,
        .is_of_other_shard = entry->is_borrowed,
        .is_unsettled = entry->is_borrowed && entry->is_under_way,
    };
}

static struct br_error *refuse_duplicate(const struct br_sender *sender,
                                         const struct br_match *match) {
    const struct br_delivery *first = delivery_of(sender, match->number);
    const char *what = "the same", *advice = "add --repeats skip if it is the same thing";
    if (match->has_other_values) {
        what = "the same key, with other values,";
        advice = "use PUT or PATCH to change it";
    } else if (first->manner != sender->delivery.manner) {
        what = "the same, under another method, body or headers,";
    } else if (match->likeness != BR_SAME_ELSEWHERE) {
        what = "the same, but for how a number or truth value is spelled,";
    }
    char when[32];
    time_t sent = br__send_at(&sender->journal->sends, match->number)->time;
    strftime(when, sizeof when, "%Y-%m-%d %H:%M:%S UTC", gmtime_r(&sent, &(struct tm){0}));
    return br_error_new(BR_DUPLICATE,
                        "%s was sent on %s from '%s'; %s, or --repeats send if it is a new one",
                        what, when, first->name, advice);
}

static struct br_error *refuse_for_now(const struct br_sender *sender, uint32_t number) {
    return br_error_retryable(br_error_new(
        BR_DUPLICATE,
        "another shard has taken up the same from '%s'; run again once that shard has ended",
        delivery_of(sender, number)->name));
}

static void link_to_entry(struct br_sender *sender, struct br_item *item, uint32_t number) {
    struct br_journal_entry *entry = entry_at(sender, number);
    entry->is_met = true;
    item->key = entry->key;
    item->salt = entry->version;
    item->has_key = item->is_send = true;
}

/* 0 when out of memory. */
static uint32_t add_entry(struct br_sender *sender) {
    struct br_journal_index *index = &sender->journal->index;
    if (!sender->next_id.high)
        arc4random_buf(&sender->next_id, sizeof sender->next_id);
    sender->next_id.low++;
    bool is_added = index->count < UINT32_MAX - 1 &&
                    br__index_entry(index, br__key_of_repeat(sender->next_id, 0));
    return is_added ? (uint32_t)index->count : 0;
}

/* Waiting for all that is under way is coarse, but only an address that comes again pays for it. */
static struct br_error *wait_for_address(struct br_sender *sender,
                                         const struct br_identity *identity) {
    struct br_hash_table *busy = &sender->busy_addresses;
    if (!busy->count || (busy->count < MOST_BUSY_ADDRESSES &&
                         !br__hash_table_find(busy, br__address_key(identity))))
        return NULL;
    br__hash_table_release(busy);
    return sender->wait(sender);
}

static struct br_error *take_address(struct br_sender *sender, const struct br_identity *identity) {
    if (sender->journal->settings->keeps_order &&
        !br__hash_table_add(&sender->busy_addresses, br__address_key(identity), 0))
        return br_error_no_memory();
    return br__match_note_overwrite(sender, identity);
}

/* A retry keeps its entry, and with it its Idempotency-Key. A new intent gets a new one. */
static uint32_t entry_to_retry(const struct br_sender *sender, const struct br_match *match,
                               enum br_fate fate) {
    if (!match->number)
        return match->refused;
    const struct br_journal_entry *entry = entry_at(sender, match->number);
    bool is_retry = fate == BR_FATE_RUN_IN_DOUBT || entry->verdict == BR_FAILED;
    bool is_same = br__is_same_request(match->likeness) && !match->is_overwritten;
    return is_retry && is_same && !entry->is_borrowed ? match->number : match->refused;
}

/* Where other shards read the journal, a retry is noted again, so that they see its new turn. */
static struct br_error *take_up(struct br_sender *sender, const struct br_candidate *candidate,
                                uint32_t number, bool is_retry) {
    const struct br_sends *sends = &sender->journal->sends;
    if (!br__siblings_share_items(sender->journal))
        return is_retry ? NULL : br__match_bind(sender, number, &candidate->identity, 0);
    if (br__entry_was_sent(entry_at(sender, number)))
        return NULL;
    const struct unannounced send = {candidate->item, number,
                                     is_retry ? br__send_at(sends, number)->turn : 0};
    struct br_error *err =
        br__match_bind(sender, number, &candidate->identity, sends->latest_turn + 1);
    if (err)
        return err;
    br__buf_add(&sender->unannounced, &send, sizeof send);
    return br__buf_error(&sender->unannounced);
}

static struct br_error *prepare_send(struct br_sender *sender, const struct br_candidate *candidate,
                                     const struct br_match *match, enum br_fate fate) {
    uint32_t retried = entry_to_retry(sender, match, fate);
    struct br_error *err = take_address(sender, &candidate->identity);
    if (err)
        return err;
    uint32_t number = retried ? retried : add_entry(sender);
    if ((err = number ? take_up(sender, candidate, number, retried) : br_error_no_memory()))
        return err;
    br__search_claim(&sender->search, number);
    link_to_entry(sender, candidate->item, number);
    entry_at(sender, number)->is_under_way = true;
    candidate->item->may_be_stored = fate == BR_FATE_RUN_IN_DOUBT;
    return NULL;
}

static struct br_error *refuse_under_stored(void) {
    return br_error_retryable(br_error_new(
        BR_UNSUPPORTED, "it is still to be sent, and a run with --stored sends nothing"));
}

struct br_error *br__sender_decide(struct br_sender *sender, const struct br_candidate *candidate,
                                   const struct br_journal_entry **carried) {
    const struct br_journal_settings *settings = sender->journal->settings;
    struct br_item *item = candidate->item;
    struct br_match match;
    *carried = NULL;
    struct br_error *err = wait_for_address(sender, &candidate->identity);
    if (err || (err = br__match_find(sender, candidate, &match)))
        return err;
    if (match.refused)
        br__search_claim(&sender->search, match.refused);
    if (match.number && !match.is_respelled)
        br__search_claim(&sender->search, match.number);
    const struct br_past past = past_of(sender, &match);
    enum br_fate fate = br__decide(&past, &settings->policy);
    if (fate == BR_FATE_DUPLICATE) {
        br__item_fail(item, refuse_duplicate(sender, &match));
    } else if (fate == BR_FATE_HOLD_BACK) {
        br__item_fail(item, refuse_for_now(sender, match.number));
    } else if (fate == BR_FATE_RUN && settings->sends_nothing) {
        br__item_fail(item, refuse_under_stored());
    } else if (fate == BR_FATE_RUN || fate == BR_FATE_RUN_IN_DOUBT) {
        err = prepare_send(sender, candidate, &match, fate);
    } else {
        link_to_entry(sender, item, match.number);
        *carried = entry_at(sender, match.number);
        item->has_key = !match.is_foreign && !(*carried)->is_borrowed;
    }
    return err;
}

/* Maps each hash of what other shards have just taken up to its send. False when out of memory. */
static bool index_taken_up(const struct br_journal *journal, struct br_hash_table *table) {
    const struct br_buf *taken_up = &journal->siblings.taken_up;
    const uint32_t *numbers = (void *)taken_up->data;
    for (size_t i = 0; i < taken_up->length / sizeof *numbers; i++) {
        const struct br_delivery *delivery =
            &br__sends_delivery_of(&journal->sends, numbers[i])->saved;
        if (delivery->destination != journal->sends.destination)
            continue;
        const struct br_send *send = br__send_at(&journal->sends, numbers[i]);
        for (enum br_chain chain = 0; chain < BR_CHAIN_COUNT; chain++) {
            const struct br_hash_key key = {.hash = br__send_hash(send, chain)};
            if (key.hash && !br__hash_table_add(table, key, numbers[i]))
                return false;
        }
    }
    return true;
}

/* The journal gets no outcome for it, so that the next run decides afresh. Takes `why`. */
static void hold_back(struct br_sender *sender, const struct unannounced *unannounced,
                      struct br_error *why) {
    br__item_fail(unannounced->item, why);
    unannounced->item->has_key = false;
    entry_at(sender, unannounced->number)->is_under_way = false;
}

static struct br_error *hold_back_if_taken(struct br_sender *sender,
                                           const struct unannounced *unannounced,
                                           const struct br_hash_table *taken_up) {
    struct br_send *send = br__send_at(&sender->journal->sends, unannounced->number);
    const uint64_t *other = NULL;
    for (enum br_chain chain = 0; !other && chain < BR_CHAIN_COUNT; chain++) {
        const struct br_hash_key key = {.hash = br__send_hash(send, chain)};
        other = key.hash ? br__hash_table_find(taken_up, key) : NULL;
    }
    if (!other)
        return NULL;
    hold_back(sender, unannounced, refuse_for_now(sender, (uint32_t)*other));
    send->turn = unannounced->earlier_turn;
    return br__match_write(sender, unannounced->number);
}

static struct br_error *hold_back_taken(struct br_sender *sender) {
    const struct br_journal_settings *settings = sender->journal->settings;
    bool sends_repeats = settings->policy.overwrites || settings->policy.repeats == BR_REPEATS_SEND;
    if (sends_repeats && !settings->key_fields)
        return NULL;
    struct br_hash_table taken_up = {0};
    struct br_error *err = index_taken_up(sender->journal, &taken_up) ? NULL : br_error_no_memory();
    const struct unannounced *sends = (void *)sender->unannounced.data;
    for (size_t i = 0; !err && i < sender->unannounced.length / sizeof *sends; i++)
        err = hold_back_if_taken(sender, &sends[i], &taken_up);
    br__hash_table_release(&taken_up);
    return err;
}

void br__sender_announce(struct br_sender *sender) {
    if (!sender->unannounced.length)
        return;
    struct br_error *err = br__journal_sync(sender->journal);
    if (!err)
        err = br__siblings_read(sender->journal, true);
    if (!err)
        err = hold_back_taken(sender);
    br__search_widen(&sender->search);
    const struct unannounced *sends = (void *)sender->unannounced.data;
    for (size_t i = 0; err && i < sender->unannounced.length / sizeof *sends; i++)
        hold_back(sender, &sends[i],
                  br_error_retryable(br_error_wrap(br_error_ref(err), "it was not sent")));
    br__buf_clear(&sender->unannounced);
    br_error_free(err);
}

void br__sender_forget(struct br_sender *sender, const struct br_item *item) {
    const struct unannounced *sends = (void *)sender->unannounced.data;
    size_t count = sender->unannounced.length / sizeof *sends;
    if (count && sends[count - 1].item == item)
        sender->unannounced.length -= sizeof *sends;
}

struct br_error *br__sender_confirm(struct br_sender *sender, const struct br_candidate *candidate,
                                    const struct br_delivery *file) {
    struct br_item *item = candidate->item;
    uint32_t number = br__match_stored(sender, candidate, file);
    if (sender->search.is_out_of_memory)
        return br_error_no_memory();
    if (!number)
        return br_error_new(BR_UNLISTED,
                            "--stored names it, but nothing like it was sent to this address");
    br__search_claim(&sender->search, number);
    link_to_entry(sender, item, number);
    const struct br_journal_entry *entry = entry_at(sender, number);
    if (entry->verdict == BR_GOOD || entry->is_borrowed)
        return NULL;
    item->outcome.attempts = 1;
    if (!br__item_render(item))
        return br_error_no_memory();
    br__journal_add_outcome(sender->journal, item, BR_NOT_MOVED, item->outcome.json,
                            item->outcome.json_length);
    return NULL;
}

struct br_error *br__sender_catch_up(struct br_sender *sender) {
    struct br_error *err = sender->wait(sender);
    br__hash_table_release(&sender->busy_addresses);
    sender->has_caught_up = true;
    return err ? err : br__journal_catch_up(sender->journal);
}

void br__sender_release(struct br_sender *sender) {
    br__search_release(&sender->search);
    br__buf_release(&sender->text);
    br__buf_release(&sender->unannounced);
    br__hash_table_release(&sender->old_repeats);
    br__hash_table_release(&sender->busy_addresses);
    br__hash_table_release(&sender->address_progress);
    br__hash_table_release(&sender->latest);
}
