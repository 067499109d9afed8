#include "item/payload.h"

#include <stdlib.h>

#include "stream/window.h"

void br__item_set_payload(struct br_item *item, const struct br_buf *bytes) {
    struct br_payload *payload =
        bytes->failed ? NULL : malloc(sizeof *payload + bytes->length + BR_PADDING);
    free(item->payload);
    item->payload = payload;
    if (!payload) {
        br__item_fail(item, br_error_no_memory());
        return;
    }
    *payload = (struct br_payload){.length = bytes->length};
    if (bytes->length)
        memcpy(payload->bytes, bytes->data, bytes->length);
    memset(payload->bytes + bytes->length, 0, BR_PADDING);
}
