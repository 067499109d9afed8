/* Whether the last delivery from a source continues. */
#include <stdlib.h>

#include "journal/post/sender.h"

static struct br_delivery describe(const struct br_journal *journal,
                                   const struct br_delivery *source) {
    const struct br_journal_settings *settings = journal->settings;
    struct br_delivery delivery = *source;
    delivery.destination = journal->sends.destination;
    delivery.manner = settings->manner;
    delivery.key_fields = settings->key_fields;
    delivery.shard_count = settings->sources->shard.count;
    delivery.shard_rule = journal->shard_rule;
    delivery.overwrites = settings->policy.overwrites;
    delivery.state = BR_DELIVERY_OPEN;
    return delivery;
}

const struct br_delivery *br__sender_last(struct br_sender *sender,
                                          const struct br_delivery *source) {
    const struct br_journal *journal = sender->search.journal;
    const struct br_delivery wanted = describe(journal, source);
    sender->last_delivery = br__sends_last_delivery(&journal->sends, &wanted);
    return sender->last_delivery ? &br__delivery_at(&journal->sends, sender->last_delivery)->saved
                                 : NULL;
}

struct br_error *br__sender_catch_up(struct br_sender *sender) {
    struct br_error *err = sender->wait(sender);
    br__hash_table_release(&sender->busy_addresses);
    sender->has_caught_up = true;
    return err ? err : br__journal_catch_up(sender->search.journal);
}

/* A file that went whole has one send, and that tells what a tally does for records. */
static char state_of(const struct br_journal *journal, const struct br_known_delivery *last) {
    char state = last->saved.state;
    if (journal->settings->sources->cuts_records || !last->last_send || state == BR_DELIVERY_ENDED)
        return state;
    const struct br_journal_entry *entry = br__index_at(&journal->index, last->last_send - 1);
    if (entry->verdict != BR_GOOD)
        return state;
    if (entry->move != BR_NOT_MOVED)
        return (char)(entry->move == BR_MOVED ? BR_DELIVERY_ENDED : BR_DELIVERY_MOVING);
    return (char)(state == BR_DELIVERY_OPEN ? BR_DELIVERY_ALL_GOOD : state);
}

static bool may_be_new_events(const struct br_journal *journal,
                              const struct br_known_delivery *last,
                              const struct br_delivery *source) {
    const struct br_journal_settings *settings = journal->settings;
    return settings->policy.repeats == BR_REPEATS_SEND && !settings->key_fields &&
           !settings->policy.overwrites && state_of(journal, last) != BR_DELIVERY_OPEN &&
           last->saved.stamp != source->stamp;
}

/* That all of one shard's records were good does not say that the whole file was. */
static bool sees_part_of_file(const struct br_journal *journal, const struct br_delivery *source) {
    return journal->settings->sources->shard.count > 1 && journal->shard_rule != BR_SHARD_BY_FILE &&
           journal->settings->sources->cuts_records && source->exact_stamp;
}

static bool may_continue(const struct br_journal *journal, const struct br_known_delivery *last,
                         const struct br_delivery *source) {
    const struct br_journal_settings *settings = journal->settings;
    char state = state_of(journal, last);
    if (state == BR_DELIVERY_ENDED)
        return false;
    /* The run died while it moved the file, so only that very file is the same source. */
    if (state == BR_DELIVERY_MOVING)
        return last->saved.exact_stamp == source->exact_stamp;
    if (settings->key_fields)
        return true;
    if (settings->policy.overwrites)
        return settings->resume && state != BR_DELIVERY_RUN_ALL_GOOD;
    return !may_be_new_events(journal, last, source) || sees_part_of_file(journal, source);
}

/* Under a key or --repeats skip, a match counts the same in whatever delivery it is found. */
static bool is_moot(const struct br_journal_settings *settings) {
    return settings->key_fields ||
           (settings->policy.repeats == BR_REPEATS_SKIP && !settings->policy.overwrites);
}

struct br_error *br__sender_open(struct br_sender *sender, const struct br_delivery *source,
                                 bool *must_look) {
    struct br_journal *journal = sender->search.journal;
    sender->delivery = describe(journal, source);
    sender->has_caught_up = *must_look = false;
    sender->still_held = 0;
    if (!br__sender_last(sender, source))
        return NULL;
    if (br__delivery_at(&journal->sends, sender->last_delivery)->is_in_this_run) {
        struct br_error *err = br__sender_catch_up(sender);
        if (err)
            return err;
    }
    struct br_known_delivery *last = br__delivery_at(&journal->sends, sender->last_delivery);
    if (!may_continue(journal, last, source))
        return NULL;
    sender->delivery.id = last->saved.id;
    bool is_untouched = source->exact_stamp && source->exact_stamp == last->saved.exact_stamp;
    *must_look = last->sent_count && !is_untouched && !is_moot(journal->settings);
    if (!*must_look)
        sender->still_held = last->sent_count;
    br__search_begin(&sender->search, sender->last_delivery);
    return NULL;
}

void br__sender_look(struct br_sender *sender, const struct br_identity *identity) {
    if (!sender->delivery.id || br__sender_has_seen_all(sender))
        return;
    uint32_t number = br__search_find(&sender->search, identity, BR_OWN_SENT, 0);
    if (number) {
        br__search_claim(&sender->search, number);
        sender->still_held++;
    }
}

bool br__sender_has_seen_all(const struct br_sender *sender) {
    const struct br_sends *sends = &sender->search.journal->sends;
    return sender->delivery.id &&
           sender->still_held >= br__delivery_at(sends, sender->last_delivery)->sent_count;
}

/* A night on which nothing has changed adds no line. */
static bool needs_new_line(const struct br_delivery *last, const struct br_delivery *now) {
    return last->exact_stamp != now->exact_stamp || last->stamp != now->stamp ||
           last->digest != now->digest || last->state == BR_DELIVERY_MOVING ||
           last->state == BR_DELIVERY_RUN_ALL_GOOD;
}

/* It may have been mended for the sake of another shard, or hold the same events anew. */
static struct br_error *check_rewritten_file(const struct br_sender *sender) {
    const struct br_journal *journal = sender->search.journal;
    if (!br__sender_has_seen_all(sender) || !sees_part_of_file(journal, &sender->delivery))
        return NULL;
    const struct br_known_delivery *last = br__delivery_at(&journal->sends, sender->last_delivery);
    if (!last->last_send || !may_be_new_events(journal, last, &sender->delivery))
        return NULL;
    return br_error_new(BR_DUPLICATE,
                        "it was rewritten but holds all that this shard sent from it, and other "
                        "shards may not have finished it; run this shard without --repeats send "
                        "if those are the same records, or on a renamed copy if they are new");
}

struct br_error *br__sender_begin(struct br_sender *sender) {
    struct br_journal *journal = sender->search.journal;
    struct br_delivery *delivery = &sender->delivery, *last = NULL;
    if (sender->search.is_out_of_memory)
        return br_error_no_memory();
    struct br_error *err = check_rewritten_file(sender);
    if (err)
        return err;
    if (sender->last_delivery)
        last = &br__delivery_at(&journal->sends, sender->last_delivery)->saved;
    if (last && br__sender_has_seen_all(sender) && !needs_new_line(last, delivery)) {
        delivery->state = last->state;
    } else if (br__sender_has_seen_all(sender)) {
        br__journal_add_delivery(journal, delivery, BR_DELIVERY_OPEN);
    } else {
        if (last && last->state != BR_DELIVERY_ENDED)
            br__journal_add_delivery(journal, last, BR_DELIVERY_ENDED);
        if (last)
            last->state = BR_DELIVERY_ENDED;
        arc4random_buf(&delivery->id, sizeof delivery->id);
        delivery->id |= 1;
        br__journal_add_delivery(journal, delivery, BR_DELIVERY_OPEN);
    }
    uint32_t number = br__sends_put_delivery(&journal->sends, delivery);
    if (!number)
        return br_error_no_memory();
    struct br_known_delivery *known = br__delivery_at(&journal->sends, number);
    known->is_in_this_run = true;
    delivery->name = known->saved.name;
    br__search_begin(&sender->search, number);
    return NULL;
}

void br__sender_release(struct br_sender *sender) {
    br__search_release(&sender->search);
    br__buf_release(&sender->text);
    br__hash_table_release(&sender->old_repeats);
    br__hash_table_release(&sender->busy_addresses);
    br__hash_table_release(&sender->address_progress);
    br__hash_table_release(&sender->latest);
}
