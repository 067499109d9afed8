/* Places in a workbook, as in "Orders!C7". */
#ifndef BR_FORMAT_ADDRESS_H
#define BR_FORMAT_ADDRESS_H

#include <batchrun/error.h>

/** In a sheet, the offset of a cell is its column plus this many for each row further down. */
enum { BR_SHEET_COLUMNS = 16384 };

/**
 * Takes `error`, and gives a copy at this row and column, whose message starts with the address.
 * Both count from 1. With row 0 it names only the sheet.
 */
struct br_error *br__error_in_sheet(struct br_error *error, const char *sheet, uint64_t row,
                                    uint64_t column);

#endif
