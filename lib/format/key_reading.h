/* --key without --records: checks content as usual, and lists the keys of its records. */
#ifndef BR_FORMAT_KEY_READING_H
#define BR_FORMAT_KEY_READING_H

#include "format/format.h"
#include "format/key.h"

/**
 * Like br__format_read(), and leaves the keys in the findings. The reading's visitor, if it has
 * one, gets the same values as it would without them.
 */
void br__format_read_keys(const struct br_format *format, struct br_reading *reading,
                          const struct br_key_fields *fields);

#endif
