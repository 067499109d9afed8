/* The rows of one sheet, with each cell as text. They are parsed as they are asked for. */
#ifndef BR_FORMAT_XLSX_SHEET_H
#define BR_FORMAT_XLSX_SHEET_H

#include "format/address.h"
#include "format/xlsx/stored_number.h"
#include "format/xlsx/workbook.h"

struct br_sheet_cell {
    const char *text; /**< Not terminated, and never empty. A number's may be changed in place. */
    uint32_t length;
    uint16_t column; /**< From 0. */
    uint8_t kind;    /**< An enum br_cell_kind. */
};

static inline bool br__sheet_cell_is_filled(const struct br_sheet_cell *cell) {
    return br__cell_is_filled((struct br_cell){.text = cell->text, .length = cell->length});
}

/** A row that is not blank. It is one allocation, but its shared strings stay in the workbook. */
struct br_sheet_row {
    struct br_sheet_row *next;
    size_t size;     /* of the allocation */
    size_t length;   /**< Of the text of all its cells. */
    uint32_t number; /**< From 1. */
    uint32_t count;
    bool follows_blank, has_faults;
    struct br_sheet_cell cells[]; /**< From left to right, without the empty ones. */
};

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
