/* What reading some content found out. */
#ifndef BR_FORMAT_FINDINGS_H
#define BR_FORMAT_FINDINGS_H

#include <batchrun/error.h>

#include "format/key_list.h"

enum {
    BR_KEPT_PROBLEMS = 20,
    BR_SHEET_NAME_SIZE = 96, /**< Excel allows 31 characters. */
};

/** How a table was read. Each is zero where it did not apply. */
struct br_table_style {
    const char *quote, *date_order; /**< Static, and as the options spell them. */
    uint64_t footer_rows;
    char decimal;
    char sheet[BR_SHEET_NAME_SIZE];
};

/** Zero it to start. */
struct br_findings {
    uint64_t problem_count;    /**< All of them; the first BR_KEPT_PROBLEMS are in `problems`. */
    uint64_t records;          /**< Good and bad, in a format that has records. */
    uint64_t header_line;      /**< Of a table, or 0. */
    char delimiter;            /**< Of a table, or 0. */
    bool met_doubt;            /**< A cell was refused that later rows of its table might settle. */
    bool has_two_way_cell;     /**< A cell was refused since it has two meanings. */
    struct br_key_block *keys; /**< Owned. Of the records, where they were asked for. */
    struct br_table_style table;
    struct br_error *problems[BR_KEPT_PROBLEMS];
};

/** Whether another problem would only be counted, and so needs no words. */
static inline bool br__findings_full(const struct br_findings *findings) {
    return findings->problem_count >= BR_KEPT_PROBLEMS;
}

/** Takes `problem`. NULL is no problem. */
void br__findings_add(struct br_findings *findings, struct br_error *problem);

/** Moves the records, keys and problems of a later part into `findings`, `lines` further down. */
void br__findings_join(struct br_findings *findings, struct br_findings *part, uint64_t lines);

/** Drops the problems and the keys, and keeps the rest. */
void br__findings_release(struct br_findings *findings);

#endif
