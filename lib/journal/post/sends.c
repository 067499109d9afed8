#include "journal/post/sends.h"

#include <stdlib.h>

#include "base/text.h"

/* A send with a turn has one word more. */
enum { DELIVERY_WORDS = 8, SEND_WORDS = 5 };

uint64_t br__delivery_new_id(void) {
    uint64_t id;
    arc4random_buf(&id, sizeof id);
    return id | 1;
}

static struct br_hash_key source_key(const struct br_delivery *delivery) {
    uint64_t hash = br__hash_number(delivery->source, delivery->manner);
    return (struct br_hash_key){.hash = br__hash_number(hash, delivery->key_fields)};
}

uint32_t br__sends_last_delivery(const struct br_sends *sends, const struct br_delivery *like) {
    const uint64_t *number = br__hash_table_find(&sends->by_source, source_key(like));
    return number ? (uint32_t)*number : 0;
}

uint32_t br__sends_borrowed_delivery(const struct br_sends *sends, const struct br_delivery *like) {
    const uint64_t *number = br__hash_table_find(&sends->borrowed_by_source, source_key(like));
    return number ? (uint32_t)*number : 0;
}

/* A line about a send may come before the one that describes its delivery. */
static uint32_t delivery_with_id(struct br_sends *sends, uint64_t id) {
    size_t count = br__delivery_count(sends);
    if (!br__buf_reserve(&sends->deliveries, sizeof(struct br_known_delivery)))
        return 0;
    const uint64_t *number =
        br__hash_table_add(&sends->by_id, (struct br_hash_key){.hash = id}, count + 1);
    if (number && *number > count) {
        const struct br_known_delivery unknown = {.saved = {.id = id, .state = BR_DELIVERY_ENDED}};
        br__buf_add(&sends->deliveries, &unknown, sizeof unknown);
    }
    return number ? (uint32_t)*number : 0;
}

/* Makes it the first that `table` has for its source. False when out of memory. */
static bool list_by_source(struct br_sends *sends, struct br_hash_table *table, uint32_t number) {
    struct br_known_delivery *known = br__delivery_at(sends, number);
    if (known->saved.destination != sends->destination)
        return true;
    uint64_t *first = br__hash_table_add(table, source_key(&known->saved), 0);
    if (!first)
        return false;
    known->next_borrowed = (uint32_t)*first;
    *first = number;
    return true;
}

static uint32_t put_delivery(struct br_sends *sends, const struct br_delivery *delivery,
                             size_t name_length, bool is_borrowed) {
    uint32_t number = delivery_with_id(sends, delivery->id);
    if (!number)
        return 0;
    struct br_known_delivery *known = br__delivery_at(sends, number);
    bool is_new = !known->saved.name;
    /* A journal that began as a copy of another shard's has the same deliveries. */
    if (!is_new && is_borrowed != known->is_borrowed)
        return number;
    const char *name =
        is_new ? br__arena_copy(&sends->names, delivery->name, name_length) : known->saved.name;
    if (!name)
        return 0;
    known->saved = *delivery;
    known->saved.name = name;
    known->is_borrowed = is_borrowed;
    if (is_borrowed)
        return !is_new || list_by_source(sends, &sends->borrowed_by_source, number) ? number : 0;
    bool has_ended = delivery->state == BR_DELIVERY_ENDED;
    return has_ended || list_by_source(sends, &sends->by_source, number) ? number : 0;
}

uint32_t br__sends_put_delivery(struct br_sends *sends, const struct br_delivery *delivery) {
    return put_delivery(sends, delivery, strlen(delivery->name), false);
}

static void count_if_sent(struct br_sends *sends, const struct br_journal_entry *entry,
                          size_t number, int amount) {
    struct br_known_delivery *delivery = br__sends_delivery_of(sends, number);
    if (delivery && br__entry_was_sent(entry))
        delivery->sent_count += (uint32_t)amount;
}

void br__sends_set_verdict(struct br_sends *sends, struct br_journal_entry *entry, size_t number,
                           char verdict) {
    count_if_sent(sends, entry, number, -1);
    entry->verdict = verdict;
    count_if_sent(sends, entry, number, 1);
}

static void link_in(struct br_sends *sends, size_t number, enum br_chain chain) {
    const struct br_known_delivery *delivery = br__sends_delivery_of(sends, number);
    if (!delivery || delivery->saved.destination != sends->destination)
        return;
    struct br_send *send = br__send_at(sends, number);
    if (chain == BR_BY_KEY && !send->identity.key)
        return;
    uint32_t *bucket =
        &sends->buckets[chain][br__send_hash(send, chain) & (sends->bucket_count - 1)];
    send->next[chain] = *bucket;
    *bucket = (uint32_t)number;
}

/* A send only ever gains an identity or a key, so it never has to leave a chain. */
bool br__sends_put(struct br_sends *sends, const struct br_journal_entry *entry, size_t number,
                   const struct br_send *send) {
    if (!br__buf_extend(&sends->sends, number * sizeof *send))
        return false;
    struct br_send *kept = br__send_at(sends, number);
    bool had_identity = kept->delivery, had_key = kept->identity.key;
    count_if_sent(sends, entry, number, -1);
    if (!had_identity)
        kept->identity = send->identity;
    else if (!had_key)
        kept->identity.key = send->identity.key;
    kept->time = send->time;
    kept->turn = send->turn;
    kept->delivery = send->delivery;
    count_if_sent(sends, entry, number, 1);
    br__delivery_at(sends, send->delivery)->last_send = (uint32_t)number;
    for (enum br_chain chain = 0; number <= sends->linked && chain < BR_CHAIN_COUNT; chain++)
        if (chain == BR_BY_KEY ? !had_key : !had_identity)
            link_in(sends, number, chain);
    return true;
}

static bool make_buckets(struct br_sends *sends, size_t count) {
    size_t size = 1024;
    while (size < count)
        size *= 2;
    sends->linked = sends->bucket_count = 0;
    for (enum br_chain chain = 0; chain < BR_CHAIN_COUNT; chain++) {
        free(sends->buckets[chain]);
        if (!(sends->buckets[chain] = calloc(size, sizeof(uint32_t))))
            return false;
    }
    sends->bucket_count = size;
    return true;
}

bool br__sends_link(struct br_sends *sends, size_t count) {
    if (count >= sends->bucket_count && !make_buckets(sends, count + 1))
        return false;
    for (enum br_chain chain = 0; chain < BR_CHAIN_COUNT; chain++)
        for (size_t number = sends->linked + 1; number <= count; number++)
            link_in(sends, number, chain);
    sends->linked = BR_MAX(sends->linked, count);
    return true;
}

uint32_t br__sends_first(const struct br_sends *sends, enum br_chain chain, uint64_t hash) {
    return sends->buckets[chain][hash & (sends->bucket_count - 1)];
}

struct br_journal_line br__delivery_line(const struct br_delivery *delivery, struct br_buf *text) {
    uint64_t flags = (uint64_t)delivery->shard_count << 16 | (uint64_t)delivery->overwrites << 8 |
                     (uint8_t)delivery->shard_rule;
    const uint64_t words[DELIVERY_WORDS] = {
        delivery->source, delivery->root,        delivery->manner, delivery->key_fields,
        delivery->stamp,  delivery->exact_stamp, delivery->digest, flags};
    uint64_t start = (uint64_t)delivery->first_stamp << 32 | delivery->generation;
    br__buf_clear(text);
    br__journal_words_write(text, words, DELIVERY_WORDS);
    char *name = br_text_printable(delivery->name);
    br__buf_add_text(text, name ? name : "");
    text->failed |= !name;
    free(name);
    return (struct br_journal_line){.type = BR_LINE_DELIVERY,
                                    .state = delivery->state,
                                    .key = {delivery->id, start},
                                    .version = delivery->destination,
                                    .text = text->data,
                                    .length = text->length};
}

struct br_journal_line br__send_line(const struct br_sends *sends, struct br_key key, size_t number,
                                     struct br_buf *text) {
    const struct br_send *send = br__send_at(sends, number);
    const struct br_identity *identity = &send->identity;
    const uint64_t words[] = {identity->text,
                              identity->values,
                              identity->loose,
                              identity->key,
                              (uint64_t)identity->address << 32 | send->time,
                              send->turn};
    br__buf_clear(text);
    br__journal_words_write(text, words, send->turn ? SEND_WORDS + 1 : SEND_WORDS);
    return (struct br_journal_line){.type = BR_LINE_SEND,
                                    .key = key,
                                    .version = br__delivery_at(sends, send->delivery)->saved.id,
                                    .text = text->data,
                                    .length = text->length};
}

static struct br_error *refuse_short_line(void) {
    return br_error_new(BR_USAGE, "a line is too short");
}

struct br_error *br__sends_read_delivery(struct br_sends *sends, const struct br_journal_line *line,
                                         uint64_t offset) {
    uint64_t words[DELIVERY_WORDS];
    size_t used = br__journal_words_read(line, words, DELIVERY_WORDS);
    if (!used)
        return refuse_short_line();
    const struct br_delivery delivery = {.id = line->key.high,
                                         .generation = (uint32_t)line->key.low,
                                         .first_stamp = (uint32_t)(line->key.low >> 32),
                                         .destination = line->version,
                                         .source = words[0],
                                         .root = words[1],
                                         .manner = words[2],
                                         .key_fields = words[3],
                                         .stamp = words[4],
                                         .exact_stamp = words[5],
                                         .digest = words[6],
                                         .shard_count = (unsigned)(words[7] >> 16),
                                         .overwrites = words[7] >> 8 & 1,
                                         .shard_rule = (char)(words[7] & 0x7f),
                                         .state = line->state,
                                         .name = line->text + used};
    uint32_t number = put_delivery(sends, &delivery, line->length - used, !offset);
    if (!number)
        return br_error_no_memory();
    if (offset)
        br__delivery_at(sends, number)->offset = offset;
    return NULL;
}

struct br_error *br__sends_read(struct br_sends *sends, const struct br_journal_line *line,
                                const struct br_journal_entry *entry, size_t number) {
    uint64_t words[SEND_WORDS + 1] = {0};
    if (!br__journal_words_read(line, words, SEND_WORDS + 1) &&
        !br__journal_words_read(line, words, SEND_WORDS))
        return refuse_short_line();
    const struct br_send send = {.identity = {.text = words[0],
                                              .values = words[1],
                                              .loose = words[2],
                                              .key = words[3],
                                              .address = (uint32_t)(words[4] >> 32)},
                                 .time = (uint32_t)words[4],
                                 .turn = (uint32_t)words[5],
                                 .delivery = delivery_with_id(sends, line->version)};
    sends->latest_turn = BR_MAX(sends->latest_turn, send.turn);
    return send.delivery && br__sends_put(sends, entry, number, &send) ? NULL
                                                                       : br_error_no_memory();
}

void br__sends_release(struct br_sends *sends) {
    br__buf_release(&sends->sends);
    br__buf_release(&sends->deliveries);
    br__hash_table_release(&sends->by_id);
    br__hash_table_release(&sends->by_source);
    br__hash_table_release(&sends->borrowed_by_source);
    br__arena_release(&sends->names);
    for (enum br_chain chain = 0; chain < BR_CHAIN_COUNT; chain++)
        free(sends->buckets[chain]);
    *sends = (struct br_sends){.destination = sends->destination};
}
