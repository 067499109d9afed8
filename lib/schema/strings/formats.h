/* The standard values of the `format` keyword. */
#ifndef BR_SCHEMA_STRINGS_FORMATS_H
#define BR_SCHEMA_STRINGS_FORMATS_H

#include "schema/guess.h"
#include "schema/strings/pattern.h"

struct br_string_format {
    const char *name;
    bool (*accepts)(const char *text, const char *end);
    const char *example;
    /** In place of `accepts`, for a format that needs memory to tell. */
    enum br_match (*match)(const char *text, const char *end, struct br_matcher *matcher);
};

/** NULL for a name that no draft defines. */
const struct br_string_format *br__string_format_named(const char *name, size_t length);

/** Considers the name of every format. */
void br__string_formats_consider(struct br_guess *guess);

#endif
