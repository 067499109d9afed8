/* Notices a --pick that no item has a value for, which is mostly a mistake in its pointer. */
#ifndef BR_JOB_UNUSED_PICKS_H
#define BR_JOB_UNUSED_PICKS_H

#include "base/buf.h"
#include "config/callbacks.h"
#include "format/value.h"

/** Zero it to start. */
struct br_unused_picks {
    const char **picks; /* each "NAME=POINTER" */
    size_t count;
    struct br_buf text;
    struct br_tree tree;
};

/** The strings are borrowed. */
struct br_error *br__unused_picks_init(struct br_unused_picks *unused, struct br_strings picks);

/** Crosses off those that the JSON object `picked` has. */
void br__unused_picks_cross_off(struct br_unused_picks *unused, const char *picked);

void br__unused_picks_tell(const struct br_unused_picks *unused,
                           const struct br_callbacks *callbacks);

void br__unused_picks_release(struct br_unused_picks *unused);

#endif
