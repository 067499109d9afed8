/* Which property a header cell names. */
#ifndef BR_FORMAT_TABLE_CSV_NAME_H
#define BR_FORMAT_TABLE_CSV_NAME_H

#include "format/table/csv_row.h"

/** The column of exactly this name, or NULL. */
const struct br_column *br__csv_name_find_exact(const struct br_visitor *schema,
                                                struct br_csv_cell name);

/** The first column of this name when case and outer spaces are ignored, or NULL. */
const struct br_column *br__csv_name_find(const struct br_visitor *schema, struct br_csv_cell name);

#endif
