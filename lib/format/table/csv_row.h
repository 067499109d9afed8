/* Finds the rows and cells of CSV text in a known dialect. It allocates and reports nothing. */
#ifndef BR_FORMAT_TABLE_CSV_ROW_H
#define BR_FORMAT_TABLE_CSV_ROW_H

#include "base/vector.h"
#include "format/records.h"

struct br_csv_dialect {
    char delimiter;
    bool is_spaced;     /**< One space after a separator belongs to the separator. */
    uint32_t width;     /**< Cells in the header or, without one, in the first row. */
    uint32_t named;     /**< The same without the empty ones at its end. */
    uint32_t row_width; /**< What most rows have. It differs from `width` only by empty cells. */
};

enum br_csv_fault { BR_CSV_FINE, BR_CSV_AFTER_QUOTE, BR_CSV_NEVER_CLOSED };

struct br_csv_row {
    const char *text;
    size_t length;  /**< Up to its line end, or up to the fault. */
    uint32_t width; /**< Cells; a fault is in the last. */
    uint32_t lines;
    enum br_csv_fault fault;
    bool has_pairs, has_strays; /**< Doubled quotes in a quoted cell; quotes in an unquoted one. */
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

/** What stands between the quotes, if it has any. Doubled quotes stay doubled. */
BR_ALWAYS_INLINE struct br_csv_cell br__csv_cell_inside(struct br_csv_cell cell) {
    size_t quote = cell.length > 1 && *cell.text == '"';
    return (struct br_csv_cell){cell.text + quote, cell.length - 2 * quote};
}

/** The cell's own text, in `strings` if it must differ from the file's. NULL text: no memory. */
struct br_csv_cell br__csv_cell_decode(struct br_csv_cell cell, struct br_arena *strings);

/** Without the spaces, tabs and no-break spaces around it. */
struct br_csv_cell br__csv_cell_trim(struct br_csv_cell text);

/** Whether it holds more than spaces or a pair of quotes. */
bool br__csv_cell_is_filled(struct br_csv_cell cell);

/** How many cells there are up to the last one that is filled. */
uint32_t br__csv_row_extent(const struct br_csv_row *row);

/** Whether it is to be passed over: no cell is filled. */
bool br__csv_row_is_blank(const struct br_csv_row *row, const struct br_csv_dialect *dialect);

/** Whether a row of `width` cells, filled up to `extent`, belongs under the header. */
bool br__csv_shape_fits(const struct br_csv_dialect *dialect, uint32_t width, uint32_t extent);

static inline bool br__csv_row_fits(const struct br_csv_row *row,
                                    const struct br_csv_dialect *dialect) {
    if (BR_LIKELY(row->width == dialect->row_width && row->width <= dialect->width))
        return true;
    /* Most misfits show without a look at the cells: no extent would make them fit. */
    return br__csv_shape_fits(dialect, row->width, BR_MIN(row->width, dialect->named)) &&
           br__csv_shape_fits(dialect, row->width, br__csv_row_extent(row));
}

/** The offset of the quote that opens the cell at fault. */
size_t br__csv_row_fault_offset(const struct br_csv_row *row);

#endif
