/* The tests of --expect, and the reason that a server gives for a failure. */
#ifndef BR_STEP_REQUEST_EXPECT_H
#define BR_STEP_REQUEST_EXPECT_H

#include "item/item.h"
#include "step/request/reply.h"

/** Whether it is NULL, null, false, or an empty string, array or object. */
bool br__value_is_empty(const struct br_value *value);

struct br_miss {
    const char *test;             /**< NULL if every test holds. */
    const struct br_value *found; /**< At its pointer, or NULL. */
    bool is_denial;               /**< A "!" test, which comes before any other. */
    bool lacks_memory;            /**< So the test could not be made. */
};

struct br_miss br__expect_test(const struct br_strings *tests, const struct br_value *value);

/** An error for a `miss` in `value`, which `noun` names, such as "reply". */
struct br_error *br__expect_explain(const struct br_reply *reply, const struct br_value *value,
                                    struct br_miss miss, enum br_code code, const char *noun);

/**
 * Takes `error`, and gives one like it whose cause is the reason in `value`, if that has one.
 * `value` may be NULL.
 */
struct br_error *br__expect_add_reason(struct br_error *error, const struct br_reply *reply,
                                       const struct br_value *value);

/** Judges an item by the whole of a parsed reply, and picks its values from it. */
void br__expect_apply(struct br_item *item, const struct br_reply *reply);

#endif
