/* What the reply to a batch says of each of its records. Where it leaves doubt, they are in doubt.
 */
#ifndef BR_STEP_REQUEST_BATCH_REPLY_H
#define BR_STEP_REQUEST_BATCH_REPLY_H

#include "item/item.h"
#include "step/request/reply.h"

/**
 * Judges the items of a batch whose status was good, by the parsed `reply`. One that the server has
 * refused fails as `http`, and that error is retryable if the server asks for it to come again.
 */
void br__batch_judge(struct br_item *const *items, size_t count, const struct br_reply *reply,
                     int status);

#endif
