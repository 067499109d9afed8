/* Finds a table's dialect and header from its first rows. */
#ifndef BR_FORMAT_TABLE_CSV_LAYOUT_H
#define BR_FORMAT_TABLE_CSV_LAYOUT_H

#include "format/table/csv_row.h"

struct br_csv_layout {
    struct br_csv_dialect dialect;
    struct br_outline outline;   /**< Its offsets are from the reading's origin. */
    bool lacks_delimiter;        /**< The header does, or most rows do. */
    bool has_strays;             /**< The first rows have quotes inside unquoted cells. */
    enum br_quote notable_quote; /**< What was given, or was found between tabs; else zero. */
    /** The whole lines that were looked at, from the header on. The same for any block size. */
    struct br_csv_rows sample;
};

/**
 * Reads ahead in the window, drops nothing from it, and leaves `origin` at its start. `usual` is
 * the delimiter that the format's name promises. An error has its line, where it has one.
 */
struct br_error *br__csv_layout_find(struct br_csv_layout *layout, struct br_reading *reading,
                                     char usual);

/** Reads ahead as above, and opens the whole lines among the window's first `size` bytes. */
struct br_error *br__csv_load_front(struct br_reading *reading, size_t size,
                                    struct br_csv_rows *rows);

struct br_csv_symbol {
    char text[4];
};

/** A delimiter as a message shows it: ';' or tab. */
struct br_csv_symbol br__csv_symbol(char delimiter);

#endif
