/* Dates and times as people write them in tables. */
#ifndef BR_FORMAT_TABLE_DATE_H
#define BR_FORMAT_TABLE_DATE_H

#include "format/table/table.h"

/** In which orders a text is a date. */
enum br_date_form {
    BR_NOT_A_DATE,
    BR_DATE_DAY_FIRST,   /**< "14/03/2026" */
    BR_DATE_MONTH_FIRST, /**< "3/14/2026" */
    BR_DATE_IN_DOUBT,    /**< "03/04/2026" */
    BR_DATE_PLAIN,       /**< "2026/03/04", "4 Mar 2026", "03/03/2026" */
};

struct br_date {
    enum br_date_form form;
    unsigned year, month, day; /**< One that is in doubt is read with its day first. */
    struct br_cell time;       /**< All that follows the date. */
};

/** `text` must be trimmed. */
struct br_date br__date_read(struct br_cell text);

static inline bool br__date_contradicts(enum br_date_form form, enum br_date_order order) {
    return form == (order == BR_DAY_FIRST ? BR_DATE_MONTH_FIRST : BR_DATE_DAY_FIRST);
}

enum { BR_ISO_DATE_SIZE = 64 };

/**
 * Writes the date in ISO form, and gives its length; 0 if what follows it is no time. A time is
 * left out only if it is midnight and `with_time` is false. No zone is added.
 */
uint32_t br__date_write(struct br_date date, enum br_date_order order, bool with_time,
                        char out[BR_ISO_DATE_SIZE]);

#endif
