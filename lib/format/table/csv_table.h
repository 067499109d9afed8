/*
 * One CSV or TSV file that is being read. csv.c opens it, csv_scan.c walks its rows, and
 * csv_faults.c words what is wrong with one.
 */
#ifndef BR_FORMAT_TABLE_CSV_TABLE_H
#define BR_FORMAT_TABLE_CSV_TABLE_H

#include "format/table/csv_sample.h"

#define BR_CSV_ROW_NOUN "the row, or a quote left open in it,"

/** Only read once it is open, so that threads can share it. */
struct br_csv_table {
    struct br_csv_layout layout; /**< Its sample is gone once the window moves. */
    struct br_header header;
    bool has_objects;        /**< There is a visitor, and the header is bound to it. */
    const char *header_text; /**< To know a row that repeats it. */
    size_t header_length;    /**< SIZE_MAX if a row may. */
    bool *is_unnamed;        /**< For each column; NULL if all have names. */
};

/** Reads every row from the start of the window. */
struct br_error *br__csv_scan(const struct br_csv_table *table, struct br_reading *reading);

/** Whether the layout's sample has no fault of the whole table. If it has, that is a problem. */
bool br__csv_check_sample(const struct br_csv_table *table, struct br_reading *reading);

/** Gives the reading's visitor the object for a row that fits and is at the origin. */
void br__csv_visit_row(const struct br_csv_table *table, const struct br_csv_row *row,
                       struct br_reading *reading);

/** These add the problem for a row, which is at the reading's origin or `start` bytes after it. */
void br__csv_refuse_quote(const struct br_csv_dialect *dialect, const struct br_csv_row *row,
                          struct br_reading *reading, size_t start);
void br__csv_refuse_width(const struct br_csv_layout *layout, const struct br_csv_row *row,
                          struct br_reading *reading);

/** These give false, with a problem, for a row that fits and yet is not to be trusted. */
bool br__csv_check_names(const struct br_csv_table *table, const struct br_csv_row *row,
                         struct br_reading *reading);
bool br__csv_check_joined_lines(const struct br_csv_row *row, struct br_reading *reading);

#endif
