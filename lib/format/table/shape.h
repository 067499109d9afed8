/* Finds a table's header among its first rows, by their shapes and by the names in a schema. */
#ifndef BR_FORMAT_TABLE_SHAPE_H
#define BR_FORMAT_TABLE_SHAPE_H

#include "format/table/table.h"

enum { BR_SURVEY_ROWS = 100 };

/** What is kept of a row that is not blank. Set its place, `width` and `first`; then add cells. */
struct br_shape {
    size_t offset;
    uint64_t line;
    bool follows_blank, is_malformed;

    uint32_t width;       /**< Cells, empty ones too. */
    uint32_t extent;      /**< Cells up to the last one that is filled. */
    uint32_t filled;      /**< Cells with any text. */
    uint64_t numbers;     /**< A bit for each cell that starts like a number, modulo 64. */
    uint64_t words;       /**< The same for the other cells that are filled. */
    struct br_cell first; /**< Its text must last as long as the shape. */
};

/** Adds the cell at `index`, which is filled. Empty cells need no call. */
BR_ALWAYS_INLINE void br__shape_add(struct br_shape *shape, uint32_t index, struct br_cell cell) {
    shape->filled++;
    shape->extent = index + 1;
    bool is_number = cell.length && br__ascii_is_digit(*cell.text);
    if (is_number || (cell.length > 1 && *cell.text == '-' && br__ascii_is_digit(cell.text[1])))
        shape->numbers |= UINT64_C(1) << index % 64;
    else
        shape->words |= UINT64_C(1) << index % 64;
}

/** Whether it starts with "#". A "#" alone before other cells is the name of a column. */
bool br__shape_is_comment(const struct br_shape *shape);

/** How wide the rows of a table are. */
struct br_widths {
    uint32_t header; /**< Cells in the header or, without one, in the first row. */
    uint32_t named;  /**< The same without the empty ones at its end. */
    uint32_t rows;   /**< What most rows have. It differs from `header` only by empty cells. */
};

/** Whether a row of `width` cells, filled up to `extent`, belongs under the header. */
bool br__widths_fit(const struct br_widths *widths, uint32_t width, uint32_t extent);

/** The first rows, from the line of --header-line on. */
struct br_survey {
    const struct br_read_options *options;
    const struct br_visitor *schema; /**< NULL unless its names are to pick the header. */
    struct br_sample *sample;        /**< The same rows. It is read only for a schema. */
    bool splits_at_commas;           /**< So two cells may be the halves of one number. */
    size_t count;
    struct br_shape shapes[BR_SURVEY_ROWS];
};

/** Sets `options` and `schema`, and empties it. It is too large to be zeroed for each small file.
 */
void br__survey_start(struct br_survey *survey, const struct br_reading *reading);

/** False once the survey is full. */
bool br__survey_add(struct br_survey *survey, const struct br_shape *shape);

/** Where a table starts, and how well the survey's rows bear that out. */
struct br_outline {
    struct br_shape header; /**< Without a header, the first row. */
    struct br_widths widths;
    size_t titles;           /**< Rows above the header, other than comments. */
    size_t matches;          /**< Properties that the header names. */
    size_t rows;             /**< Below the header. */
    size_t fitting, divided; /**< How many of those fit, and have more than one cell. */
    uint64_t numbers;        /**< The columns that hold only numbers, as in a shape. */
    bool is_double_spaced;   /**< Blank lines stand between its rows. */
    uint64_t likelier_line;  /**< Where most rows start, if they do not fit the header; else 0. */
    uint64_t rival_line;     /**< Of a comment or title that could be the header as well, or 0. */
    bool rival_is_title;
};

/** The survey must have a row. */
struct br_outline br__outline_find(const struct br_survey *survey);

/** The error for an outline that has a rival; else NULL. */
struct br_error *br__outline_check(const struct br_outline *outline,
                                   const struct br_read_options *options);

#endif
