#include "format/json/json_buffer.h"

#include "base/utf8.h"

enum br_json_fault br__json_parse_buffer(struct br_buf *text, struct br_tree *tree, size_t *end) {
    size_t length = text->length;
    bool is_padded = br__buf_extend(text, length + BR_PADDING);
    text->length = length;
    if (!is_padded)
        return BR_JSON_NO_MEMORY;
    struct br_json_scan scan;
    br__tree_clear(tree);
    br__json_parse(&scan, text->data + br__utf8_bom_length(text->data, length), text->data + length,
                   tree);
    if (end)
        *end = scan.fault ? (size_t)(scan.at - text->data) : length;
    return scan.fault;
}
