/* What the headers of a reply say about a download. All of these are called from on_head. */
#ifndef BR_STEP_REQUEST_LABELS_H
#define BR_STEP_REQUEST_LABELS_H

#include "http/exchange.h"
#include "item/download.h"

/** For new content, whose labels take the place of the stored file's. */
struct br_error *br__labels_take(struct br_download *download, const struct br_exchange *exchange,
                                 bool with_validators);

/** Sets `encoding`. One that cannot be undone is an error. */
struct br_error *br__labels_take_encoding(struct br_download *download,
                                          const struct br_exchange *exchange);

/** For a 304, which may bring new validators. */
struct br_error *br__labels_renew(struct br_download *download, const struct br_exchange *exchange);

/** Once the labels are taken. The one that If-Range may carry, or NULL. */
const char *br__labels_strong_validator(const struct br_download *download,
                                        const struct br_exchange *exchange);

struct br_byte_range {
    uint64_t start, end, total; /**< `end` is past its last byte. */
};

/** False unless the reply has a Content-Range that agrees with itself and with the length. */
bool br__reply_range(const struct br_exchange *exchange, struct br_byte_range *range);

#endif
