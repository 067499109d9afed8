/*
 * The logic that all tables share, whatever their syntax. A reader gives it cells as plain text,
 * and takes these steps:
 *
 * 1. shape.h   Sum up each of the first rows as a shape, and let br__outline_find() pick the
 *              header and say how wide a row may be.
 * 2. header.h  If there is a visitor, bind the header's names to its columns.
 * 3. header.h  Show the first rows to br__header_observe() and conclude. Show later rows too while
 *              the header wants them, and then settle. That fixes the decimal mark and date order.
 * 4. ending.h  Watch for a second table and, with a cutter, for a footer.
 * 5. object.h  Make an object of each row, cell by cell. That part is inline, and only reads the
 *              header, so any number of threads may share one.
 *
 * Problems go into the reading's findings. Offsets are the reader's own: they count from the
 * reading's origin, and are only handed back in problems and values.
 */
#ifndef BR_FORMAT_TABLE_TABLE_H
#define BR_FORMAT_TABLE_TABLE_H

#include "base/ascii.h"
#include "format/reading.h"

/** A cell's own text, with no quotes or escapes. It is not terminated, and never NULL. */
struct br_cell {
    const char *text;
    uint32_t length, offset;
};

struct br_row {
    const struct br_cell *cells;
    uint32_t width;
};

/** The first rows of a table, which the reader holds in memory. Embed it. */
struct br_sample {
    /**
     * Gives the next row that is not blank, which lasts until the next call. A row that is
     * malformed has no cells. False at the end, or when out of memory.
     */
    bool (*next)(struct br_sample *sample, struct br_row *row);
    size_t offset; /**< Of the next row. It may be set to that of any shape. */
};

/** Without the spaces, tabs and no-break spaces around it. */
struct br_cell br__cell_trim(struct br_cell cell);

/** Whether it holds more than spaces. */
static inline bool br__cell_is_filled(struct br_cell cell) {
    return cell.length && ((signed char)*cell.text > ' ' || br__cell_trim(cell).length);
}

/** Whether it is `word`, when letter case is ignored. */
bool br__cell_is_word(struct br_cell cell, const char *word);

/** The column of exactly this name, or NULL. */
const struct br_column *br__column_find_exact(const struct br_visitor *schema, struct br_cell name);

/** The first column of this name when case and outer spaces are ignored, or NULL. */
const struct br_column *br__column_find(const struct br_visitor *schema, struct br_cell name);

#endif
