/* --good-to and --failed-to: the items written back as valid input, in input order. */
#ifndef BR_REPORT_LISTS_H
#define BR_REPORT_LISTS_H

#include "base/access.h"
#include "config/settings.h"
#include "format/table/list_spelling.h"
#include "item/item.h"
#include "report/results.h"
#include "report/spool.h"

/** Zero it to start. */
struct br_lists {
    const struct br_list_settings *settings;
    struct br_list {
        const char *path;         /**< NULL if it is not wanted. */
        const char *partial_path; /**< For a run that did not finish. NULL for a stream. */
        bool went_to_partial, has_mixed_encodings;
        bool has_converted; /* records whose text batchrun wrote, as for the rows of a sheet */
        struct br_readers readers;
        struct br_spool spool;
        struct br_list_spelling spelling;
        struct br_origin *origin; /* of its first record */
    } lists[BR_LIST_COUNT];
    struct br_origin *first_origin; /* for a list that stays empty */
    struct br_results_file results;
    uint64_t left_out;
    struct br_buf line;
    struct br_origin *last_origin;
};

/** Refuses a name that does not suit what it would hold. */
struct br_error *br__lists_init(struct br_lists *lists, const struct br_list_settings *settings);

/** Makes sure that they can be written. `like` lends its settings to their spools. */
struct br_error *br__lists_open(struct br_lists *lists, const struct br_spool *like);

struct br_error *br__lists_add(struct br_lists *lists, const struct br_item *item);

/**
 * Blocks. Each list appears whole, or the old one stays. The old one also stays if the run
 * `stopped` early. An old list of unconfirmed items is removed only if this run `knows_all` of them
 * and has none.
 */
struct br_error *br__lists_save(struct br_lists *lists, enum br_stop stopped, bool knows_all);

/** After that, on the loop: gives notice of each list that went under its partial name. */
void br__lists_tell(const struct br_lists *lists);

void br__lists_release(struct br_lists *lists);

#endif
