#include "journal/post/search.h"

/* A longer walk along a chain is remembered. */
enum { SHORT_WALK = 4 };

struct query {
    const struct br_identity *identity;
    enum br_wanted wanted;
    uint64_t since;
    enum br_chain chain;
};

void br__search_begin(struct br_search *search, uint32_t delivery) {
    search->delivery = delivery;
    search->source_start = search->journal->index.count;
    search->pass++;
    search->expected = 1;
    br__hash_table_release(&search->cursors);
}

void br__search_claim(struct br_search *search, uint32_t number) {
    br__search_entry(search, number)->times_seen = search->pass;
    search->expected = number + 1;
}

static bool may_be_stored(const struct br_journal_entry *entry) {
    return br__entry_was_sent(entry) || entry->is_under_way;
}

static bool is_wanted(const struct br_search *search, const struct query *query, uint32_t number) {
    const struct br_journal_entry *entry = br__search_entry(search, number);
    const struct br_send *send = br__send_at(&search->journal->sends, number);
    const struct br_identity *ours = query->identity, *theirs = &send->identity;
    bool same_text = ours->text == theirs->text, same_values = ours->values == theirs->values;
    bool is_claimed = entry->times_seen == search->pass,
         is_own = send->delivery == search->delivery;
    if (query->wanted == BR_RESPELLED)
        return ours->loose == theirs->loose && !same_text && !same_values &&
               (br__entry_was_sent(entry) || (entry->is_under_way && !is_claimed));
    if (is_claimed || !(query->chain == BR_BY_LOOSE ? same_text : same_values))
        return false;
    switch (query->wanted) {
    case BR_OWN_SENT:
        return is_own && may_be_stored(entry);
    case BR_OWN_REFUSED:
        return is_own && entry->verdict == BR_FAILED;
    case BR_DOUBTFUL:
        return br__verdict_is_doubtful((enum br_verdict)entry->verdict);
    default:
        return !is_own &&
               (entry->is_under_way || (br__entry_was_sent(entry) && entry->offset > query->since));
    }
}

/* What a query has passed over once it would pass over again, so the next one starts there. */
static uint32_t walk(struct br_search *search, const struct query *query) {
    const struct br_sends *sends = &search->journal->sends;
    const struct br_identity *identity = query->identity;
    bool by_values = query->chain == BR_BY_VALUES;
    struct br_hash_key cursor_key = {.hash = by_values ? identity->values : identity->text};
    cursor_key.hash += (uint64_t)(2 * query->wanted + by_values) << 56;
    uint64_t *cursor =
        search->cursors.count ? br__hash_table_find(&search->cursors, cursor_key) : NULL;
    uint32_t number =
        br__sends_first(sends, query->chain, by_values ? identity->values : identity->loose);
    if (cursor)
        number = (uint32_t)*cursor;
    size_t steps = 0;
    for (; number && !is_wanted(search, query, number); steps++)
        number = br__send_at(sends, number)->next[query->chain];
    if (cursor)
        *cursor = number;
    else if (steps > SHORT_WALK && !br__hash_table_add(&search->cursors, cursor_key, number))
        search->is_out_of_memory = true;
    return number;
}

/* Entries that were made for the source at hand need not be found, so a first night links none. */
static bool link_sends(struct br_search *search) {
    struct br_sends *sends = &search->journal->sends;
    if (sends->linked < search->source_start && !br__sends_link(sends, search->source_start))
        search->is_out_of_memory = true;
    return search->source_start && !search->is_out_of_memory;
}

uint32_t br__search_find(struct br_search *search, const struct br_identity *identity,
                         enum br_wanted wanted, uint64_t since) {
    struct query query = {identity, wanted, since, BR_BY_LOOSE};
    /* Records mostly come in the order in which they were sent, and then no table is needed. */
    if (wanted == BR_OWN_SENT && search->expected <= br__sends_count(&search->journal->sends) &&
        is_wanted(search, &query, search->expected))
        return search->expected;
    if (!link_sends(search))
        return 0;
    uint32_t number = walk(search, &query);
    query.chain = BR_BY_VALUES;
    return number || wanted == BR_RESPELLED ? number : walk(search, &query);
}

uint32_t br__search_key(struct br_search *search, uint64_t key, uint32_t *newest) {
    const struct br_sends *sends = &search->journal->sends;
    *newest = 0;
    uint32_t number = link_sends(search) ? br__sends_first(sends, BR_BY_KEY, key) : 0;
    for (; number; number = br__send_at(sends, number)->next[BR_BY_KEY]) {
        if (br__send_at(sends, number)->identity.key != key)
            continue;
        if (!*newest)
            *newest = number;
        if (may_be_stored(br__search_entry(search, number)))
            break;
    }
    return number;
}

void br__search_release(struct br_search *search) {
    br__hash_table_release(&search->cursors);
}
