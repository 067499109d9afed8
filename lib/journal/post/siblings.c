#include "journal/post/siblings.h"

#include "base/error.h"
#include "journal/journal.h"
#include "journal/post/other_shards.h"

/* How far one sibling's journal has been read. */
struct reading {
    struct br_journal *ours;
    uint64_t file_id, read_to, lines_read;
    struct br_buf under_way; /* the numbers of the sends that its last run has taken up */
};

static bool divides_files(const struct br_journal *journal) {
    return journal->shard_rule == BR_SHARD_BY_FILE || !journal->settings->sources->cuts_records;
}

/* Under --restart, the others may not have forgotten the destination yet. */
bool br__siblings_share_items(const struct br_journal *journal) {
    const struct br_journal_settings *settings = journal->settings;
    return settings->sources->shard.count > 1 && divides_files(journal) && !settings->restart;
}

bool br__siblings_share_sources(const struct br_journal *journal) {
    return journal->settings->sources->shard.count > 1 && !divides_files(journal);
}

static void end_run(struct reading *reading) {
    const uint32_t *numbers = (void *)reading->under_way.data;
    for (size_t i = 0; i < reading->under_way.length / sizeof *numbers; i++)
        br__index_at(&reading->ours->index, numbers[i])->is_under_way = false;
    br__buf_release(&reading->under_way);
}

static struct br_error *borrow_send(struct reading *reading, const struct br_journal_line *line,
                                    struct br_journal_entry *entry, uint32_t number) {
    struct br_buf *taken_up = &reading->ours->siblings.taken_up;
    struct br_error *err = br__sends_read(&reading->ours->sends, line, entry, number);
    if (err || br__entry_was_sent(entry))
        return err;
    entry->is_under_way = true;
    br__buf_add(&reading->under_way, &number, sizeof number);
    br__buf_add(taken_up, &number, sizeof number);
    return reading->under_way.failed ? br_error_no_memory() : br__buf_error(taken_up);
}

static struct br_error *borrow_entry(struct reading *reading, const struct br_journal_line *line) {
    struct br_journal *ours = reading->ours;
    size_t count = ours->index.count;
    struct br_journal_entry *entry = br__index_entry(&ours->index, line->key);
    if (!entry)
        return br_error_no_memory();
    if (ours->index.count == count && !entry->is_borrowed)
        return NULL;
    entry->is_borrowed = true;
    uint32_t number = br__index_number(&ours->index, entry);
    if (line->type == BR_LINE_SEND)
        return borrow_send(reading, line, entry, number);
    br__sends_set_verdict(&ours->sends, entry, number, line->type);
    if (line->length)
        entry->is_under_way = false;
    return NULL;
}

static struct br_error *borrow_line(struct br_journal *sibling, const struct br_journal_line *line,
                                    uint64_t offset, void *user) {
    (void)sibling;
    (void)offset;
    struct reading *reading = user;
    if (line->type == BR_LINE_DELIVERY)
        return br__sends_read_delivery(&reading->ours->sends, line, 0);
    if (line->type == BR_LINE_BEGIN || line->type == BR_LINE_END)
        end_run(reading);
    else if (line->type != BR_LINE_RESERVED && reading->ours->siblings.has_sends)
        return borrow_entry(reading, line);
    return NULL;
}

static struct reading *readings_of(const struct br_siblings *siblings, size_t *count) {
    *count = siblings->readings.length / sizeof(struct reading);
    return (void *)siblings->readings.data;
}

/* A journal that has been rewritten is another file, and is read from its start again. */
static struct reading *find_reading(struct br_journal *ours, const struct br_journal *sibling) {
    struct br_siblings *siblings = &ours->siblings;
    const struct br_hash_key path = {.hash = br__hash_text(0, sibling->path)};
    size_t count = siblings->readings.length / sizeof(struct reading);
    const uint64_t *place = br__hash_table_add(&siblings->by_path, path, count);
    if (!place || !br__buf_extend(&siblings->readings, (*place + 1) * sizeof(struct reading)))
        return NULL;
    struct reading *reading = readings_of(siblings, &count) + *place;
    if (reading->file_id != sibling->file_id) {
        reading->ours = ours;
        reading->file_id = sibling->file_id;
        reading->read_to = sibling->header_length;
        reading->lines_read = 0;
    }
    return reading;
}

static struct br_error *read_new_lines(struct br_journal *ours, struct br_journal *sibling) {
    struct reading *reading = find_reading(ours, sibling);
    if (!reading)
        return br_error_no_memory();
    sibling->read_to = reading->read_to;
    sibling->lines_read = reading->lines_read;
    struct br_error *err = br__journal_each_line(sibling, borrow_line, reading);
    reading->read_to = sibling->read_to;
    reading->lines_read = sibling->lines_read;
    return br_error_wrap(err, "cannot read another shard's journal '%s'", sibling->path);
}

/* It is opened anew each time, since only then does NFS show what another machine has added. */
static struct br_error *read_sibling(const char *path, void *user) {
    struct br_journal *ours = user, sibling;
    if (!br__is_sibling_journal(ours->settings, path))
        return NULL;
    struct br_error *err = br__journal_open(&sibling, path, true);
    if (!err && sibling.version == BR_JOURNAL_VERSION &&
        br__journal_is_of(&sibling, BR_ACTION_POST))
        err = read_new_lines(ours, &sibling);
    br__journal_release(&sibling);
    return err;
}

struct br_error *br__siblings_read(struct br_journal *journal, bool sends) {
    struct br_siblings *siblings = &journal->siblings;
    if (sends && !siblings->has_sends) {
        br__siblings_release(siblings);
        siblings->has_sends = true;
    }
    siblings->has_deliveries = true;
    br__buf_release(&siblings->taken_up);
    return br__other_shards_each(journal->settings, read_sibling, journal);
}

void br__siblings_release(struct br_siblings *siblings) {
    size_t count;
    struct reading *readings = readings_of(siblings, &count);
    for (size_t i = 0; i < count; i++)
        br__buf_release(&readings[i].under_way);
    br__buf_release(&siblings->readings);
    br__buf_release(&siblings->taken_up);
    br__hash_table_release(&siblings->by_path);
    *siblings = (struct br_siblings){0};
}
