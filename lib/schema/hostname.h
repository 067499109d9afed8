/* Host names (RFC 1123), with international labels (RFC 5890) in either spelling. */
#ifndef BR_SCHEMA_HOSTNAME_H
#define BR_SCHEMA_HOSTNAME_H

#include "base/common.h"

/** Without `unicode`, an international label must be spelled in Punycode. */
bool br__hostname_is_valid(const char *text, const char *end, bool unicode);

#endif
