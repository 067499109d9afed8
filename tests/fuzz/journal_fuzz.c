/*
 * Input: a journal. A line that starts with '+' is short for one with the right checksum: its type,
 * its state, one byte of key, and its outcome follow.
 */
#include "format/json/json.h"
#include "fuzz/fuzz.h"
#include "item/entry.h"
#include "journal/journal.h"

#define PATH "fuzz.journal"

static void add_short_line(struct br_buf *out, struct bytes text) {
    struct br_journal_line line = {0};
    take_byte(&text);
    line.type = (char)take_byte(&text);
    line.state = (char)take_byte(&text);
    line.key.low = line.key.high = line.version = take_byte(&text);
    line.text = text.text;
    line.length = text.length;
    br__journal_line_write(out, &line);
}

static void write_journal(struct bytes input) {
    struct br_buf out = {0};
    while (input.length) {
        const char *start = input.text;
        struct bytes line = take_until(&input, '\n');
        if (*start == '+')
            add_short_line(&out, line);
        else
            br__buf_add(&out, start, (size_t)(input.text - start));
    }
    put_file(PATH, (struct bytes){br__buf_text(&out), out.length});
    br__buf_release(&out);
}

static void check_entry(struct bytes outcome) {
    struct br_buf padded = {0};
    struct br_tree tree = {0};
    struct br_json_scan scan;
    struct br_item *item = NULL;
    br__buf_add(&padded, outcome.text, outcome.length);
    br__buf_extend(&padded, outcome.length + BR_PADDING);
    br__json_parse(&scan, padded.data, padded.data + outcome.length, &tree);
    if (!scan.fault)
        br_error_free(br__entry_to_item(tree.values, &item));
    if (item && br__item_render(item))
        require_well_formed((struct bytes){item->outcome.json, item->outcome.json_length}, "json");
    br__item_free(item);
    br__tree_release(&tree);
    br__buf_release(&padded);
}

/* Sums up what a run would recall. Compaction may reorder the entries. */
static uint64_t recall_all(const struct br_journal *journal) {
    struct br_buf storage = {0};
    struct bytes file = get_file(PATH, &storage);
    uint64_t sum = 0;
    for (size_t i = 1; i <= journal->index.count; i++) {
        const struct br_journal_entry *entry = br__index_at(&journal->index, i);
        const struct br_known_delivery *delivery = br__sends_delivery_of(&journal->sends, i);
        /* A send that was refused, or that a later one may have replaced, need not be kept. */
        bool may_go = delivery && (!br__entry_was_sent(entry) || delivery->saved.key_fields ||
                                   delivery->saved.overwrites);
        if (!entry->verdict || may_go)
            continue;
        require((size_t)entry->offset + entry->length < file.length);
        check_entry((struct bytes){file.text + entry->offset, entry->length});
        sum += (entry->version + 1) * (entry->length + 1) * (unsigned char)entry->verdict;
    }
    br__buf_release(&storage);
    return sum;
}

/* Does to the journal what a resumed run does. False if it is refused. */
static bool resume(uint64_t *recalled) {
    struct br_journal journal = {0};
    struct br_error *err = br__journal_open(&journal, PATH, false);
    bool is_usable = !err && journal.exists && !(err = br__journal_load(&journal));
    if (is_usable) {
        require(!br__journal_compact(&journal, BR_FORGET_NOTHING));
        require(!br__journal_begin(&journal, false));
        *recalled = recall_all(&journal);
    }
    br_error_free(err);
    br__journal_release(&journal);
    return is_usable;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint64_t first, second;
    write_journal((struct bytes){(const char *)data, size});
    if (resume(&first))
        require(resume(&second) && first == second);
    return 0;
}
