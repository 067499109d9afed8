/* What a batch's records are sent in: an array, the template of --batch-as, or lines. */
#ifndef BR_STEP_REQUEST_ENVELOPE_H
#define BR_STEP_REQUEST_ENVELOPE_H

#include "item/item.h"

/** Its text is borrowed from the template. */
struct br_envelope {
    bool is_lines;
    const char *before, *after; /**< The array of records stands between them. */
    size_t before_length;
};

/** `template` is NULL for a plain array. A usage error if it is bad. */
struct br_error *br__envelope_compile(struct br_envelope *envelope, const char *template);

/** The bytes that it adds to those of its records, not counting one after each record. */
size_t br__envelope_size(const struct br_envelope *envelope);

void br__envelope_fill(struct br_buf *out, const struct br_envelope *envelope,
                       struct br_item *const *items, size_t count);

#endif
