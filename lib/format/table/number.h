/* Numbers as people write them in tables: with either decimal mark, and with grouped thousands. */
#ifndef BR_FORMAT_TABLE_NUMBER_H
#define BR_FORMAT_TABLE_NUMBER_H

#include "format/table/table.h"

/** Under which decimal marks a text is a number. */
enum br_number_form {
    BR_NOT_A_NUMBER,
    BR_NUMBER_WITH_POINT, /**< "2.5", "1,234.5", "1,234,567" */
    BR_NUMBER_WITH_COMMA, /**< "2,5", "1.234,5", "1.234.567" */
    BR_NUMBER_IN_DOUBT,   /**< "1,234", "1.234" */
    BR_NUMBER_UNMARKED,   /**< "1234", "1 234" */
};

/** `text` must be trimmed. */
enum br_number_form br__number_form(struct br_cell text);

static inline bool br__number_contradicts(enum br_number_form form, char decimal) {
    return form == (decimal == '.' ? BR_NUMBER_WITH_COMMA : BR_NUMBER_WITH_POINT);
}

/** Copies a number to `out` without what groups its thousands, and gives the new length. */
uint32_t br__number_ungroup(struct br_cell text, char decimal, char *out);

#endif
