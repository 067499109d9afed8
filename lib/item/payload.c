#include "item/payload.h"

#include "stream/window.h"

void br__payload_free(struct br_payload *payload) {
    if (payload)
        br__slab_free(payload, payload->slab);
}

void br__item_set_payload(struct br_item *item, const struct br_buf *bytes,
                          struct br_slabs *slabs) {
    struct br_slab *slab = NULL;
    size_t size = sizeof(struct br_payload) + bytes->length + BR_PADDING;
    struct br_payload *payload = bytes->failed ? NULL : br__slab_alloc(slabs, size, &slab);
    br__payload_free(item->payload);
    item->payload = payload;
    if (!payload) {
        br__item_fail(item, br_error_no_memory());
        return;
    }
    *payload = (struct br_payload){.slab = slab, .length = bytes->length};
    if (bytes->length)
        memcpy(payload->bytes, bytes->data, bytes->length);
    memset(payload->bytes + bytes->length, 0, BR_PADDING);
}
