/*
 * One sheet that is being read as a table, in the steps of format/table/table.h. sheet_table.c
 * finds and binds the header, and sheet_scan.c walks the rows below it.
 */
#ifndef BR_FORMAT_XLSX_SHEET_TABLE_H
#define BR_FORMAT_XLSX_SHEET_TABLE_H

#include "format/xlsx/record.h"

struct br_sheet_table {
    struct br_workbook *workbook;
    struct br_tab *tab;
    struct br_reading *reading;
    struct br_sheet *sheet;
    struct br_sheet_columns *columns;
    bool owns_columns; /**< Until a cutter takes them. */
    bool checks_shape; /**< Else only its cells are checked. */
    bool has_objects;  /**< There is a visitor, and the header is bound to it. */

    struct br_sample sample;
    uint32_t first_number, last_number; /**< Of the rows that the outline was found from. */
    struct br_outline outline;
    struct br_sheet_row *header; /**< Owned. NULL under --no-header. */
    struct br_cell *cells;       /**< Of the row that was spread last. */
    bool *is_unnamed;            /**< For each column. */
    struct br_buf record;
};

/** Reads a sheet into the findings. One with no cells is a problem only if `checks_shape`. */
void br__sheet_table_read(struct br_workbook *workbook, struct br_tab *tab, bool checks_shape);

/** Notes in `tab` how well its header fits the reading's visitor. It adds no problems. */
struct br_error *br__sheet_table_try(struct br_workbook *workbook, struct br_tab *tab);

/** Gives one cell for each column of the table. Offsets are from the reading's position. */
struct br_row br__sheet_table_spread(struct br_sheet_table *table, const struct br_sheet_row *row);

/** The row as if it were padded to the width of the first rows, as a saved CSV file would be. */
struct br_shape br__sheet_table_shape(const struct br_sheet_table *table,
                                      const struct br_sheet_row *row);

/** Adds a problem for each faulty cell. */
void br__sheet_refuse_faults(struct br_reading *reading, const struct br_sheet_row *row);

/** Whether the first rows show no fault of the whole table. If they do, that is a problem. */
bool br__sheet_check_sample(struct br_sheet_table *table);

/** Reads every row that is left. */
void br__sheet_scan(struct br_sheet_table *table);

/** The offset of a cell in a row that is not above the reading's position. */
static inline size_t br__sheet_offset(const struct br_reading *reading,
                                      const struct br_sheet_row *row, uint32_t column) {
    return (row->number - reading->position.line) * BR_SHEET_COLUMNS + column;
}

#endif
