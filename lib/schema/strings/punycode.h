/* The ASCII spelling of an international label (RFC 3492), without its "xn--". */
#ifndef BR_SCHEMA_STRINGS_PUNYCODE_H
#define BR_SCHEMA_STRINGS_PUNYCODE_H

#include "base/common.h"

enum { BR_LONGEST_LABEL = 63 };

struct br_label {
    uint32_t characters[BR_LONGEST_LABEL];
    size_t count;
};

/** The text is ASCII and no longer than a label. False unless it spells more than ASCII. */
bool br__punycode_decode(const char *text, const char *end, struct br_label *label);

/** How long the spelling of `label` would be. */
size_t br__punycode_length(const struct br_label *label);

#endif
