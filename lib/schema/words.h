/* Values and types as messages name them. */
#ifndef BR_SCHEMA_WORDS_H
#define BR_SCHEMA_WORDS_H

#include "format/value.h"

struct br_words {
    char text[112];
};

/** A scalar as JSON, cut if long; a container as "an array" or "an object". */
struct br_words br__words_value(const struct br_value *value);

struct br_words br__words_string(const char *text, size_t length);

/** Such as "a string or null", for a set with the bit `1 << type` for each type. */
struct br_words br__words_types(unsigned types, bool integer);

/** As the `type` keyword spells it. */
const char *br__words_type_name(unsigned type);

#endif
