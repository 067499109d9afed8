#include "journal/post/match.h"

#include <time.h>

#include "base/error.h"
#include "journal/post/latest.h"

/* In `address_progress`: this run sends something there. */
#define ADDRESS_REWRITTEN UINT64_MAX

static struct br_journal_entry *entry_at(const struct br_sender *sender, size_t number) {
    return br__index_at(&sender->journal->index, number);
}

static const struct br_identity *identity_at(const struct br_sender *sender, size_t number) {
    return &br__send_at(&sender->journal->sends, number)->identity;
}

static const struct br_delivery *delivery_of(const struct br_sender *sender, size_t number) {
    return &br__sends_delivery_of(&sender->journal->sends, number)->saved;
}

struct br_error *br__match_write(struct br_sender *sender, uint32_t number) {
    const struct br_journal_line line = br__send_line(
        &sender->journal->sends, entry_at(sender, number)->key, number, &sender->text);
    if (sender->text.failed)
        return br_error_no_memory();
    br__journal_add(sender->journal, &line);
    return NULL;
}

struct br_error *br__match_bind(struct br_sender *sender, uint32_t number,
                                const struct br_identity *identity, uint32_t turn) {
    struct br_sends *sends = &sender->journal->sends;
    const struct br_journal_entry *entry = entry_at(sender, number);
    struct br_send send = {.identity = *identity,
                           .time = (uint32_t)time(NULL),
                           .turn = turn,
                           .delivery = sender->search.delivery};
    if (br__sends_delivery_of(sends, number))
        send.time = br__send_at(sends, number)->time;
    return br__sends_put(sends, entry, number, &send) ? br__match_write(sender, number)
                                                      : br_error_no_memory();
}

/* Format 1 gave each repeat of a key an entry of its own. The first is repeat 1. */
static uint32_t find_old_entry(const struct br_journal *journal, struct br_key key,
                               uint32_t repeat) {
    if (!journal->old_entries_are_ours)
        return 0;
    const struct br_journal_entry *entry =
        br__index_find(&journal->index, repeat == 1 ? key : br__key_of_repeat(key, repeat));
    return entry && !entry->is_borrowed ? br__index_number(&journal->index, entry) : 0;
}

/* Takes an entry of format 1 into the delivery at hand. It knew a file by its size and time. */
static struct br_error *adopt_old_entry(struct br_sender *sender,
                                        const struct br_candidate *candidate,
                                        struct br_match *match) {
    const struct br_journal *journal = sender->journal;
    struct br_key key = candidate->old_key;
    if (!find_old_entry(journal, key, 1))
        return NULL;
    uint64_t *passed =
        br__hash_table_add(&sender->old_repeats, (struct br_hash_key){.hash = key.high}, 0);
    if (!passed)
        return br_error_no_memory();
    uint32_t number;
    do {
        *passed += 1;
        number = find_old_entry(journal, key, (uint32_t)*passed);
    } while (number && br__sends_delivery_of(&journal->sends, number));
    const struct br_journal_entry *entry = number ? entry_at(sender, number) : NULL;
    if (!entry || !entry->verdict || entry->move == BR_MOVED ||
        entry->version != br__identity_version(&candidate->item->stamp, 0))
        return NULL;
    match->number = number;
    return br__match_bind(sender, number, &candidate->identity, 0);
}

static struct br_error *find_latest(struct br_sender *sender) {
    if (!sender->has_latest && !br__latest_sends_find(&sender->latest, sender->journal))
        return br_error_no_memory();
    sender->has_latest = true;
    return NULL;
}

/* Unless `must_be_last`, only a send of another delivery counts. */
static bool is_overwritten_since(const struct br_sender *sender, uint32_t number,
                                 bool must_be_last) {
    size_t last = br__latest_send(&sender->latest, &sender->journal->sends, number);
    if (!last || last == number)
        return false;
    return must_be_last || delivery_of(sender, last) != delivery_of(sender, number);
}

static bool resumes_overwrites(const struct br_journal_settings *settings) {
    return settings->policy.overwrites && settings->resume;
}

struct br_error *br__match_note_overwrite(struct br_sender *sender,
                                          const struct br_identity *identity) {
    if (!resumes_overwrites(sender->journal->settings) || identity->key)
        return NULL;
    uint64_t *progress =
        br__hash_table_add(&sender->address_progress, br__address_key(identity), 0);
    if (!progress)
        return br_error_no_memory();
    *progress = ADDRESS_REWRITTEN;
    return NULL;
}

/* The server must end with an address's last values, so its sends must have gone in this order. */
static struct br_error *check_address(struct br_sender *sender, const struct br_identity *identity,
                                      struct br_match *match) {
    uint64_t offset = entry_at(sender, match->number)->offset;
    uint64_t *progress =
        br__hash_table_add(&sender->address_progress, br__address_key(identity), 0);
    if (!progress)
        return br_error_no_memory();
    match->is_overwritten =
        offset <= *progress || is_overwritten_since(sender, match->number, false);
    *progress = BR_MAX(*progress, offset);
    return NULL;
}

static void take_other(struct br_sender *sender, struct br_match *match, uint32_t number,
                       enum br_likeness likeness) {
    bool is_other_manner = number && delivery_of(sender, number)->manner != sender->delivery.manner;
    match->number = number;
    match->likeness = is_other_manner ? BR_ALIKE : likeness;
    match->is_foreign = true;
}

static void take_respelled(struct br_sender *sender, const struct br_identity *identity,
                           struct br_match *match) {
    take_other(sender, match, br__search_find(&sender->search, identity, BR_RESPELLED, 0),
               BR_ALIKE);
    match->is_respelled = true;
}

/* A good send comes first, so that a later doubt about an equal item cannot undo it. */
static uint32_t find_fed_back(struct br_search *search, const struct br_identity *identity,
                              uint32_t refused) {
    uint32_t good = br__search_find(search, identity, BR_OTHER_GOOD, refused);
    return good ? good : br__search_find(search, identity, BR_OTHER_SENT, refused);
}

static void find_in_other_deliveries(struct br_sender *sender, const struct br_identity *identity,
                                     struct br_match *match) {
    struct br_search *search = &sender->search;
    if (match->refused) {
        take_other(sender, match, find_fed_back(search, identity, match->refused), BR_SAME_ITEM);
    } else if (sender->journal->settings->policy.repeats != BR_REPEATS_SEND) {
        take_other(sender, match, br__search_find(search, identity, BR_OTHER_SENT, 0),
                   BR_SAME_ELSEWHERE);
        if (!match->number)
            take_respelled(sender, identity, match);
    }
}

static struct br_error *find_in_own_delivery(struct br_sender *sender,
                                             const struct br_candidate *candidate,
                                             struct br_match *match) {
    const struct br_journal *journal = sender->journal;
    match->number = br__search_find(&sender->search, &candidate->identity, BR_OWN_SENT, 0);
    if (match->number)
        return NULL;
    match->refused = br__search_find(&sender->search, &candidate->identity, BR_OWN_REFUSED, 0);
    bool old_run_goes_on =
        !journal->settings->policy.overwrites ||
        (journal->settings->resume && journal->header.old_end != BR_ENDED_ALL_GOOD);
    return !match->refused && old_run_goes_on ? adopt_old_entry(sender, candidate, match) : NULL;
}

/* A PUT or DELETE is only ever carried over within its own delivery. */
static struct br_error *find_without_key(struct br_sender *sender,
                                         const struct br_candidate *candidate,
                                         struct br_match *match) {
    const struct br_journal_settings *settings = sender->journal->settings;
    struct br_error *err = resumes_overwrites(settings) ? find_latest(sender) : NULL;
    if (!err)
        err = find_in_own_delivery(sender, candidate, match);
    if (err)
        return err;
    if (match->number && resumes_overwrites(settings))
        return check_address(sender, &candidate->identity, match);
    if (!match->number && !settings->policy.overwrites)
        find_in_other_deliveries(sender, &candidate->identity, match);
    return NULL;
}

/* The match went without a key. It gets one now, if it is still what the server holds. */
static struct br_error *give_key(struct br_sender *sender, const struct br_identity *identity,
                                 struct br_match *match) {
    const struct br_journal_settings *settings = sender->journal->settings;
    uint32_t number = match->number;
    bool is_overwritten =
        settings->policy.updates && is_overwritten_since(sender, number, settings->address_varies);
    if (is_overwritten && (settings->address_varies || settings->policy.overwrites)) {
        match->is_overwritten = true;
        return NULL;
    }
    /* Where all PATCHes go to one address, a later one may or may not have been about this key. */
    if (is_overwritten && settings->policy.repeats != BR_REPEATS_SKIP) {
        match->likeness = BR_SAME_ELSEWHERE;
        return NULL;
    }
    if (entry_at(sender, number)->is_borrowed)
        return NULL;
    match->is_foreign = false;
    return br__match_bind(sender, number, identity,
                          br__send_at(&sender->journal->sends, number)->turn);
}

/* For a key that is unknown, so that adding --key to a job resends nothing. */
static struct br_error *find_by_values(struct br_sender *sender,
                                       const struct br_candidate *candidate,
                                       struct br_match *match) {
    const struct br_identity *identity = &candidate->identity;
    struct br_error *err = sender->journal->settings->policy.updates ? find_latest(sender) : NULL;
    uint32_t number = br__search_find(&sender->search, identity, BR_OTHER_SENT, 0);
    if (!err && !number)
        err = adopt_old_entry(sender, candidate, match);
    if (err || match->number)
        return err;
    if (number)
        take_other(sender, match, number, BR_SAME_ITEM);
    else
        take_respelled(sender, identity, match);
    if (!match->number)
        return NULL;
    if (match->likeness != BR_ALIKE && !identity_at(sender, number)->key)
        return give_key(sender, identity, match);
    match->likeness = BR_KEY_CHANGED;
    return NULL;
}

static bool has_values_of(const struct br_sender *sender, uint32_t number,
                          const struct br_identity *identity) {
    const struct br_identity *sent = identity_at(sender, number);
    return (sent->text == identity->text || sent->values == identity->values) &&
           delivery_of(sender, number)->manner == sender->delivery.manner;
}

static struct br_error *find_with_key(struct br_sender *sender,
                                      const struct br_candidate *candidate,
                                      struct br_match *match) {
    const struct br_identity *identity = &candidate->identity;
    uint32_t newest;
    match->number = br__search_key(&sender->search, identity->key, &newest);
    if (newest != match->number && has_values_of(sender, newest, identity))
        match->refused = newest;
    if (!match->number)
        return newest ? NULL : find_by_values(sender, candidate, match);
    if (!has_values_of(sender, match->number, identity)) {
        const struct br_identity *sent = identity_at(sender, match->number);
        match->likeness = BR_KEY_CHANGED;
        match->is_foreign = true;
        match->has_other_values =
            sent->loose != identity->loose && sent->values != identity->values;
    }
    return NULL;
}

static struct br_error *find_once(struct br_sender *sender, const struct br_candidate *candidate,
                                  struct br_match *match) {
    *match = (struct br_match){0};
    struct br_error *err = candidate->identity.key ? find_with_key(sender, candidate, match)
                                                   : find_without_key(sender, candidate, match);
    return !err && sender->search.is_out_of_memory ? br_error_no_memory() : err;
}

struct br_error *br__match_find(struct br_sender *sender, const struct br_candidate *candidate,
                                struct br_match *match) {
    struct br_error *err = find_once(sender, candidate, match);
    if (err || !match->number || sender->has_caught_up)
        return err;
    const struct br_journal_entry *entry = entry_at(sender, match->number);
    if (!entry->is_under_way || entry->is_borrowed)
        return NULL;
    /* An equal item from an earlier source of this run may still be refused. */
    err = br__sender_catch_up(sender);
    return err ? err : find_once(sender, candidate, match);
}

uint32_t br__match_stored(struct br_sender *sender, const struct br_candidate *candidate,
                          const struct br_delivery *file) {
    const struct br_journal *journal = sender->journal;
    uint32_t number;
    for (uint32_t repeat = 1; (number = find_old_entry(journal, candidate->old_key, repeat));
         repeat++)
        if (br__entry_is_doubtful(entry_at(sender, number)) && !entry_at(sender, number)->is_met)
            return number;
    if (!file) {
        number = br__search_find(&sender->search, &candidate->identity, BR_DOUBTFUL, 0);
        return number ? number
                      : br__search_find(&sender->search, &candidate->identity, BR_OTHER_SENT, 0);
    }
    if (br__sender_last(sender, file))
        number = br__delivery_at(&journal->sends, sender->last_delivery)->last_send;
    return number && br__entry_was_sent(entry_at(sender, number)) ? number : 0;
}
