#include "journal/post/latest.h"

static struct br_hash_key subject_of(const struct br_send *send) {
    uint64_t key = send->identity.key;
    return (struct br_hash_key){.hash = key ? key : br__hash_number(0, send->identity.address)};
}

bool br__send_is_later(const struct br_journal *journal, size_t number, size_t other) {
    const struct br_send *a = br__send_at(&journal->sends, number);
    const struct br_send *b = br__send_at(&journal->sends, other);
    const struct br_journal_entry *entry_a = br__index_at(&journal->index, number);
    const struct br_journal_entry *entry_b = br__index_at(&journal->index, other);
    if (entry_a->is_borrowed || entry_b->is_borrowed) {
        if (a->turn != b->turn)
            return a->turn > b->turn;
        return a->time != b->time ? a->time > b->time : number > other;
    }
    /* A key is only ever sent again under its newest entry. Otherwise the later line counts. */
    if (a->identity.key && b->identity.key)
        return number > other;
    return entry_a->offset > entry_b->offset;
}

bool br__latest_sends_find(struct br_hash_table *latest, const struct br_journal *journal) {
    const struct br_sends *sends = &journal->sends;
    for (size_t number = 1; number <= br__sends_count(sends); number++) {
        const struct br_send *send = br__send_at(sends, number);
        if ((!send->identity.key && !send->identity.address) ||
            !br__entry_was_sent(br__index_at(&journal->index, number)) ||
            br__delivery_at(sends, send->delivery)->saved.destination != sends->destination)
            continue;
        uint64_t *last = br__hash_table_add(latest, subject_of(send), number);
        if (!last) {
            br__hash_table_release(latest);
            return false;
        }
        if (br__send_is_later(journal, number, *last))
            *last = number;
    }
    return true;
}

size_t br__latest_send(const struct br_hash_table *latest, const struct br_sends *sends,
                       size_t number) {
    const uint64_t *last = br__hash_table_find(latest, subject_of(br__send_at(sends, number)));
    return last ? (size_t)*last : 0;
}
