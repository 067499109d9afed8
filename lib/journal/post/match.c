/* Finds what the journal has for one item of a post job, asks for the decision, and acts on it. */
#include <stdlib.h>
#include <time.h>

#include "item/entry.h"
#include "journal/post/latest.h"
#include "journal/post/sender.h"

enum { MOST_BUSY_ADDRESSES = 65536 };

/* In `address_progress`: this run sends something there, so all that follows must go too. */
#define ADDRESS_REWRITTEN UINT64_MAX

struct match {
    uint32_t number;  /* of the entry that decides; 0 for none */
    uint32_t refused; /* of an entry to use again if the item is sent; 0 for none */
    enum br_likeness likeness;
    bool is_overwritten, has_other_values;
    bool is_respelled; /* the entry must stay free for a record that is spelled as it was */
    bool is_foreign; /* the entry is another source's, and must not hear what becomes of this one */
};

static struct br_journal *journal_of(const struct br_sender *sender) {
    return sender->search.journal;
}

static struct br_journal_entry *entry_at(const struct br_sender *sender, size_t number) {
    return br__search_entry(&sender->search, number);
}

static const struct br_delivery *delivery_of(const struct br_sender *sender, size_t number) {
    return &br__sends_delivery_of(&journal_of(sender)->sends, number)->saved;
}

/* Makes entry `number` a send of the delivery at hand. */
static struct br_error *describe(struct br_sender *sender, uint32_t number,
                                 const struct br_identity *identity) {
    struct br_journal *journal = journal_of(sender);
    const struct br_journal_entry *entry = entry_at(sender, number);
    struct br_send send = {
        .identity = *identity, .time = (uint32_t)time(NULL), .delivery = sender->search.delivery};
    if (br__sends_delivery_of(&journal->sends, number))
        send.time = br__send_at(&journal->sends, number)->time;
    if (!br__sends_put(&journal->sends, entry, number, &send))
        return br_error_no_memory();
    const struct br_journal_line line =
        br__send_line(&journal->sends, entry->key, number, &sender->text);
    if (sender->text.failed)
        return br_error_no_memory();
    br__journal_add(journal, &line);
    return NULL;
}

/* Format 1 gave each repeat of a key an entry of its own, and knew a file by its size and time. */
static struct br_error *adopt_old_entry(struct br_sender *sender, const struct br_item *item,
                                        const struct br_identity *identity, struct br_key key,
                                        uint32_t *number) {
    struct br_journal *journal = journal_of(sender);
    if (!journal->old_entries_are_ours || !br__index_find(&journal->index, key))
        return NULL;
    uint64_t *passed =
        br__hash_table_add(&sender->old_repeats, (struct br_hash_key){.hash = key.high}, 0);
    if (!passed)
        return br_error_no_memory();
    for (;;) {
        uint32_t repeat = (uint32_t)++ * passed;
        const struct br_journal_entry *entry =
            br__index_find(&journal->index, repeat == 1 ? key : br__key_of_repeat(key, repeat));
        if (!entry)
            return NULL;
        size_t found = br__index_place(&journal->index, entry) + 1;
        if (br__sends_delivery_of(&journal->sends, found))
            continue;
        if (!entry->verdict || entry->move == BR_MOVED ||
            entry->version != br__identity_version(&item->stamp, 0))
            return NULL;
        *number = (uint32_t)found;
        return describe(sender, *number, identity);
    }
}

static struct br_error *find_latest(struct br_sender *sender) {
    if (!sender->has_latest && !br__latest_sends_find(&sender->latest, journal_of(sender)))
        return br_error_no_memory();
    sender->has_latest = true;
    return NULL;
}

static struct br_hash_key address_key(const struct br_identity *identity) {
    return (struct br_hash_key){.hash = br__hash_number(0, identity->address)};
}

/* An entry of format 1 has only now got its address, so no later send is known to have used it. */
static bool is_overwritten_since(const struct br_sender *sender, uint32_t number,
                                 bool must_be_last) {
    size_t last = br__latest_send(&sender->latest, &journal_of(sender)->sends, number);
    if (!last || last == number)
        return false;
    return must_be_last || delivery_of(sender, last) != delivery_of(sender, number);
}

/* The server must end with the last values for an address, so those before them decide as well. */
static struct br_error *check_address(struct br_sender *sender, const struct br_identity *identity,
                                      struct match *match) {
    const struct br_journal_entry *entry = entry_at(sender, match->number);
    uint64_t *progress = br__hash_table_add(&sender->address_progress, address_key(identity), 0);
    if (!progress)
        return br_error_no_memory();
    match->is_overwritten |=
        entry->offset <= *progress || is_overwritten_since(sender, match->number, false);
    *progress = BR_MAX(*progress, entry->offset);
    return NULL;
}

static void take_other(struct br_sender *sender, struct match *match, uint32_t number,
                       enum br_likeness likeness) {
    bool is_other_manner = number && delivery_of(sender, number)->manner != sender->delivery.manner;
    match->number = number;
    match->likeness = is_other_manner ? BR_ALIKE : likeness;
    match->is_foreign = true;
}

static void take_respelled(struct br_sender *sender, const struct br_identity *identity,
                           struct match *match) {
    take_other(sender, match, br__search_find(&sender->search, identity, BR_RESPELLED, 0),
               BR_ALIKE);
    match->is_respelled = true;
}

/* A PUT or DELETE is only ever carried over within its own delivery. */
static void find_elsewhere(struct br_sender *sender, const struct br_identity *identity,
                           struct match *match) {
    struct br_search *search = &sender->search;
    const struct br_policy *policy = &journal_of(sender)->settings->policy;
    if (policy->overwrites)
        return;
    if (match->refused) {
        uint64_t since = entry_at(sender, match->refused)->offset;
        take_other(sender, match, br__search_find(search, identity, BR_OTHER_SENT_SINCE, since),
                   BR_SAME_ITEM);
        return;
    }
    if (policy->repeats == BR_REPEATS_SEND)
        return;
    take_other(sender, match, br__search_find(search, identity, BR_OTHER_SENT, 0),
               BR_SAME_ELSEWHERE);
    if (!match->number)
        take_respelled(sender, identity, match);
}

static struct br_error *find_without_key(struct br_sender *sender, const struct br_item *item,
                                         const struct br_identity *identity, struct br_key old_key,
                                         struct match *match) {
    const struct br_journal *journal = journal_of(sender);
    const struct br_journal_settings *settings = journal->settings;
    bool checks_address = settings->policy.overwrites && settings->resume;
    struct br_error *err = checks_address ? find_latest(sender) : NULL;
    match->number = br__search_find(&sender->search, identity, BR_OWN_SENT, 0);
    if (!match->number)
        match->refused = br__search_find(&sender->search, identity, BR_OWN_REFUSED, 0);
    bool old_run_goes_on = checks_address && journal->header.old_end != BR_ENDED_ALL_GOOD;
    if (!err && !match->number && !match->refused &&
        (!settings->policy.overwrites || old_run_goes_on))
        err = adopt_old_entry(sender, item, identity, old_key, &match->number);
    if (!err && !match->number)
        find_elsewhere(sender, identity, match);
    if (!err && match->number && checks_address)
        err = check_address(sender, identity, match);
    return err;
}

/* Where all PATCHes go to one address, a later one may or may not have been about this key. */
static void doubt_overwrite(const struct br_policy *policy, struct match *match) {
    match->is_overwritten = false;
    if (policy->repeats == BR_REPEATS_SKIP)
        return;
    match->likeness = BR_SAME_ELSEWHERE;
    match->is_foreign = true;
}

/* So that adding --key resends nothing, a send that went without one gets it now. */
static struct br_error *find_by_values(struct br_sender *sender, const struct br_item *item,
                                       const struct br_identity *identity, struct br_key old_key,
                                       struct match *match) {
    struct br_search *search = &sender->search;
    const struct br_journal_settings *settings = journal_of(sender)->settings;
    struct br_error *err = settings->policy.updates ? find_latest(sender) : NULL;
    uint32_t number = br__search_find(search, identity, BR_OTHER_SENT, 0);
    if (!err && !number)
        err = adopt_old_entry(sender, item, identity, old_key, &match->number);
    if (err || match->number)
        return err;
    if (number)
        take_other(sender, match, number, BR_SAME_ITEM);
    else
        take_respelled(sender, identity, match);
    if (!match->number)
        return NULL;
    if (match->likeness == BR_ALIKE ||
        br__send_at(&journal_of(sender)->sends, number)->identity.key) {
        match->likeness = BR_KEY_CHANGED;
        return NULL;
    }
    match->is_foreign = false;
    match->is_overwritten =
        settings->policy.updates && is_overwritten_since(sender, number, settings->address_varies);
    if (match->is_overwritten && !settings->address_varies && !settings->policy.overwrites)
        doubt_overwrite(&settings->policy, match);
    return match->is_overwritten || match->is_foreign ? NULL : describe(sender, number, identity);
}

static bool has_values_of(const struct br_sender *sender, uint32_t number,
                          const struct br_identity *identity) {
    const struct br_identity *sent = &br__send_at(&journal_of(sender)->sends, number)->identity;
    return (sent->text == identity->text || sent->values == identity->values) &&
           delivery_of(sender, number)->manner == sender->delivery.manner;
}

static struct br_error *find_with_key(struct br_sender *sender, const struct br_item *item,
                                      const struct br_identity *identity, struct br_key old_key,
                                      struct match *match) {
    uint32_t newest;
    match->number = br__search_key(&sender->search, identity->key, &newest);
    if (newest != match->number && has_values_of(sender, newest, identity))
        match->refused = newest;
    if (!match->number)
        return newest ? NULL : find_by_values(sender, item, identity, old_key, match);
    match->likeness =
        has_values_of(sender, match->number, identity) ? BR_SAME_ITEM : BR_KEY_CHANGED;
    match->is_foreign = match->likeness != BR_SAME_ITEM;
    const struct br_send *send = br__send_at(&journal_of(sender)->sends, match->number);
    match->has_other_values =
        send->identity.loose != identity->loose && send->identity.values != identity->values;
    return NULL;
}

/* An equal item from an earlier source of this run may still be refused, so it is waited for. */
static struct br_error *find(struct br_sender *sender, const struct br_item *item,
                             const struct br_identity *identity, struct br_key old_key,
                             struct match *match) {
    for (;;) {
        *match = (struct match){0};
        struct br_error *err = identity->key
                                   ? find_with_key(sender, item, identity, old_key, match)
                                   : find_without_key(sender, item, identity, old_key, match);
        if (!err && sender->search.is_out_of_memory)
            err = br_error_no_memory();
        if (err || !match->number || !entry_at(sender, match->number)->is_under_way ||
            sender->has_caught_up)
            return err;
        if ((err = br__sender_catch_up(sender)))
            return err;
    }
}

static struct br_past past_of(struct br_sender *sender, const struct match *match) {
    struct br_past past = {.likeness = match->likeness,
                           .has_changed = match->is_overwritten,
                           .has_other_values = match->has_other_values};
    if (!match->number)
        return past;
    const struct br_journal_entry *entry = entry_at(sender, match->number);
    /* Only a dry run gets here with one under way, and takes it that all would go well. */
    past.verdict = entry->is_under_way ? BR_GOOD : (enum br_verdict)entry->verdict;
    const struct br_value *outcome = NULL;
    if (past.verdict != BR_IN_DOUBT || !entry->length)
        return past;
    struct br_error *err =
        br__journal_read_outcome(journal_of(sender), entry, sender->worker, &outcome);
    const struct br_value *code =
        err ? NULL : br__value_member(br__value_member(outcome, "error"), "code");
    /* One that cannot be read is not repeated either. */
    past.missed_expectation = !code || br__value_is_text(code, br_code_name(BR_EXPECTATION));
    br_error_free(err);
    return past;
}

static struct br_error *refuse_duplicate(const struct br_sender *sender,
                                         const struct match *match) {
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
    time_t sent = br__send_at(&journal_of(sender)->sends, match->number)->time;
    strftime(when, sizeof when, "%Y-%m-%d %H:%M:%S UTC", gmtime_r(&sent, &(struct tm){0}));
    return br_error_new(BR_DUPLICATE,
                        "%s was sent on %s from '%s'; %s, or --repeats send if it is a new one",
                        what, when, first->name, advice);
}

static void bind_to_entry(struct br_sender *sender, struct br_item *item, uint32_t number) {
    struct br_journal_entry *entry = entry_at(sender, number);
    entry->is_met = true;
    item->key = entry->key;
    item->salt = entry->version;
    item->has_key = item->is_send = true;
}

static struct br_error *add_entry(struct br_sender *sender, const struct br_identity *identity,
                                  uint32_t *number) {
    struct br_journal_index *index = &journal_of(sender)->index;
    if (!sender->next_id.high)
        arc4random_buf(&sender->next_id, sizeof sender->next_id);
    sender->next_id.low++;
    if (index->count >= UINT32_MAX - 1 ||
        !br__index_entry(index, br__key_of_repeat(sender->next_id, 0)))
        return br_error_no_memory();
    *number = (uint32_t)index->count;
    return describe(sender, *number, identity);
}

/* Waiting for all that is under way is coarse, but only an address that comes again pays for it. */
static struct br_error *keep_order(struct br_sender *sender, const struct br_identity *identity) {
    const struct br_journal_settings *settings = journal_of(sender)->settings;
    struct br_hash_key address = address_key(identity);
    if (settings->policy.overwrites && settings->resume && !identity->key) {
        uint64_t *progress = br__hash_table_add(&sender->address_progress, address, 0);
        if (!progress)
            return br_error_no_memory();
        *progress = ADDRESS_REWRITTEN;
    }
    if (!settings->keeps_order)
        return NULL;
    struct br_hash_table *busy = &sender->busy_addresses;
    if (busy->count >= MOST_BUSY_ADDRESSES || br__hash_table_find(busy, address)) {
        struct br_error *err = sender->wait(sender);
        br__hash_table_release(busy);
        if (err)
            return err;
    }
    return br__hash_table_add(busy, address, 0) ? NULL : br_error_no_memory();
}

/* A retry keeps its entry, and with it its Idempotency-Key. A new intent gets a new one. */
static struct br_error *prepare_send(struct br_sender *sender, struct br_item *item,
                                     const struct br_identity *identity, const struct match *match,
                                     enum br_fate fate) {
    bool is_same_request = match->likeness == BR_SAME_ITEM || match->likeness == BR_SAME_ELSEWHERE;
    bool is_retry = fate == BR_FATE_RUN_IN_DOUBT ||
                    (match->number && entry_at(sender, match->number)->verdict == BR_FAILED);
    uint32_t number =
        is_retry && is_same_request && !match->is_overwritten ? match->number : match->refused;
    struct br_error *err = keep_order(sender, identity);
    if (!err && !number)
        err = add_entry(sender, identity, &number);
    if (err)
        return err;
    br__search_claim(&sender->search, number);
    bind_to_entry(sender, item, number);
    entry_at(sender, number)->is_under_way = true;
    item->may_be_stored = fate == BR_FATE_RUN_IN_DOUBT;
    return NULL;
}

static void withhold(struct br_item *item) {
    br__item_fail(item, br_error_retryable(br_error_new(
                            BR_UNSUPPORTED,
                            "it is still to be sent, and a run with --stored sends nothing")));
}

struct br_error *br__sender_match(struct br_sender *sender, struct br_item *item,
                                  const struct br_identity *identity, struct br_key old_key,
                                  const struct br_journal_entry **carried) {
    const struct br_journal_settings *settings = journal_of(sender)->settings;
    struct match match;
    *carried = NULL;
    struct br_error *err = find(sender, item, identity, old_key, &match);
    if (err)
        return err;
    if (match.refused)
        br__search_claim(&sender->search, match.refused);
    if (match.number && !match.is_respelled)
        br__search_claim(&sender->search, match.number);
    const struct br_past past = past_of(sender, &match);
    /* --resend is for the doubts that the user has seen, and not for those of this very run. */
    struct br_policy policy = settings->policy;
    if (policy.resend && match.number && entry_at(sender, match.number)->is_met)
        policy.resend = false;
    enum br_fate fate = br__decide(&past, &policy);
    if (fate == BR_FATE_DUPLICATE) {
        br__item_fail(item, refuse_duplicate(sender, &match));
    } else if (fate == BR_FATE_RUN && settings->sends_nothing) {
        withhold(item);
    } else if (fate == BR_FATE_RUN || fate == BR_FATE_RUN_IN_DOUBT) {
        err = prepare_send(sender, item, identity, &match, fate);
    } else {
        bind_to_entry(sender, item, match.number);
        item->has_key = !match.is_foreign;
        *carried = entry_at(sender, match.number);
    }
    return err;
}

static uint32_t find_doubtful(struct br_sender *sender, const struct br_identity *identity,
                              const struct br_delivery *file) {
    if (!file) {
        uint32_t number = br__search_find(&sender->search, identity, BR_DOUBTFUL, 0);
        return number ? number : br__search_find(&sender->search, identity, BR_OTHER_SENT, 0);
    }
    if (!br__sender_last(sender, file))
        return 0;
    uint32_t number = br__delivery_at(&journal_of(sender)->sends, sender->last_delivery)->last_send;
    return number && br__entry_was_sent(entry_at(sender, number)) ? number : 0;
}

static uint32_t find_old_doubtful(struct br_sender *sender, struct br_key key) {
    const struct br_journal *journal = journal_of(sender);
    for (uint32_t repeat = 1; journal->old_entries_are_ours; repeat++) {
        const struct br_journal_entry *entry =
            br__index_find(&journal->index, repeat == 1 ? key : br__key_of_repeat(key, repeat));
        if (!entry)
            break;
        if (br__verdict_is_doubtful((enum br_verdict)entry->verdict) && !entry->is_met)
            return (uint32_t)br__index_place(&journal->index, entry) + 1;
    }
    return 0;
}

struct br_error *br__sender_confirm(struct br_sender *sender, struct br_item *item,
                                    const struct br_identity *identity, struct br_key old_key,
                                    const struct br_delivery *file) {
    uint32_t number = find_old_doubtful(sender, old_key);
    if (!number)
        number = find_doubtful(sender, identity, file);
    if (sender->search.is_out_of_memory)
        return br_error_no_memory();
    if (!number)
        return br_error_new(BR_UNLISTED,
                            "--stored names it, but nothing like it was sent to this address");
    br__search_claim(&sender->search, number);
    bind_to_entry(sender, item, number);
    if (entry_at(sender, number)->verdict == BR_GOOD)
        return NULL;
    item->outcome.attempts = 1;
    if (!br__item_render(item))
        return br_error_no_memory();
    br__journal_add_outcome(journal_of(sender), item, BR_NOT_MOVED, item->outcome.json,
                            item->outcome.json_length);
    return NULL;
}
