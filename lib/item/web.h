/* Between items and requests: an item's headers, and a reply's body. */
#ifndef BR_ITEM_WEB_H
#define BR_ITEM_WEB_H

#include "config/settings.h"
#include "http/client.h"
#include "item/item.h"

/** Adds the headers with their placeholders filled in. */
struct br_error *br__web_fill_headers(const struct br_web_settings *web, const struct br_item *item,
                                      struct br_headers *headers);

/** Writes what a Content-Type, which may be NULL, declares into `charset`, which starts empty. */
void br__web_read_charset(const char *type, char *charset, size_t size);

/**
 * From on_head. Sets *out to a body for the reply, which takes `name`.
 * A reply that announces more than `largest_body`, or whose content is still to come, is an error.
 */
struct br_error *br__web_open_body(const struct br_web_settings *web, struct br_body_store *store,
                                   const struct br_exchange *exchange, struct br_buf *name,
                                   struct br_body **out);

/** The same for the body of `item`. A part of the content that nobody asked for is an error. */
struct br_error *br__web_open_item_body(const struct br_web_settings *web,
                                        struct br_body_store *store,
                                        const struct br_exchange *exchange, bool asked_for_range,
                                        struct br_item *item);

/** Notes in a named body what a Content-Type and an offered file name say. Both may be NULL. */
void br__web_describe_body(struct br_body *body, const char *type, const char *filename);

#endif
