/* --good-to and --failed-to: the items written back as valid input, in input order. */
#ifndef BR_REPORT_LISTS_H
#define BR_REPORT_LISTS_H

#include "item/item.h"
#include "report/spool.h"

/** Set the first two members and the spool's folder, and zero the rest. */
struct br_lists {
    const char *paths[2]; /**< For good and for failed items; either may be NULL. Borrowed. */
    bool null_separated;
    struct br_spool spool;
    uint64_t left_out;
};

struct br_error *br__lists_probe(const struct br_lists *lists);
struct br_error *br__lists_add(struct br_lists *lists, const struct br_item *item);

/** Blocks. Each list appears whole, or the old one stays. */
struct br_error *br__lists_save(struct br_lists *lists);

#endif
