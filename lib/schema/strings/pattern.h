/* Regular expressions with the meaning that ECMA-262 gives them, matched by PCRE2. */
#ifndef BR_SCHEMA_STRINGS_PATTERN_H
#define BR_SCHEMA_STRINGS_PATTERN_H

#include <batchrun/error.h>

#include "format/value.h"

enum { BR_PATTERN_STEPS = 10000000 };

struct br_pattern;

/** One thread's memory for matching. Zero it to start. */
struct br_matcher {
    struct br_matcher_state *state;
};

enum br_match { BR_NO_MATCH, BR_MATCH, BR_MATCH_TOO_COSTLY, BR_MATCH_NO_MEMORY };

/** Borrows `source`, a string. You own *out: br__pattern_free() it. */
struct br_error *br__pattern_new(const struct br_value *source, struct br_pattern **out);

const struct br_value *br__pattern_source(const struct br_pattern *pattern);

/** Looks for the pattern anywhere in `text`. Several threads may use one pattern at once. */
enum br_match br__pattern_match(struct br_pattern *pattern, struct br_matcher *matcher,
                                const char *text, size_t length);

/** Accepts NULL. */
void br__pattern_free(struct br_pattern *pattern);

void br__matcher_release(struct br_matcher *matcher);

#endif
