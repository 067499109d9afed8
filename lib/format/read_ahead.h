/*
 * Two workers on a file that cannot be split: one unpacks, converts or hashes the next block while
 * the other scans the last.
 */
#ifndef BR_FORMAT_READ_AHEAD_H
#define BR_FORMAT_READ_AHEAD_H

#include "format/records.h"

/** Reads every record that is left, as br__records_read() does. */
struct br_error *br__read_ahead(const struct br_record_format *format, struct br_reading *reading);

#endif
