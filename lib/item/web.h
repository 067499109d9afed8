/* What the job's options say about requests. */
#ifndef BR_ITEM_WEB_H
#define BR_ITEM_WEB_H

#include <batchrun/job.h>
#include <batchrun/retry.h>

#include "http/client.h"
#include "item/item.h"

/** Zero it to start. It does not change once loaded. */
struct br_web {
    struct br_headers headers; /**< As given, so with their placeholders. */
    struct br_statuses accept;
    uint64_t largest_body;
    struct br_http_options http;   /**< Apart from `limit` and `spare`. */
    struct br_retry_options retry; /**< Only `retries` and `backoff`. */
};

/** Blocks briefly. `options` is borrowed. Release `web` even on error. */
struct br_error *br__web_load(struct br_web *web, const struct br_job_options *options,
                              struct br_backoff backoff);

/** Adds the headers with their placeholders filled in. */
struct br_error *br__web_fill_headers(const struct br_web *web, const struct br_item *item,
                                      struct br_headers *headers);

/**
 * From on_head. Sets *out to a body for the reply, which takes `name`.
 * A reply that announces more than `largest_body`, or whose content is still to come, is an error.
 */
struct br_error *br__web_open_body(const struct br_web *web, struct br_body_store *store,
                                   const struct br_exchange *exchange, struct br_buf *name,
                                   struct br_body **out);

/** NULL when out of memory. */
struct br_http *br__web_new_client(const struct br_web *web, struct br_runtime *runtime,
                                   unsigned limit, unsigned spare);

void br__web_release(struct br_web *web);

#endif
