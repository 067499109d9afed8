/* --results-to: each item's own fields, its verdict and its picked values, in input order. */
#ifndef BR_REPORT_RESULTS_H
#define BR_REPORT_RESULTS_H

#include "base/access.h"
#include "config/settings.h"
#include "item/item.h"
#include "report/results_table.h"

/** Zero it to start. */
struct br_results_file {
    const struct br_list_settings *settings;
    bool is_table;
    struct br_results_table table;
    uint64_t index; /* of the item at hand */
    struct br_buf row, text;
    struct br_scratch scratch;
    struct br_tree picked;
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
