/*
 * Whether the last delivery from a source continues. It does while the source holds all of it.
 *
 * Shards that divide the records of a source each have a delivery of their own, and those must end
 * together. So a delivery has a generation. The source must hold all that any shard has sent in
 * the newest generation, or else the next one begins. A shard that finds itself behind follows,
 * unless it has already had the very file with which that generation began.
 */
#include <stdlib.h>

#include "base/error.h"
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

/* NULL if there is none. */
static struct br_known_delivery *last_of(const struct br_sender *sender) {
    uint32_t number = sender->last_delivery;
    return number ? br__delivery_at(&sender->journal->sends, number) : NULL;
}

const struct br_delivery *br__sender_last(struct br_sender *sender,
                                          const struct br_delivery *source) {
    const struct br_delivery wanted = describe(sender->journal, source);
    sender->last_delivery = br__sends_last_delivery(&sender->journal->sends, &wanted);
    return sender->last_delivery ? &last_of(sender)->saved : NULL;
}

/* A file that went whole has one send, whose entry says what has become of the delivery. */
static enum br_delivery_state state_of(const struct br_journal *journal,
                                       const struct br_known_delivery *last) {
    enum br_delivery_state state = (enum br_delivery_state)last->saved.state;
    if (journal->settings->sources->cuts_records || !last->last_send || state == BR_DELIVERY_ENDED)
        return state;
    const struct br_journal_entry *entry = br__index_at(&journal->index, last->last_send);
    if (entry->verdict != BR_GOOD)
        return state;
    if (entry->move != BR_NOT_MOVED)
        return entry->move == BR_MOVED ? BR_DELIVERY_ENDED : BR_DELIVERY_MOVING;
    return state == BR_DELIVERY_OPEN ? BR_DELIVERY_ALL_GOOD : state;
}

static bool may_be_new_events(const struct br_sender *sender) {
    const struct br_journal_settings *settings = sender->journal->settings;
    const struct br_known_delivery *last = last_of(sender);
    return settings->policy.repeats == BR_REPEATS_SEND && !settings->key_fields &&
           !settings->policy.overwrites && state_of(sender->journal, last) != BR_DELIVERY_OPEN &&
           last->saved.stamp != sender->delivery.stamp;
}

/* That all of one shard's records were good does not say that the whole file was. */
static bool sees_part_of_file(const struct br_sender *sender) {
    return br__siblings_share_sources(sender->journal) && sender->delivery.exact_stamp;
}

static bool is_untouched_since(const struct br_sender *sender,
                               const struct br_known_delivery *known) {
    return sender->delivery.exact_stamp && sender->delivery.exact_stamp == known->saved.exact_stamp;
}

static bool may_continue(const struct br_sender *sender) {
    const struct br_journal_settings *settings = sender->journal->settings;
    const struct br_known_delivery *last = last_of(sender);
    enum br_delivery_state state = last ? state_of(sender->journal, last) : BR_DELIVERY_ENDED;
    if (state == BR_DELIVERY_ENDED)
        return false;
    /* The run died while it moved the file, so only that very file is the same source. */
    if (state == BR_DELIVERY_MOVING)
        return is_untouched_since(sender, last);
    if (settings->key_fields)
        return true;
    if (settings->policy.overwrites)
        return settings->resume && state != BR_DELIVERY_RUN_ALL_GOOD;
    return !may_be_new_events(sender) || sees_part_of_file(sender);
}

/* Under a key or --repeats skip, a match counts the same in whatever delivery it is found. */
static bool is_moot(const struct br_journal_settings *settings) {
    return settings->key_fields ||
           (settings->policy.repeats == BR_REPEATS_SKIP && !settings->policy.overwrites);
}

/* Has the source searched for the sends of `known`, if they may have left it. */
static void watch(struct br_sender *sender, struct br_known_delivery *known) {
    known->is_watched = known->saved.generation == sender->delivery.generation &&
                        known->saved.state != BR_DELIVERY_ENDED &&
                        !is_untouched_since(sender, known);
    if (known->is_watched)
        sender->not_seen += known->sent_count;
}

/* Goes through the deliveries of other shards from the source at hand. NULL is before the first. */
static struct br_known_delivery *borrowed_after(const struct br_sender *sender,
                                                const struct br_known_delivery *known) {
    const struct br_sends *sends = &sender->journal->sends;
    uint32_t number =
        known ? known->next_borrowed : br__sends_borrowed_delivery(sends, &sender->delivery);
    return number ? br__delivery_at(sends, number) : NULL;
}

/* Their sends take time and memory, so those are read only for a source that has changed. */
static struct br_error *read_siblings(struct br_sender *sender) {
    struct br_journal *journal = sender->journal;
    if (!journal->siblings.has_deliveries) {
        struct br_error *err = br__siblings_read(journal, sender->last_delivery);
        if (err)
            return err;
    }
    for (struct br_known_delivery *known = NULL; (known = borrowed_after(sender, known));)
        if (!journal->siblings.has_sends && !is_untouched_since(sender, known))
            return br__siblings_read(journal, true);
    return NULL;
}

static uint32_t newest_generation(const struct br_sender *sender) {
    uint32_t newest = sender->delivery.generation;
    for (struct br_known_delivery *known = NULL; (known = borrowed_after(sender, known));)
        if (known->saved.state != BR_DELIVERY_ENDED)
            newest = BR_MAX(newest, known->saved.generation);
    return newest;
}

/* Shards can number one file differently, as when they restart at once and miss each other. */
static bool generation_began_with(const struct br_sender *sender, uint64_t exact_stamp) {
    for (struct br_known_delivery *known = NULL; (known = borrowed_after(sender, known));) {
        const struct br_delivery *other = &known->saved;
        if (other->generation == sender->delivery.generation && other->first_stamp &&
            other->first_stamp == (uint32_t)exact_stamp)
            return true;
    }
    return false;
}

static struct br_error *watch_all_shards(struct br_sender *sender) {
    struct br_error *err = read_siblings(sender);
    if (err)
        return err;
    struct br_delivery *delivery = &sender->delivery;
    delivery->generation = newest_generation(sender);
    for (struct br_known_delivery *known = NULL; (known = borrowed_after(sender, known));)
        watch(sender, known);
    struct br_known_delivery *last = last_of(sender);
    if (!last)
        return NULL;
    if (generation_began_with(sender, last->saved.exact_stamp))
        last->saved.generation = delivery->generation;
    watch(sender, last);
    if (last->saved.generation != delivery->generation)
        delivery->id = 0;
    return NULL;
}

struct br_error *br__sender_open(struct br_sender *sender, const struct br_delivery *source) {
    const struct br_journal_settings *settings = sender->journal->settings;
    sender->delivery = describe(sender->journal, source);
    sender->has_caught_up = false;
    sender->not_seen = 0;
    struct br_error *err = NULL;
    if (br__sender_last(sender, source) && last_of(sender)->is_in_this_run &&
        (err = br__sender_catch_up(sender)))
        return err;
    struct br_known_delivery *last = last_of(sender);
    if (last)
        sender->delivery.generation = last->saved.generation;
    if (last && may_continue(sender))
        sender->delivery.id = last->saved.id;
    if (is_moot(settings) || (last && is_untouched_since(sender, last)))
        return NULL;
    if (br__siblings_share_sources(sender->journal) && !settings->policy.overwrites)
        err = watch_all_shards(sender);
    else if (last && sender->delivery.id)
        watch(sender, last);
    br__search_begin(&sender->search, sender->last_delivery);
    return err;
}

void br__sender_look(struct br_sender *sender, const struct br_identity *identity) {
    if (br__sender_has_seen_all(sender))
        return;
    uint32_t number = br__search_find(&sender->search, identity, BR_WATCHED_SENT, 0);
    if (number) {
        br__search_claim(&sender->search, number);
        sender->not_seen--;
    }
}

static void stop_watching(struct br_sender *sender) {
    for (struct br_known_delivery *known = NULL; (known = borrowed_after(sender, known));)
        known->is_watched = false;
    if (sender->last_delivery)
        last_of(sender)->is_watched = false;
}

static struct br_error *continue_last(struct br_sender *sender) {
    const struct br_known_delivery *known = last_of(sender);
    const struct br_delivery *last = &known->saved;
    struct br_delivery *now = &sender->delivery;
    /* It may have been mended for the sake of another shard, or hold the same events anew. */
    if (sees_part_of_file(sender) && known->last_send && may_be_new_events(sender))
        return br_error_new(
            BR_DUPLICATE, "it was rewritten but holds all that this shard sent from it, and other "
                          "shards may not have finished it; run this shard without --repeats send "
                          "if those are the same records, or on a renamed copy if they are new");
    now->first_stamp = last->first_stamp;
    /* A night on which nothing has changed adds no line. */
    bool is_as_noted = last->exact_stamp == now->exact_stamp && last->stamp == now->stamp &&
                       last->digest == now->digest && last->state != BR_DELIVERY_MOVING &&
                       last->state != BR_DELIVERY_RUN_ALL_GOOD;
    if (is_as_noted)
        now->state = last->state;
    else
        br__journal_add_delivery(sender->journal, now, BR_DELIVERY_OPEN);
    return NULL;
}

static void start_new(struct br_sender *sender) {
    struct br_known_delivery *last = last_of(sender);
    struct br_delivery *delivery = &sender->delivery;
    if (last && last->saved.state != BR_DELIVERY_ENDED) {
        br__journal_add_delivery(sender->journal, &last->saved, BR_DELIVERY_ENDED);
        last->saved.state = BR_DELIVERY_ENDED;
    }
    if (br__siblings_share_sources(sender->journal)) {
        delivery->first_stamp = (uint32_t)delivery->exact_stamp;
        if (!br__sender_has_seen_all(sender))
            delivery->generation++;
    }
    delivery->id = br__delivery_new_id();
    br__journal_add_delivery(sender->journal, delivery, BR_DELIVERY_OPEN);
}

struct br_error *br__sender_begin(struct br_sender *sender) {
    struct br_sends *sends = &sender->journal->sends;
    stop_watching(sender);
    if (sender->search.is_out_of_memory)
        return br_error_no_memory();
    if (sender->delivery.id && br__sender_has_seen_all(sender)) {
        struct br_error *err = continue_last(sender);
        if (err)
            return err;
    } else {
        start_new(sender);
    }
    uint32_t number = br__sends_put_delivery(sends, &sender->delivery);
    if (!number)
        return br_error_no_memory();
    struct br_known_delivery *known = br__delivery_at(sends, number);
    known->is_in_this_run = true;
    sender->delivery.name = known->saved.name;
    br__search_begin(&sender->search, number);
    return NULL;
}
