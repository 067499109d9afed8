/* Helpers for showing users' text. */
#ifndef BATCHRUN_TEXT_H
#define BATCHRUN_TEXT_H

#include <stddef.h>

/**
 * A copy that is safe for a terminal: control characters, direction overrides and bytes that are
 * not UTF-8 become backslash escapes. You free() it. NULL when out of memory.
 */
char *br_text_printable(const char *text);

/**
 * How many edits (insert, delete, replace, swap; case ignored) turn `typed` into `known`.
 * SIZE_MAX when they differ too much for one to be a mistyping of the other.
 */
size_t br_text_typo_distance(const char *typed, size_t typed_length, const char *known,
                             size_t known_length);

#endif
