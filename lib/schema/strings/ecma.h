/* The syntax of ECMA-262 regular expressions. */
#ifndef BR_SCHEMA_STRINGS_ECMA_H
#define BR_SCHEMA_STRINGS_ECMA_H

#include "base/buf.h"

/**
 * Adds to `out` a PCRE2 pattern that means the same; with NULL, only checks the syntax.
 * Returns what is wrong, as constant text, or NULL.
 */
const char *br__ecma_translate(const char *text, const char *end, struct br_buf *out);

/** What matches one character, and how often it is to be repeated. */
struct br_ecma_run {
    const char *atom, *atom_end;
    uint64_t least, most;
};

/** Moves *at past a greedy run, if one comes next in a valid pattern. */
bool br__ecma_take_run(const char **at, const char *end, struct br_ecma_run *run);

#endif
