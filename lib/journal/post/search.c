#include "journal/post/search.h"

#include "journal/post/latest.h"

/* A longer walk along a chain is remembered. */
enum { SHORT_WALK = 4 };

struct query {
    const struct br_identity *identity;
    enum br_wanted wanted;
    uint32_t since;
    enum br_chain chain;
};

/* A place in a chain. */
struct cursor {
    uint32_t number;
    uint32_t too_early; /* the latest send before it that was passed over only for its time */
};

static struct br_journal_entry *entry_at(const struct br_search *search, size_t number) {
    return br__index_at(&search->journal->index, number);
}

void br__search_widen(struct br_search *search) {
    search->searchable = search->journal->index.count;
    br__hash_table_release(&search->cursors);
}

void br__search_begin(struct br_search *search, uint32_t delivery) {
    search->delivery = delivery;
    search->pass++;
    search->expected = 1;
    br__search_widen(search);
}

void br__search_claim(struct br_search *search, uint32_t number) {
    entry_at(search, number)->claimed_in_pass = search->pass;
    search->expected = number + 1;
}

static bool may_be_stored(const struct br_journal_entry *entry) {
    return br__entry_was_sent(entry) || entry->is_under_way;
}

static bool is_in_wanted_state(const struct br_search *search, const struct query *query,
                               uint32_t number) {
    const struct br_journal *journal = search->journal;
    const struct br_journal_entry *entry = entry_at(search, number);
    const struct br_known_delivery *delivery = br__sends_delivery_of(&journal->sends, number);
    bool is_own = br__send_at(&journal->sends, number)->delivery == search->delivery;
    if (query->wanted == BR_WATCHED_SENT)
        return delivery && delivery->is_watched && br__entry_was_sent(entry);
    if (entry->is_borrowed && !br__siblings_share_items(journal))
        return false;
    switch (query->wanted) {
    case BR_OWN_SENT:
        return is_own && may_be_stored(entry);
    case BR_OWN_REFUSED:
        return is_own && entry->verdict == BR_FAILED;
    case BR_OTHER_SENT:
        return !is_own && may_be_stored(entry);
    case BR_OTHER_GOOD:
        return !is_own && entry->verdict == BR_GOOD;
    case BR_DOUBTFUL:
        return br__entry_is_doubtful(entry) && !entry->is_borrowed;
    default:
        return br__entry_was_sent(entry) ||
               (entry->is_under_way && entry->claimed_in_pass != search->pass);
    }
}

static bool is_wanted(const struct br_search *search, const struct query *query, uint32_t number) {
    const struct br_identity *ours = query->identity;
    const struct br_identity *theirs = &br__send_at(&search->journal->sends, number)->identity;
    bool same_text = ours->text == theirs->text, same_values = ours->values == theirs->values;
    bool fits;
    if (query->wanted == BR_RESPELLED)
        fits = ours->loose == theirs->loose && !same_text && !same_values;
    else
        fits = (query->chain == BR_BY_LOOSE ? same_text : same_values) &&
               entry_at(search, number)->claimed_in_pass != search->pass;
    return fits && is_in_wanted_state(search, query, number);
}

static bool is_too_early(const struct br_search *search, const struct query *query,
                         uint32_t number) {
    return query->since && !entry_at(search, number)->is_under_way &&
           !br__send_is_later(search->journal, number, query->since);
}

/* Moves the cursor on to the send that the query wants, or to 0. Returns the steps taken. */
static size_t advance(const struct br_search *search, const struct query *query,
                      struct cursor *cursor) {
    const struct br_journal *journal = search->journal;
    size_t steps = 0;
    for (; cursor->number; steps++) {
        uint32_t number = cursor->number;
        if (is_wanted(search, query, number)) {
            if (!is_too_early(search, query, number))
                break;
            if (!cursor->too_early || br__send_is_later(journal, number, cursor->too_early))
                cursor->too_early = number;
        }
        cursor->number = br__send_at(&journal->sends, number)->next[query->chain];
    }
    return steps;
}

/* The next query goes on where this one stops, unless it would take what this one passed over. */
static uint32_t walk(struct br_search *search, const struct query *query) {
    const struct br_identity *identity = query->identity;
    bool by_values = query->chain == BR_BY_VALUES;
    struct br_hash_key key = {.hash = by_values ? identity->values : identity->text};
    key.hash += (uint64_t)(2 * query->wanted + by_values) << 56;
    uint64_t *kept = search->cursors.count ? br__hash_table_find(&search->cursors, key) : NULL;
    struct cursor cursor = {0};
    if (kept)
        cursor = (struct cursor){.number = (uint32_t)*kept, .too_early = (uint32_t)(*kept >> 32)};
    if (!kept || (cursor.too_early && !is_too_early(search, query, cursor.too_early)))
        cursor = (struct cursor){
            .number = br__sends_first(&search->journal->sends, query->chain,
                                      by_values ? identity->values : identity->loose)};
    size_t steps = advance(search, query, &cursor);
    uint64_t packed = (uint64_t)cursor.too_early << 32 | cursor.number;
    if (kept)
        *kept = packed;
    else if (steps > SHORT_WALK && !br__hash_table_add(&search->cursors, key, packed))
        search->is_out_of_memory = true;
    return cursor.number;
}

/* Entries that were made for the source at hand need not be found, so a first night links none. */
static bool link_sends(struct br_search *search) {
    struct br_sends *sends = &search->journal->sends;
    if (sends->linked < search->searchable && !br__sends_link(sends, search->searchable))
        search->is_out_of_memory = true;
    return search->searchable && !search->is_out_of_memory;
}

uint32_t br__search_find(struct br_search *search, const struct br_identity *identity,
                         enum br_wanted wanted, uint32_t since) {
    struct query query = {identity, wanted, since, BR_BY_LOOSE};
    /* Records mostly come in the order in which they were sent, and then no table is needed. */
    if ((wanted == BR_OWN_SENT || wanted == BR_WATCHED_SENT) &&
        search->expected <= br__sends_count(&search->journal->sends) &&
        is_wanted(search, &query, search->expected))
        return search->expected;
    if (!link_sends(search))
        return 0;
    uint32_t number = walk(search, &query);
    query.chain = BR_BY_VALUES;
    return number || wanted == BR_RESPELLED ? number : walk(search, &query);
}

const struct br_send *br__search_peek(const struct br_search *search, uint64_t text) {
    uint32_t number = search->expected;
    if (!search->delivery || number > br__sends_count(&search->journal->sends))
        return NULL;
    const struct br_send *send = br__send_at(&search->journal->sends, number);
    const struct br_journal_entry *entry = entry_at(search, number);
    bool is_next = send->identity.text == text && send->delivery == search->delivery &&
                   entry->verdict == BR_GOOD && entry->claimed_in_pass != search->pass;
    return is_next ? send : NULL;
}

/* A chain has the newest send first, unless some are borrowed. */
uint32_t br__search_key(struct br_search *search, uint64_t key, uint32_t *newest) {
    const struct br_journal *journal = search->journal;
    const struct br_sends *sends = &journal->sends;
    uint32_t stored = *newest = 0;
    uint32_t number = link_sends(search) ? br__sends_first(sends, BR_BY_KEY, key) : 0;
    for (; number; number = br__send_at(sends, number)->next[BR_BY_KEY]) {
        const struct br_journal_entry *entry = entry_at(search, number);
        if (br__send_at(sends, number)->identity.key != key ||
            (entry->is_borrowed && !may_be_stored(entry)))
            continue;
        if (!*newest || br__send_is_later(journal, number, *newest))
            *newest = number;
        if (may_be_stored(entry) && (!stored || br__send_is_later(journal, number, stored)))
            stored = number;
        if (stored && !journal->siblings.has_sends)
            break;
    }
    return stored;
}

void br__search_release(struct br_search *search) {
    br__hash_table_release(&search->cursors);
}
