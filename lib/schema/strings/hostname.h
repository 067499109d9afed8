/* Host names (RFC 1123), with international labels (RFC 5890) in either spelling. */
#ifndef BR_SCHEMA_STRINGS_HOSTNAME_H
#define BR_SCHEMA_STRINGS_HOSTNAME_H

#include "schema/strings/pattern.h"

/** Without `unicode`, an international label must be spelled in Punycode. Never too costly. */
enum br_match br__hostname_match(const char *text, const char *end, bool unicode,
                                 struct br_matcher *matcher);

#endif
