/* What --post and --get share: the address, the reply, and what a dry run shows. */
#ifndef BR_STEP_REQUEST_TARGET_H
#define BR_STEP_REQUEST_TARGET_H

#include "step/request/reply.h"
#include "step/request/requests.h"

/** What a request keeps until it is concluded. Its `own` points here. */
struct br_target {
    struct br_buf url;
    struct br_reply reply;
};

/** Takes a request's reply into its br_target. */
extern const struct br_http_sink br__target_sink;

/** A usage error unless the address and the headers can be filled in. `option` names it. */
struct br_error *br__target_check(const struct br_post_settings *settings, struct br_http *http,
                                  const char *option);

/** Gives `request` its `own` and its address. Release `target` even on error. */
struct br_error *br__target_open(struct br_target *target, const struct br_post_settings *settings,
                                 struct br_request *request);

void br__target_release(struct br_target *target);

/**
 * Gives `item` its line of a dry run, or the problem that its request would have. `body` ends the
 * line; it is NULL for a lookup.
 */
void br__target_plan(const struct br_post_settings *settings, struct br_item *item,
                     const struct br_buf *body);

#endif
