/* The syntax of ECMA-262 regular expressions. */
#ifndef BR_SCHEMA_ECMA_H
#define BR_SCHEMA_ECMA_H

#include "base/buf.h"

/**
 * Adds to `out` a PCRE2 pattern that means the same; with NULL, only checks the syntax.
 * Returns what is wrong, as constant text, or NULL.
 */
const char *br__ecma_translate(const char *text, const char *end, struct br_buf *out);

#endif
