/* Hashes that are equal for equal values. Journals store them, so they must never change. */
#ifndef BR_FORMAT_STABLE_HASH_H
#define BR_FORMAT_STABLE_HASH_H

#include "format/value.h"

/** Blind to layout, escapes, the order of members and the spelling of numbers. */
uint64_t br__stable_hash(const struct br_value *value, uint64_t seed);

/** The same, except that a string is equal to the number or boolean that is spelled plainly so. */
uint64_t br__stable_hash_as_text(const struct br_value *value, uint64_t seed);

/** Whether `text` is a decimal number in any usual spelling. Equal ones get the same *hash. */
bool br__number_hash(const char *text, size_t length, uint64_t seed, uint64_t *hash);

#endif
