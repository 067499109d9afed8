/* The body of the reply to a post or a lookup: kept, decoded, parsed and quoted. */
#ifndef BR_STEP_REQUEST_REPLY_H
#define BR_STEP_REQUEST_REPLY_H

#include "config/settings.h"
#include "format/value.h"
#include "http/client.h"

/** Set `settings` and `request`, and zero the rest. */
struct br_reply {
    const struct br_post_settings *settings;
    const struct br_http_request *request;
    struct br_buf body;
    const struct br_value *root; /**< After br__reply_parse(); NULL unless it is JSON. */

    /* Private. */
    uint64_t length; /* with the part that is not kept */
    const struct br_packing *packing;
    char charset[48];
    struct br_tree tree;
};

/** Whether the verdict rests on the body, and not on the status alone. */
bool br__reply_decides(const struct br_post_settings *settings);

/** These two serve a br_http_sink. */
void br__reply_open(struct br_reply *reply, const struct br_exchange *exchange);
struct br_error *br__reply_add(struct br_reply *reply, const char *bytes, size_t length);

/**
 * After the last attempt. Undoes its coding and character set, and sets `root`, where something
 * wants its values. The only error is a lack of memory.
 */
struct br_error *br__reply_parse(struct br_reply *reply, int status);

/**
 * The start of `text`, which it changes, without any secret of ours that it echoes. You free() it.
 */
char *br__reply_excerpt(const struct br_reply *reply, struct br_buf *text);

void br__reply_release(struct br_reply *reply);

#endif
