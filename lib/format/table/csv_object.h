/*
 * Rows as objects. csv_header.c binds each column to a name and a type, once for a file;
 * csv_decimal.c settles the decimal mark; csv_object.c builds the object for each row.
 */
#ifndef BR_FORMAT_TABLE_CSV_OBJECT_H
#define BR_FORMAT_TABLE_CSV_OBJECT_H

#include "format/table/csv_layout.h"

enum br_csv_empty { BR_CSV_EMPTY_IS_ABSENT, BR_CSV_EMPTY_IS_NULL, BR_CSV_EMPTY_IS_TEXT };

struct br_csv_field {
    struct br_value key;
    const struct br_column *column; /**< NULL if it names no property. */
    bool takes_number, takes_boolean;
    bool takes_text; /**< Beside one of those two, so that "007" need not become a number. */
    bool is_repeat;  /**< Another column has this name, so this one must stay empty. */
    enum br_csv_empty empty;
};

/** Owns all that it points to but the columns, and is only read once it is bound. */
struct br_csv_header {
    struct br_csv_field *fields;
    uint32_t count;
    char delimiter;
    char decimal; /**< 0 if the first rows do not show it. */
    struct br_arena memory;
};

/**
 * Binds the header that `layout` found to the columns of the reading's visitor. False if rows
 * cannot become objects; the findings then say why. Release `header` either way.
 */
bool br__csv_header_bind(struct br_csv_header *header, const struct br_csv_layout *layout,
                         struct br_reading *reading);

void br__csv_header_release(struct br_csv_header *header);

/** Adds the problem for a name that stands over two filled columns. */
void br__csv_refuse_repeat(struct br_reading *reading, size_t offset,
                           const struct br_csv_field *field);

/** Sets `decimal` from `rows`, the first ones below the header. False as for binding. */
bool br__csv_decimal_settle(struct br_csv_header *header, const struct br_csv_dialect *dialect,
                            struct br_csv_rows rows, struct br_reading *reading);

/** The mark that a cell's text shows by itself; 0, with a problem at `offset`, if it is in doubt.
 */
char br__csv_decimal_of(const struct br_csv_header *header, struct br_csv_cell text,
                        struct br_reading *reading, size_t offset);

/**
 * The object for a row that fits and is at the reading's origin. It is built in the scratch tree.
 * NULL if there is none; the findings then say why.
 */
const struct br_value *br__csv_object_build(const struct br_csv_header *header,
                                            const struct br_csv_row *row,
                                            struct br_reading *reading);

#endif
