/* Takes what a record is known by while its reader shows it, and then adds the record. */
#ifndef BR_SOURCE_RECORDS_RECORD_IDENTITY_H
#define BR_SOURCE_RECORDS_RECORD_IDENTITY_H

#include "source/records/whole_source.h"

enum { BR_CACHED_COLUMNS = 64 };

struct br_record_identity {
    struct br_visitor visitor; /**< Its columns are yours to set. */
    struct br_whole_source *source;
    bool is_of_rows, needs_old_key, needs_identity;
    struct {
        const struct br_value *name;
        uint64_t hash;
    } columns[BR_CACHED_COLUMNS];

    /* Of the record at hand. */
    struct br_identity identity;
    struct br_key old_key;
    uint64_t address_fields;
    size_t cell_count;
    bool has_value;
};

/** The visitor stays without functions if the job needs nothing of this. */
void br__record_identity_init(struct br_record_identity *self, struct br_whole_source *source,
                              const struct br_format *format);

/** Whether br__record_identity_add() must be given the item of the next record. */
bool br__record_identity_needs_item(const struct br_record_identity *self);

/** Takes `item`, which is record `number` of its origin, and gets ready for the next. */
struct br_error *br__record_identity_add(struct br_record_identity *self, struct br_item *item,
                                         uint64_t number);

#endif
