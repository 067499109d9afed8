/*
 * All that is fixed for one table: header.c binds each column to a name and a type, and
 * spelling.c settles the decimal mark and the order of dates from the rows that it is shown.
 */
#ifndef BR_FORMAT_TABLE_HEADER_H
#define BR_FORMAT_TABLE_HEADER_H

#include "format/table/shape.h"

enum br_empty { BR_EMPTY_IS_ABSENT, BR_EMPTY_IS_NULL, BR_EMPTY_IS_TEXT };

/** The shortest way to a cell's value. */
enum br_conversion { BR_CONVERT_NOTHING, BR_CONVERT_SCALAR, BR_CONVERT_DATE, BR_CONVERT_ANY };

/** What the rows so far say about a choice of two: point or comma, day or month first. */
struct br_votes {
    uint32_t counts[2];
    uint32_t neutral;     /**< Cells that read the same either way. */
    struct br_cell doubt; /**< The first cell of the first rows that reads both ways, if any. */
};

struct br_field {
    struct br_value key;
    const struct br_column *column; /**< NULL if the schema says nothing about it. */
    bool is_property;
    enum br_conversion conversion;
    bool takes_number, takes_boolean, takes_date;
    bool takes_text;    /**< Beside a number or boolean, so that "007" need not become one. */
    bool is_repeat;     /**< Another column has its name, or like it has none. */
    bool must_be_empty; /**< It has no name, or that of another column. */
    bool is_unwanted;   /**< It is not among the `only_fields` of the visitor. */
    enum br_empty empty;
    enum br_date_order date_order;
    struct br_votes date_votes;
};

/** Owns all that it points to but the columns, and is only read once it is settled. */
struct br_header {
    struct br_field *fields;
    uint32_t count;
    uint32_t unwanted_tail; /**< How many of the last fields are unwanted. */
    char delimiter;         /**< 0 for a table that has none. */

    char decimal;          /**< Until it is known, the one that is usual with the delimiter. */
    bool decimal_is_known; /**< From an option or from the rows. */
    bool reads_fractions; /**< Three digits after the decimal mark are a fraction, with no doubt. */
    bool reads_thousands; /**< Three digits after the other mark are a group, with no doubt. */
    struct br_votes decimal_votes;
    bool has_concluded;
    struct br_arena memory;
};

#define BR_EACH_FIELD(field, header)                                                               \
    for (struct br_field * (field) = (header)->fields;                                             \
         (field) < (header)->fields + (header)->count; (field)++)

/**
 * Binds the header of `outline` to the columns of the reading's visitor. False if rows cannot
 * become objects; the findings then say why. Zero `header` and set its delimiter first, and
 * release it either way. The sample is left at the first row of data.
 */
bool br__header_bind(struct br_header *header, const struct br_outline *outline,
                     struct br_sample *sample, struct br_reading *reading);

/** How many of the schema's columns it names, mistyped or not, even if binding has failed. */
size_t br__header_count_named(const struct br_header *header, const struct br_visitor *schema);

void br__header_release(struct br_header *header);

/** Adds the problem for a filled cell of a field that must be empty. */
void br__header_refuse_repeat(const struct br_header *header, struct br_reading *reading,
                              size_t offset, const struct br_field *field);

/** Takes what the options say about spelling. Binding calls it. */
void br__header_take_options(struct br_header *header, const struct br_read_options *options);

/** Whether the cells of that field can show the decimal mark. */
bool br__header_reads_marks(const struct br_header *header, const struct br_field *field);

/** Counts the votes of a row that fits. False when out of memory. */
bool br__header_observe(struct br_header *header, const struct br_row *row);

/** Fixes what the votes show. Call it after the first rows, and then after each later one. */
void br__header_conclude(struct br_header *header);

/** How hard to look for a decimal mark or a date order. Each includes those before it. */
enum br_search {
    BR_SEARCH_DOUBTS, /**< Where a cell of the first rows reads both ways. */
    BR_SEARCH_LIKELY, /**< Where such a cell may well follow: not among integers or ISO dates. */
    BR_SEARCH_ALL,
};

/** Whether more rows could settle something that `search` looks for. */
bool br__header_wants_rows(const struct br_header *header, enum br_search search);

/** Notes the result in the findings. False, with a problem, if the first rows stay in doubt. */
bool br__header_settle(const struct br_header *header, struct br_reading *reading);

/** These add the problem for a cell that reads two ways. */
void br__header_refuse_number(struct br_reading *reading, struct br_cell text);
void br__header_refuse_date(struct br_reading *reading, struct br_cell text);

#endif
