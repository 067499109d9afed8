/* The standard values of the `format` keyword. */
#ifndef BR_SCHEMA_FORMATS_H
#define BR_SCHEMA_FORMATS_H

#include "base/common.h"

struct br_string_format {
    const char *name;
    bool (*accepts)(const char *text, const char *end);
    const char *example;
};

/** NULL for a name that no draft defines. */
const struct br_string_format *br__string_format_named(const char *name, size_t length);

#endif
