/* What is made of the body of the reply to a post. */
#ifndef BR_STEP_REQUEST_REPLY_H
#define BR_STEP_REQUEST_REPLY_H

#include "config/settings.h"
#include "http/client.h"

/** How much of a body must be kept for the other two. */
size_t br__reply_needed(const struct br_post_settings *settings);

/** Its start for the report, without any secret of ours that it echoes. You free() it. */
char *br__reply_excerpt(const struct br_post_settings *settings,
                        const struct br_http_request *request, struct br_buf *body);

/** An `expectation` error unless every --expect holds. */
struct br_error *br__reply_check(const struct br_post_settings *settings, struct br_buf *body);

#endif
