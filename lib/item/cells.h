/* Reading a record again from its text. */
#ifndef BR_ITEM_CELLS_H
#define BR_ITEM_CELLS_H

#include "item/item.h"

/** Gives its value to the visitor of `reading`, and its problems to the findings. */
static inline void br__record_parse(const struct br_record *record, struct br_reading *reading) {
    reading->origin = record->text;
    reading->position = record->position;
    record->origin->format->parse(&record->origin->frame, reading, record->length);
}

/** Both are optional, and borrow their arguments. */
struct br_record_viewer {
    /** For a table's row: each cell as it was written, also the empty ones. */
    void (*see_cell)(const struct br_value *name, const char *text, size_t length, void *user);
    void (*see_value)(const struct br_value *root, void *user);
    void *user;
};

/** Shows as much of a record as can be read. The only error is a lack of memory. */
struct br_error *br__record_view(const struct br_record *record,
                                 const struct br_read_options *options, struct br_scratch *scratch,
                                 const struct br_record_viewer *viewer);

#endif
