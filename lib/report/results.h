/*
 * --results-to: each item's own fields, its verdict and its picked values. A row waits in a spool
 * as a JSON object, since the columns of a table are known only when all rows are.
 */
#ifndef BR_REPORT_RESULTS_H
#define BR_REPORT_RESULTS_H

#include "base/access.h"
#include "config/settings.h"
#include "item/item.h"
#include "report/spool.h"

/** Zero it to start. */
struct br_results_file {
    const struct br_list_settings *settings;
    bool is_table;
    struct br_scratch scratch;
    struct br_buf row, text;
};

/** Refuses a name that tells no form, and a pick that is named like a fixed column. */
struct br_error *br__results_init(struct br_results_file *results, const char *path,
                                  const struct br_list_settings *settings);

struct br_error *br__results_add(struct br_results_file *results, struct br_spool *rows,
                                 const struct br_item *item);

/** Blocks. The file appears whole, or the old one stays. */
struct br_error *br__results_save(const struct br_results_file *results, const char *path,
                                  struct br_spool *rows, const struct br_readers *readers);

void br__results_release(struct br_results_file *results);

#endif
