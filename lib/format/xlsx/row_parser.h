/* Turns the XML of a sheet into a list of rows, with each cell as text. */
#ifndef BR_FORMAT_XLSX_ROW_PARSER_H
#define BR_FORMAT_XLSX_ROW_PARSER_H

#include "format/address.h"
#include "format/xlsx/stored_number.h"
#include "format/xlsx/workbook.h"

struct br_sheet_cell {
    const char *text; /**< Not terminated, and never empty. A number's may be changed in place. */
    uint32_t length;
    uint16_t column; /**< From 0. */
    uint8_t kind;    /**< An enum br_cell_kind. */
};

static inline struct br_cell br__sheet_cell_text(const struct br_sheet_cell *cell) {
    return (struct br_cell){.text = cell->text, .length = cell->length};
}

static inline bool br__sheet_cell_is_filled(const struct br_sheet_cell *cell) {
    return br__cell_is_filled(br__sheet_cell_text(cell));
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

#define BR_EACH_CELL(cell, row)                                                                    \
    for (const struct br_sheet_cell *(cell) = (row)->cells; (cell) < (row)->cells + (row)->count;  \
         (cell)++)

struct br_open_cell {
    uint8_t type;
    bool has_formula, has_value, has_string;
    uint32_t column, style;
    size_t start, run_start; /* in the row's text */
};

/** Set the first three members and zero the rest. Then open `part` as br__worksheet_kind. */
struct br_row_parser {
    const struct br_workbook *workbook;
    const char *sheet;
    struct br_allowance *allowance; /**< Counts each use of a shared string. */
    struct br_part part;

    struct br_sheet_row *first, *last;
    size_t held;           /**< The size of those rows. */
    uint32_t first_number; /**< Of the first row that was met, blank or not. */
    uint32_t last_filled;  /**< The number of the last row that was not blank. */
    unsigned data_count;   /* of <sheetData> elements */

    /* The row at hand. Until it ends, the cells whose text is in `text` have NULL for it. */
    uint32_t number, next_column;
    size_t shared_length;
    struct br_buf cells, text;
    struct br_open_cell cell;
};

extern const struct br_part_kind br__worksheet_kind;

/** Parses more of the XML. Two parsers may do so at once, if each has its own allowance. */
void br__row_parser_feed(struct br_row_parser *parser, const char *text, size_t length);

/** Whether all that it was fed is parsed, without a fault, and a row may come next. */
bool br__row_parser_is_between_rows(const struct br_row_parser *parser);

/** Moves the rows of `later`, which has parsed what follows, to the end of `parser`. */
void br__row_parser_join(struct br_row_parser *parser, struct br_row_parser *later);

/** Frees the rows, and starts to count them anew. */
void br__row_parser_clear(struct br_row_parser *parser);

/** Gives the fault, with its sheet and cell. */
struct br_error *br__row_parser_close(struct br_row_parser *parser);

#endif
