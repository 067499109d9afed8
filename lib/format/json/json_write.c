#include "format/json/json_write.h"

#include "base/text.h"

static bool write_container(struct br_buf *out, const struct br_value *value) {
    bool is_object = value->type == BR_OBJECT, exact = true;
    size_t nodes = 0;
    br__buf_add_char(out, is_object ? '{' : '[');
    BR_EACH_ELEMENT (child, value) {
        if (nodes++)
            br__buf_add_char(out, is_object && nodes % 2 == 0 ? ':' : ',');
        exact = br__json_write(out, child) && exact;
    }
    br__buf_add_char(out, is_object ? '}' : ']');
    return exact;
}

bool br__json_write(struct br_buf *out, const struct br_value *value) {
    switch (value->type) {
    case BR_NULL:
        br__buf_add_text(out, "null");
        return true;
    case BR_BOOLEAN:
        br__buf_add_text(out, value->flags & BR_TRUE ? "true" : "false");
        return true;
    case BR_NUMBER:
        if (value->flags & BR_NOT_FINITE)
            br__text_add_json(out, value->text, value->length);
        else
            br__buf_add(out, value->text, value->length);
        return !(value->flags & BR_NOT_FINITE);
    case BR_STRING:
        return br__text_add_json(out, value->text, value->length);
    default:
        return write_container(out, value);
    }
}
