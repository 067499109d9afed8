/* The words and the JSON pointer for a fault. */
#ifndef BR_SCHEMA_EVALUATE_MESSAGE_H
#define BR_SCHEMA_EVALUATE_MESSAGE_H

#include "format/reading.h"
#include "schema/evaluate/evaluate.h"

/** Where a value lies in its document. */
struct br_place {
    const struct br_value *parent; /**< NULL for the root. */
    bool is_key;
};

/** Adds the pointer from `root` to `value`, or to its member if it is a key. */
struct br_place br__message_add_pointer(struct br_buf *out, const struct br_value *root,
                                        const struct br_value *value);

/** Adds what was expected and what was found. */
void br__message_add(struct br_buf *out, const struct br_fault *fault, struct br_place place,
                     const struct br_reading *reading);

/** Whether a failed anyOf or oneOf is best told in one message, with no branch singled out. */
bool br__message_covers_branches(const struct br_fault *fault);

#endif
