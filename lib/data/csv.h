/*
 * CSV and TSV. csv_layout.h finds the dialect and the header, csv_row.h the rows and cells, and
 * csv_object.h makes objects of them. This is what joins the three and words the problems.
 */
#ifndef BR_DATA_CSV_H
#define BR_DATA_CSV_H

#include "data/csv_object.h"

/** Only read once it is open, so that threads can share it. */
struct br_csv_table {
    struct br_record_format format;
    struct br_csv_layout layout; /**< Its sample is gone once the window moves. */
    struct br_csv_header header;
    bool has_objects; /**< There is a visitor, and the header is bound to it. */
};

/**
 * Reads past the header, and leaves the window at the first row. False if no row can be read; the
 * findings then say why. Release `table` either way.
 */
bool br__csv_table_open(struct br_csv_table *table, struct br_reading *reading, char usual);

void br__csv_table_release(struct br_csv_table *table);

#endif
