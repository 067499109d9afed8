/* Finds the rows and cells of CSV text in a known dialect. It allocates and reports nothing. */
#ifndef BR_FORMAT_TABLE_CSV_ROW_H
#define BR_FORMAT_TABLE_CSV_ROW_H

#include "base/vector.h"
#include "format/records.h"
#include "format/table/shape.h"

struct br_csv_dialect {
    char delimiter;
    bool is_spaced;          /**< One space after a separator belongs to the separator. */
    enum br_quote quote;     /**< Never BR_QUOTE_FIND. */
    bool quotes_may_be_text; /**< A row whose quotes do not pair up is read as if it had none. */
    struct br_widths widths; /**< Zero until the header is found. */
};

enum br_csv_fault { BR_CSV_FINE, BR_CSV_AFTER_QUOTE, BR_CSV_MARKED, BR_CSV_NEVER_CLOSED };

/** After a closing quote, it keeps a cell among rejects from coming back as a good value. */
#define BR_CSV_FAULT_MARK "(fix this cell)"

struct br_csv_row {
    const char *text;
    size_t length;  /**< Up to its line end, or up to the fault. */
    uint32_t width; /**< Cells; a fault is in the last. */
    uint32_t lines;
    enum br_csv_fault fault;
    enum br_quote quote; /**< How this row was read. */
    bool has_escapes;    /**< Doubled quotes in a quoted cell, or backslashes. */
    bool has_strays;     /**< Quotes in an unquoted cell. */
    bool is_spaced;
    const uint64_t *marks; /**< A bit for each byte that ends a cell. Valid until the next row. */
};

/** The rows of a block that are still to come. */
struct br_csv_rows {
    const char *at, *end;
    bool last;
    uint64_t *marks;
};

/** A thread has one set of marks, in `scratch`. False when out of memory. */
bool br__csv_rows_open(struct br_csv_rows *rows, const struct br_block *block,
                       struct br_scratch *scratch);

/**
 * False if no whole row is left. A row with a fault ends with the line where that quote opened, so
 * that one stray quote never swallows the rows below it.
 */
bool br__csv_rows_next(struct br_csv_rows *rows, const struct br_csv_dialect *dialect,
                       struct br_csv_row *row);

/** Where the next row would start if `rows` stood inside a quoted cell; NULL if it cannot. */
const char *br__csv_rows_resync(struct br_csv_rows rows, const struct br_csv_dialect *dialect);

/** A cell as the file has it, with its quotes. */
struct br_csv_cell {
    const char *text;
    size_t length;
};

struct br_csv_cells {
    const char *at, *base;
    const uint64_t *marks;
    uint64_t bits;
    bool is_spaced;
};

BR_ALWAYS_INLINE struct br_csv_cells br__csv_cells(const struct br_csv_row *row) {
    return (struct br_csv_cells){row->text, row->text, row->marks, *row->marks, row->is_spaced};
}

/** Call it at most `width` times. */
BR_ALWAYS_INLINE struct br_csv_cell br__csv_cells_next(struct br_csv_cells *cells) {
    for (; !cells->bits; cells->base += 64)
        cells->bits = *++cells->marks;
    const char *start = cells->at, *stop = cells->base + br__bits_first(cells->bits);
    cells->bits &= cells->bits - 1;
    cells->at = stop + 1 + (cells->is_spaced && stop[1] == ' ');
    return (struct br_csv_cell){start, (size_t)(stop - start)};
}

BR_ALWAYS_INLINE bool br__csv_cell_is_quoted(struct br_csv_cell cell, enum br_quote quote) {
    return cell.length > 1 && *cell.text == '"' && quote != BR_QUOTE_NONE;
}

/** What stands between the quotes, if it has any. Escapes stay. The offset counts from `origin`. */
BR_ALWAYS_INLINE struct br_cell br__csv_cell_inside(struct br_csv_cell cell, enum br_quote quote,
                                                    const char *origin) {
    size_t is_quoted = br__csv_cell_is_quoted(cell, quote);
    return (struct br_cell){cell.text + is_quoted, (uint32_t)(cell.length - 2 * is_quoted),
                            (uint32_t)(cell.text - origin)};
}

/** The cell's own text, in `strings` if it must differ from the file's. NULL text: no memory. */
struct br_cell br__csv_cell_decode(struct br_csv_cell cell, enum br_quote quote, const char *origin,
                                   struct br_arena *strings);

/** Whether it holds more than spaces or a pair of quotes. */
static inline bool br__csv_cell_is_filled(struct br_csv_cell cell, enum br_quote quote) {
    if (br__csv_cell_is_quoted(cell, quote))
        return cell.length != 2;
    return br__cell_is_filled((struct br_cell){.text = cell.text, .length = (uint32_t)cell.length});
}

/** How many cells there are up to the last one that is filled. */
uint32_t br__csv_row_extent(const struct br_csv_row *row);

/** Whether no cell is filled. */
bool br__csv_row_is_empty(const struct br_csv_row *row, const struct br_csv_dialect *dialect);

/** The same, with a quick answer for most rows. Such a row is passed over. */
BR_ALWAYS_INLINE bool br__csv_row_is_blank(const struct br_csv_row *row,
                                           const struct br_csv_dialect *dialect) {
    char first = row->text[*row->text == '"'];
    return BR_UNLIKELY(first <= '"' || first == dialect->delimiter) &&
           br__csv_row_is_empty(row, dialect);
}

static inline bool br__csv_row_fits(const struct br_csv_row *row, const struct br_widths *widths) {
    if (BR_LIKELY(row->width == widths->rows && row->width <= widths->header))
        return true;
    /* Most misfits show without a look at the cells: no extent would make them fit. */
    return br__widths_fit(widths, row->width, BR_MIN(row->width, widths->named)) &&
           br__widths_fit(widths, row->width, br__csv_row_extent(row));
}

/** The shape of a row, with offsets from `origin`. It has no line yet. */
struct br_shape br__csv_row_shape(const struct br_csv_row *row, const char *origin);

/** The offset of the quote that opens the cell at fault. */
size_t br__csv_row_fault_offset(const struct br_csv_row *row);

#endif
