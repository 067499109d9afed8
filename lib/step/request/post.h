/* What the two halves of the post step share: post.c sends, and post_outcome.c concludes. */
#ifndef BR_STEP_REQUEST_POST_H
#define BR_STEP_REQUEST_POST_H

#include "step/group.h"
#include "step/request/envelope.h"
#include "step/request/target.h"

struct br_post {
    struct br_request_step requests;
    const struct br_post_settings *settings;
    struct br_envelope envelope;
    struct br_grouper grouper;
    unsigned failures_in_a_row;
    struct br_signal *hang_up;
    struct br_timer *grace;
    struct br_listener on_cancel, on_hurry;
};

static inline struct br_post *br__post_of(struct br_request_step *requests) {
    return BR_CONTAINER(requests, struct br_post, requests);
}

/**
 * Notes that the last attempt did not store these items of `request`. Without that mark, a kill
 * before the next attempt would leave them in doubt.
 */
void br__post_note_not_stored(const struct br_request *request, struct br_item *const *items,
                              size_t count);

/** After the last attempt. Gives each item its outcome, or takes it out and queues it again. */
void br__post_conclude(struct br_request *request);

#endif
