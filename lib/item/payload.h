/* What is sent for an item in place of its own content. */
#ifndef BR_ITEM_PAYLOAD_H
#define BR_ITEM_PAYLOAD_H

#include "item/item.h"

struct br_payload {
    struct br_slab *slab;
    size_t length;
    size_t file_at; /**< Where the content of the item's file goes in, if it `has_file`. */
    bool has_file;
    char bytes[]; /**< BR_PADDING zeros follow them. */
};

/** Gives `item` a copy of `bytes`, from br__slab_alloc(). Out of memory, it fails and has none. */
void br__item_set_payload(struct br_item *item, const struct br_buf *bytes, struct br_slabs *slabs);

/** Accepts NULL. */
void br__payload_free(struct br_payload *payload);

/** The payload, or else the JSON of a record. */
static inline const char *br__item_sent_text(const struct br_item *item, size_t *length) {
    if (!item->payload)
        return br__item_json(item, length);
    *length = item->payload->length;
    return item->payload->bytes;
}

#endif
