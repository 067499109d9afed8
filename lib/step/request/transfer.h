/*
 * The requests for one download that is saved. They ask only whether an intact file has changed,
 * and only for what is missing of one that broke off.
 */
#ifndef BR_STEP_REQUEST_TRANSFER_H
#define BR_STEP_REQUEST_TRANSFER_H

#include "item/body_writer.h"
#include "step/request/requests.h"

/** In `prepare`. Sets the request's `sink`, `conditions` and `own`. Bodies go to `writer`. */
struct br_error *br__transfer_begin(struct br_request *request, struct br_body_writer *writer);

/** In `on_retry`. */
void br__transfer_retry(struct br_request *request);

/** In `conclude`, even if it could not begin. The item keeps its body only if that is whole. */
void br__transfer_end(struct br_request *request);

#endif
