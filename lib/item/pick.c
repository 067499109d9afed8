#include "item/pick.h"

#include "base/text.h"
#include "format/json/json_write.h"
#include "format/pointer.h"

void br__picks_write(struct br_buf *picked, const struct br_strings *picks,
                     const struct br_value *root) {
    for (size_t i = 0; i < picks->count; i++) {
        const char *name = picks->items[i], *pointer = strchr(name, '=') + 1;
        const struct br_value *value = br__pointer_find(root, pointer, strlen(pointer));
        if (!value)
            continue;
        br__buf_add_char(picked, picked->length ? ',' : '{');
        br__text_add_json(picked, name, (size_t)(pointer - 1 - name));
        br__buf_add_char(picked, ':');
        br__json_write(picked, value);
    }
    if (picked->length)
        br__buf_add_char(picked, '}');
}

void br__item_pick(struct br_item *item, const struct br_strings *picks,
                   const struct br_value *root) {
    struct br_buf picked = {0};
    br__picks_write(&picked, picks, root);
    if (picked.length || picked.failed)
        br__item_set_text(item, &item->outcome.picked, br__buf_take(&picked));
}
