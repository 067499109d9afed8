#ifndef BR_REPORT_CSV_H
#define BR_REPORT_CSV_H

#include "base/buf.h"
#include "format/value.h"

/** A cell that no spreadsheet runs as a formula. */
void br__csv_add_text(struct br_buf *out, const char *text, size_t length);

/** The same for a boolean, number or string. */
void br__csv_add_cell(struct br_buf *out, const struct br_value *value);

#endif
