/* The address of --post or --get, and what a dry run shows of a request to it. */
#ifndef BR_STEP_REQUEST_TARGET_H
#define BR_STEP_REQUEST_TARGET_H

#include "step/step.h"

/** A usage error unless the address and the headers can be filled in. `option` names it. */
struct br_error *br__target_check(const struct br_post_settings *settings, struct br_http *http,
                                  const char *option);

/** Sets `url` to the address for `item`, terminated. */
struct br_error *br__target_fill(const struct br_post_settings *settings,
                                 const struct br_item *item, struct br_buf *url);

/**
 * Gives `item` its line of a dry run, or the problem that its request would have. `body` ends the
 * line; it is NULL for a lookup.
 */
void br__target_plan(const struct br_post_settings *settings, struct br_item *item,
                     const struct br_buf *body);

#endif
