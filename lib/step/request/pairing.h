/* Which result in the reply to a batch belongs to which record. */
#ifndef BR_STEP_REQUEST_PAIRING_H
#define BR_STEP_REQUEST_PAIRING_H

#include "format/value.h"
#include "item/item.h"

/** Set `items` and `count`, and zero the rest. */
struct br_pairing {
    struct br_item *const *items;
    size_t count;
    /** One for each item. NULL where there is none, or where it could be another record's. */
    const struct br_value **results;
    bool is_out_of_order; /**< They were taken in order, and their ids contradict that. */

    /* Private. */
    struct br_tree tree; /* of the record that was read last */
    struct br_arena memory;
    bool failed;
};

/** `results` is an array of `count` values. False when out of memory. */
bool br__pair_in_order(struct br_pairing *pairing, const struct br_value *results);

/** `results` is any array, and `match` is "SENT_POINTER=RESULT_POINTER". The same. */
bool br__pair_by_match(struct br_pairing *pairing, const struct br_value *results,
                       const char *match);

/** What is sent for `item` has this at `pointer`, or NULL. Valid until the next call. */
const struct br_value *br__pairing_sent(struct br_pairing *pairing, const struct br_item *item,
                                        const char *pointer, size_t length);

/** A `template` error if `item` has nothing by which its result could be found. */
struct br_error *br__pairing_check(const struct br_item *item, const char *match);

/** The object inside one that only names an action, as in {"index": {...}}; else `result`. */
const struct br_value *br__result_core(const struct br_value *result);

void br__pairing_release(struct br_pairing *pairing);

#endif
