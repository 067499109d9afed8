/* The tree of a JSON text that lies in a buffer. */
#ifndef BR_FORMAT_JSON_JSON_BUFFER_H
#define BR_FORMAT_JSON_JSON_BUFFER_H

#include "format/json/json.h"

/**
 * Pads `text`, skips a byte order mark, and parses it into `tree`, which then points into `text`.
 * Sets *end, unless that is NULL, to the offset of the fault.
 */
enum br_json_fault br__json_parse_buffer(struct br_buf *text, struct br_tree *tree, size_t *end);

#endif
