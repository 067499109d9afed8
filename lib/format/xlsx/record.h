/*
 * A row of a sheet as a record. Its text is a line of CSV, so that it can be listed among rejects
 * and read again with the same options.
 */
#ifndef BR_FORMAT_XLSX_RECORD_H
#define BR_FORMAT_XLSX_RECORD_H

#include "format/table/csv_row.h"
#include "format/table/header.h"
#include "format/xlsx/sheet.h"

/** What the records of one sheet share. It is only read once they are being cut. */
struct br_sheet_columns {
    struct br_header header;
    struct br_csv_dialect dialect;
    uint32_t margin; /**< Empty columns to the left of the table. */
    uint32_t width;
    char sheet[BR_SHEET_NAME_SIZE];
};

/** NULL when out of memory. */
struct br_sheet_columns *br__sheet_columns_new(const char *sheet,
                                               const struct br_read_options *options);
void br__sheet_columns_free(void *columns);

/** Adds the row's line to `out`. A row with a faulty cell gives one that fails as CSV too. */
void br__sheet_record_write(struct br_buf *out, const struct br_sheet_columns *columns,
                            const struct br_sheet_row *row);

/** Copies such lines. A cell that a spreadsheet would run becomes text, and fails as CSV. */
void br__sheet_record_add_reject(struct br_buf *out, const struct br_frame *frame, const char *text,
                                 size_t length);

br_parse_fn br__sheet_record_parse;

#endif
