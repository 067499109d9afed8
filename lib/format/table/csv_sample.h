/* CSV rows as plain cells, for the shared logic that binds a header and settles its spelling. */
#ifndef BR_FORMAT_TABLE_CSV_SAMPLE_H
#define BR_FORMAT_TABLE_CSV_SAMPLE_H

#include "format/table/csv_layout.h"
#include "format/table/header.h"

struct br_csv_sample {
    struct br_sample sample;
    struct br_csv_rows rows;
    const char *origin; /**< Of its offsets. */
    const struct br_csv_dialect *dialect;
    struct br_reading *reading;
};

/** Offsets count from the reading's origin. Once widths are known, a misfit row has no cells. */
struct br_csv_sample br__csv_sample(struct br_csv_rows rows, const struct br_csv_dialect *dialect,
                                    struct br_reading *reading);

/**
 * Binds `header` and settles its spelling, looking past the first rows if they leave a doubt.
 * The window may grow, and the layout's sample is then gone. False as for br__header_bind().
 */
bool br__csv_bind(struct br_header *header, const struct br_csv_layout *layout,
                  struct br_reading *reading);

/** Shows `header` the rows of the reading's plain file from `offset` on, while it wants them. */
struct br_error *br__csv_search_file(struct br_header *header, const struct br_csv_dialect *dialect,
                                     struct br_reading *reading, uint64_t offset,
                                     enum br_search search);

#endif
