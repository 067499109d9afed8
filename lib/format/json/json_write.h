#ifndef BR_FORMAT_JSON_JSON_WRITE_H
#define BR_FORMAT_JSON_JSON_WRITE_H

#include "base/buf.h"
#include "format/value.h"

/**
 * Compact JSON, with numbers digit for digit. False if JSON cannot say all of it exactly, as with a
 * number that is not finite, which becomes a string.
 */
bool br__json_write(struct br_buf *out, const struct br_value *value);

#endif
