/* --good-to and --failed-to: the items written back as valid input, in input order. */
#ifndef BR_REPORT_LISTS_H
#define BR_REPORT_LISTS_H

#include "item/plan.h"
#include "report/spool.h"

enum br_list_kind { BR_LIST_GOOD, BR_LIST_FAILED, BR_LIST_UNCONFIRMED, BR_LIST_COUNT };

/** Zero it to start. */
struct br_lists {
    const struct br_job_options *options;
    struct br_list {
        const char *path; /**< NULL if it is not wanted. */
        struct br_spool spool;
        const struct br_frame *frame; /* of its records */
    } lists[BR_LIST_COUNT];
    const struct br_frame *first_frame; /* for a list that stays empty */
    uint64_t left_out;
    struct br_buf line;
};

/** Names the lists, and refuses a name that does not suit what it would hold. */
struct br_error *br__lists_init(struct br_lists *lists, struct br_plan *plan);

/** Makes sure that they can be written. `like` lends its settings to their spools. */
struct br_error *br__lists_open(struct br_lists *lists, const struct br_spool *like);

struct br_error *br__lists_add(struct br_lists *lists, const struct br_item *item);

/**
 * Blocks. Each list appears whole, or the old one stays. An old list of unconfirmed items is
 * removed only if this run `knows_all` of them and has none.
 */
struct br_error *br__lists_save(struct br_lists *lists, bool knows_all);

void br__lists_release(struct br_lists *lists);

#endif
