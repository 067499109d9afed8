/* The rows of one sheet, with each cell as text. They are parsed as they are asked for. */
#ifndef BR_FORMAT_XLSX_SHEET_H
#define BR_FORMAT_XLSX_SHEET_H

#include "format/xlsx/row_parser.h"

struct br_sheet;

/** NULL when out of memory. Any other fault ends the rows, and is told when it is closed. */
struct br_sheet *br__sheet_open(struct br_workbook *workbook, struct br_tab *tab);

/** The row after `row`, or the first that has not been taken if that is NULL. NULL at the end. */
struct br_sheet_row *br__sheet_next(struct br_sheet *sheet, const struct br_sheet_row *row);

/** Hands over the first row, to free(). NULL at the end. */
struct br_sheet_row *br__sheet_take(struct br_sheet *sheet);

/** Whether a fault has cut the rows short. */
bool br__sheet_has_failed(const struct br_sheet *sheet);

/** Frees the sheet and gives its fault. For NULL, that is the lack of memory. */
struct br_error *br__sheet_close(struct br_sheet *sheet);

#endif
