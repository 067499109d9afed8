/*
 * --results-to as CSV. Its columns are known only when all rows are, so a row waits in a spool as
 * finished cells, each with the number of its column.
 */
#ifndef BR_REPORT_RESULTS_TABLE_H
#define BR_REPORT_RESULTS_TABLE_H

#include "base/draft.h"
#include "base/hash_table.h"
#include "format/value.h"
#include "report/spool.h"

/** Zero it to start. */
struct br_results_table {
    struct br_buf columns, names, text;
    struct br_hash_table by_name;
    size_t expected;  /* the next cell's column, since rows mostly have their fields in one order */
    bool is_too_wide; /**< That fails the table at the end, and stops no item. */
};

struct br_results_field {
    const char *name;
    size_t length;
    bool is_ours; /**< The verdict and the picks come after the item's own fields. */
    uint64_t row; /**< Columns come in the order in which the input first has them. */
};

/** Adds a cell to the row in the making. Out of memory, `row` fails. */
void br__results_table_add(struct br_results_table *table, struct br_buf *row,
                           const struct br_results_field *field, const struct br_value *cell);

/** Blocks. */
struct br_error *br__results_table_write(const struct br_results_table *table,
                                         struct br_draft *draft, struct br_spool *rows);

void br__results_table_release(struct br_results_table *table);

#endif
