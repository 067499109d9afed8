#include "item/pick.h"

#include "base/text.h"
#include "format/json/json_write.h"
#include "format/pointer.h"

enum { DEEPEST_PICK = 100 };

static bool is_deeper_than(const struct br_value *value, unsigned levels) {
    if (value->type != BR_ARRAY && value->type != BR_OBJECT)
        return false;
    if (!levels)
        return true;
    BR_EACH_ELEMENT (child, value)
        if (is_deeper_than(child, levels - 1))
            return true;
    return false;
}

/* A value that would make its report too deep to read is kept as a string of its JSON. */
static void add_member(struct br_buf *picked, const char *name, size_t length,
                       const struct br_value *value) {
    br__buf_add_char(picked, picked->length ? ',' : '{');
    br__text_add_json(picked, name, length);
    br__buf_add_char(picked, ':');
    if (!is_deeper_than(value, DEEPEST_PICK)) {
        br__json_write(picked, value);
        return;
    }
    struct br_buf json = {0};
    br__json_write(&json, value);
    br__text_add_json(picked, json.data, json.length);
    picked->failed |= json.failed;
    br__buf_release(&json);
}

void br__picks_write_all(struct br_buf *picked, const struct br_value *object) {
    BR_EACH_KEY (key, object)
        add_member(picked, key->text, key->length, key + 1);
    br__buf_add_text(picked, picked->length ? "}" : "{}");
}

void br__picks_write(struct br_buf *picked, const struct br_strings *picks,
                     const struct br_value *root) {
    for (size_t i = 0; i < picks->count; i++) {
        const char *name = picks->items[i], *pointer = strchr(name, '=') + 1;
        const struct br_value *value = br__pointer_find(root, pointer, strlen(pointer));
        if (value)
            add_member(picked, name, (size_t)(pointer - 1 - name), value);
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
