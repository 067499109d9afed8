/* What a spreadsheet makes of text when it opens a CSV file. */
#ifndef BR_BASE_FORMULA_H
#define BR_BASE_FORMULA_H

#include <stdbool.h>
#include <stddef.h>

/** Whether it could be taken for a formula. `length` must not be 0. */
bool br__looks_like_formula(const char *text, size_t length);

/** Whether it starts with "=", or could call or link to something. A phone number does neither. */
bool br__is_live_formula(const char *text, size_t length);

#endif
