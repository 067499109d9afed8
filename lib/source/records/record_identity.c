#include "source/records/record_identity.h"

#include "base/error.h"
#include "format/stable_hash.h"
#include "source/post/sending.h"

/* Each row has the same names in the same order. */
static uint64_t hash_next_column(struct br_record_identity *self, const struct br_value *name) {
    size_t i = self->cell_count++ % BR_CACHED_COLUMNS;
    if (self->columns[i].name != name) {
        self->columns[i].name = name;
        self->columns[i].hash = br__column_hash(name);
    }
    return self->columns[i].hash;
}

static void see_cell(const struct br_visitor *visitor, const struct br_value *name,
                     const char *text, size_t length) {
    struct br_record_identity *self = BR_CONTAINER(visitor, struct br_record_identity, visitor);
    uint64_t column = hash_next_column(self, name);
    if (self->needs_old_key)
        br__key_add_cell(&self->old_key, column, text, length);
    if (self->needs_identity)
        br__identity_add_cell(&self->identity, column, text, length);
}

/* A row that a plain POST is about to carry over by its text need not be hashed a second way. */
static uint64_t hash_values(const struct br_record_identity *self, const struct br_value *root) {
    const struct br_intake *intake = self->source->intake;
    const struct br_address_settings *address = &intake->settings->address;
    bool is_plain = !self->identity.key && !address->is_overwritten && !address->has_fields &&
                    !address->has_names;
    const struct br_send *sent = self->is_of_rows && is_plain
                                     ? br__search_peek(&intake->sender.search, self->identity.text)
                                     : NULL;
    return sent ? sent->identity.values : br__stable_hash(root, 0);
}

static void see_value(const struct br_visitor *visitor, struct br_reading *reading,
                      const struct br_value *root) {
    struct br_record_identity *self = BR_CONTAINER(visitor, struct br_record_identity, visitor);
    const struct br_intake *intake = self->source->intake;
    const struct br_source_settings *settings = intake->settings;
    struct br_identity *identity = &self->identity;
    self->has_value = true;
    if (settings->reader->key.count)
        identity->key = br__key_take(&settings->reader->key, root, reading);
    if (self->needs_old_key && !self->is_of_rows)
        self->old_key = br__key_of_value(root);
    if (self->needs_old_key && !intake->only_counts)
        br__index_prefetch(&intake->run->journal.index, self->old_key);
    if (!self->needs_identity)
        return;
    identity->values = hash_values(self, root);
    if (!self->is_of_rows)
        identity->text = identity->loose = identity->values;
    if (settings->address.has_fields)
        self->address_fields = br__filled_address_fields(settings->address.template, root);
}

void br__record_identity_init(struct br_record_identity *self, struct br_whole_source *source,
                              const struct br_format *format) {
    const struct br_intake *intake = source->intake;
    const struct br_source_settings *settings = intake->settings;
    const struct br_journal *journal = &intake->run->journal;
    bool shards_need_it = settings->shard.count && journal->shard_rule == BR_SHARD_BY_OLD_KEY;
    *self = (struct br_record_identity){
        .source = source,
        .is_of_rows = format->layout == BR_LAYOUT_ROWS,
        .needs_old_key = settings->sends ? journal->old_entries_are_ours || shards_need_it
                                         : br__intake_needs_keys(intake),
        .needs_identity = settings->sends && br__intake_needs_keys(intake)};
    if (self->needs_old_key || self->needs_identity)
        self->visitor.see_cell = see_cell;
    if (self->visitor.see_cell || settings->reader->key.count)
        self->visitor.visit = see_value;
    /* Under a schema, any cell may be in doubt and leave its row without a key. */
    if (!self->visitor.see_cell && settings->reader->key.count &&
        !settings->reader->schemas.rules.count)
        self->visitor.only_fields = &settings->reader->key;
}

bool br__record_identity_needs_item(const struct br_record_identity *self) {
    return !self->source->is_looking || self->source->intake->settings->address.has_names;
}

static uint64_t shard_hash(const struct br_record_identity *self, uint64_t loose) {
    switch (self->source->intake->run->journal.shard_rule) {
    case BR_SHARD_BY_KEY:
        return self->identity.key;
    case BR_SHARD_BY_ADDRESS:
        return self->identity.address;
    case BR_SHARD_BY_VALUES:
        return loose;
    default:
        return self->old_key.low;
    }
}

static struct br_error *hand_on(struct br_record_identity *self, struct br_item *item) {
    struct br_whole_source *source = self->source;
    struct br_intake *intake = source->intake;
    if (source->tally)
        source->tally->total++;
    if (intake->settings->sends && !intake->only_counts)
        return br__sending_add(intake, &(struct br_candidate){item, self->identity, self->old_key});
    item->key = self->old_key;
    item->key.high ^= source->file_key.high;
    item->salt = source->salt;
    return br__intake_put_by_key(intake, item);
}

static void look(struct br_record_identity *self, struct br_item *item) {
    struct br_intake *intake = self->source->intake;
    br__filled_address_add(&self->identity, intake->settings, self->address_fields, item);
    br__sender_look(&intake->sender, &self->identity);
    br__item_free(item);
}

static void check_key(struct br_intake *intake, struct br_item *item, uint64_t key,
                      uint64_t number) {
    const struct br_record *record = &item->record;
    struct br_error *problem =
        br__key_set_add_record(&intake->used_keys, key, record->origin->name, number);
    if (problem)
        br__item_fail(item, br__error_at(problem, record->position.line, record->position.column));
}

static struct br_error *add(struct br_record_identity *self, struct br_item *item,
                            uint64_t number) {
    struct br_intake *intake = self->source->intake;
    uint64_t loose = self->identity.loose;
    if (self->needs_identity)
        br__filled_address_add(&self->identity, intake->settings, self->address_fields, item);
    if (intake->is_confirming)
        return br__sending_confirm(
            intake, &(struct br_candidate){item, self->identity, self->old_key}, NULL);
    if (self->needs_old_key && !self->has_value)
        self->old_key = br__key_of_bytes(item->record.text, item->record.length);
    if (intake->run->journal.shard_rule != BR_SHARD_BY_FILE &&
        !br__intake_owns(intake, shard_hash(self, loose))) {
        br__item_free(item);
        return NULL;
    }
    if (self->identity.key && !intake->only_counts)
        check_key(intake, item, self->identity.key, number);
    return hand_on(self, item);
}

struct br_error *br__record_identity_add(struct br_record_identity *self, struct br_item *item,
                                         uint64_t number) {
    struct br_whole_source *source = self->source;
    if (item)
        item->outcome.index = source->intake->next_index++;
    struct br_error *err = NULL;
    if (!item && br__record_identity_needs_item(self))
        err = br_error_no_memory();
    else if (!item || source->is_looking)
        look(self, item);
    else
        err = add(self, item, number);
    self->identity = (struct br_identity){0};
    self->old_key = (struct br_key){0};
    self->address_fields = self->cell_count = 0;
    self->has_value = false;
    return err;
}
