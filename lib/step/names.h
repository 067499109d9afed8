/*
 * The file names that URLs are saved under: the last path segment, for the first URL that claims
 * it. Any other URL with that segment, and one whose segment cannot be a name, gets a suffix that
 * depends on the URL alone.
 */
#ifndef BR_STEP_NAMES_H
#define BR_STEP_NAMES_H

#include "item/plan.h"

/** Zero it to start. It takes at most 64 bytes a name. */
struct br_names {
    struct br_name_claim *claims; /* open addressing */
    size_t count, capacity;
};

/** Adds the last segment of the path of `url`, decoded. It may be anything, "../x" too. */
void br__names_add_segment(struct br_buf *out, const char *url);

/**
 * Sets `name` to that of `url`, which is the same each time it is asked for. Pass the URL as it is
 * shown, so that a name neither depends on a password nor tells anything about it.
 */
struct br_error *br__names_claim(struct br_names *names, const struct br_plan *plan,
                                 const char *url, struct br_buf *name);

void br__names_release(struct br_names *names);

/** Whether the URLs are mirrors: only one is saved, so they may all have the same name. */
static inline bool br__names_are_shared(const struct br_plan *plan) {
    return plan->options.mode == BR_ANY || plan->options.mode == BR_RACE;
}

/** Adds the path that `name` is saved at. */
void br__names_add_path(struct br_buf *out, const struct br_plan *plan, const char *name);

#endif
