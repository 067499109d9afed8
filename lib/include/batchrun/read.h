/* How content is read. */
#ifndef BATCHRUN_READ_H
#define BATCHRUN_READ_H

#include <batchrun/outcome.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/** What a quote means in a CSV or TSV file. */
enum br_quote { BR_QUOTE_FIND, BR_QUOTE_NONE, BR_QUOTE_DOUBLE, BR_QUOTE_BACKSLASH };

/** What comes first in a table's dates. */
enum br_date_order { BR_DATE_ORDER_FIND, BR_DAY_FIRST, BR_MONTH_FIRST };

/** All zero is the default. */
struct br_read_options {
    const char *format;   /**< A name from br_format_name(); NULL goes by each extension. */
    const char *encoding; /**< An iconv name; NULL is UTF-8. */
    uint64_t max_size;    /**< For one record and for a document held whole; 0: 64 MiB and 1 GiB. */
    char delimiter;       /**< Between the cells of a table; 0 finds it. */
    char decimal;         /**< '.' or ',' in a table's numbers; 0 finds it. */
    bool no_header;       /**< A table's first row is data. */
    uint64_t header_line; /**< The line that a table's header starts on; 0 finds it. */
    enum br_quote quote;
    enum br_date_order date_order;
    bool has_footer;           /**< `footer` is given. With 0, no row is taken for a total. */
    uint64_t footer;           /**< How many rows at the end of a table are passed over. */
    struct br_strings missing; /**< Texts that stand for an empty cell. */
    bool strict_cells;         /**< Cells must have ISO dates, and JSON's numbers and booleans. */
    const char *sheet;         /**< Of a workbook: a name, or a number from 1; NULL finds it. */
};

/** The names of the formats, from index 0; NULL past the last. */
const char *br_format_name(size_t index);

#endif
