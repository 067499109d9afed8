/* The text of a cell that stores a number. It is worked out in decimal digits, in any locale. */
#ifndef BR_FORMAT_XLSX_STORED_NUMBER_H
#define BR_FORMAT_XLSX_STORED_NUMBER_H

#include "format/xlsx/styles.h"

enum br_cell_kind {
    BR_CELL_TEXT,
    BR_CELL_NUMBER, /**< With a point as its decimal mark. */
    BR_CELL_OTHER,  /**< A date, a time or a boolean. */
    /* The rest are faults. */
    BR_CELL_ERROR,
    BR_CELL_NO_VALUE, /**< A formula that was never calculated. */
    BR_CELL_ROUNDED,  /**< An integer of over 15 digits. */
    BR_CELL_BROKEN,   /**< Its value is not of its type. */
};

enum { BR_NUMBER_TEXT_SIZE = 64 };

struct br_number_text {
    enum br_cell_kind kind;
    size_t length;
};

/** Writes nothing for a broken one. `out` may be where `stored` is. */
struct br_number_text br__stored_number_write(const char *stored, size_t length,
                                              const struct br_style *style, bool counts_from_1904,
                                              char out[BR_NUMBER_TEXT_SIZE]);

#endif
