/*
 * A list of rows is read as a table of its own, so its own cells settle its decimal mark and its
 * orders of dates. A mistyped cell, or a row from another table, could then change what "1,234" or
 * "03/04/2026" means. This finds the cells that would mislead or be misread, and marks them.
 */
#ifndef BR_FORMAT_TABLE_LIST_SPELLING_H
#define BR_FORMAT_TABLE_LIST_SPELLING_H

#include "format/table/csv_row.h"
#include "format/table/header.h"

/** Zero it to start. */
struct br_list_spelling {
    /** The first that a table has shown counts. What an option has settled is left out. */
    char decimal;
    struct br_buf columns;
    bool has_shown, has_conflict;

    unsigned doubts;       /* the kinds of cell that rely on what the list shows */
    uint64_t marked_count; /**< Of cells. */
    struct br_scratch scratch;
};

/** Takes in the table of a row. False if that table is spelled unlike those before it. */
bool br__list_spelling_join(struct br_list_spelling *spelling, const struct br_header *header,
                            const struct br_read_options *options);

/** A row as the list holds it, whose buffer gets some padding. */
struct br_listed_row {
    struct br_buf *text;
    const struct br_csv_dialect *dialect;
    bool is_unsure; /**< Its table is spelled unlike the list, or left one of its cells in doubt. */
};

/** Call it for every row once all have joined. A lack of memory shows in the row's buffer. */
void br__list_spelling_survey(struct br_list_spelling *spelling, struct br_listed_row listed);

/** After that, adds a row to `out`. */
void br__list_spelling_write(struct br_list_spelling *spelling, struct br_listed_row listed,
                             struct br_buf *out);

void br__list_spelling_release(struct br_list_spelling *spelling);

#endif
