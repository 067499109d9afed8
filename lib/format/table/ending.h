/*
 * Where a table ends: at a second table, or at a footer. Both show only with the rows that follow,
 * so a reader that meets a suspect row gathers the shapes from there on and asks.
 */
#ifndef BR_FORMAT_TABLE_ENDING_H
#define BR_FORMAT_TABLE_ENDING_H

#include "format/table/shape.h"

enum {
    BR_SECOND_TABLE_ROWS = 5, /**< How many shapes it takes at most to see a second table. */
    BR_FOOTER_ROWS = 12,      /**< The longest footer that is recognised. */
};

/** Whether --footer 0 says that all rows are data. */
static inline bool br__ending_takes_all(const struct br_read_options *options) {
    return options->has_footer && !options->footer;
}

/** Whether --footer is not given, so that rows which look like a footer are refused. */
static inline bool br__ending_seeks_footer(const struct br_read_options *options) {
    return !options->has_footer && !options->footer;
}

/** Whether a blank row is a reason to look for a second table. */
static inline bool br__ending_watches_blanks(const struct br_outline *outline,
                                             const struct br_read_options *options) {
    return !outline->is_double_spaced && !options->no_header && !br__ending_takes_all(options);
}

/** Among the `count` rows after a blank one, the header of a second table; else NULL. */
const struct br_shape *br__ending_find_table(const struct br_outline *outline,
                                             const struct br_shape *rows, size_t count);

/** Adds the problem for that header. */
void br__ending_refuse_table(struct br_reading *reading, size_t offset);

/** Adds the problem for a row at the origin that repeats the header. */
void br__ending_refuse_repeat(struct br_reading *reading);

/** A quick test of a row's first filled cell, for a row that follows no blank one. */
bool br__ending_may_be_label(struct br_cell label);

/** Whether a footer may start at `row`, whose first filled cell is `label`. */
bool br__ending_starts_footer(const struct br_outline *outline, const struct br_shape *row,
                              struct br_cell label);

/** Whether a footer that has started may go on with `row`. */
bool br__ending_continues_footer(const struct br_outline *outline, const struct br_shape *row,
                                 struct br_cell label);

/** Adds the problem for one row of a footer of `count` rows, which is at the origin. */
void br__ending_refuse_footer(struct br_reading *reading, size_t count);

/** The error for a table that has rows, but fewer than --footer passes over. */
struct br_error *br__ending_short_error(uint64_t footer);

/** Adds the problem for a filled cell in a column that has no name. `column` counts from 0. */
void br__ending_refuse_unnamed(struct br_reading *reading, size_t offset, uint32_t column);

#endif
