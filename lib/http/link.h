/* Link headers (RFC 8288). */
#ifndef BR_HTTP_LINK_H
#define BR_HTTP_LINK_H

#include "base/buf.h"

/** Adds the target of the first link in one header line whose relation is "next", if there is one.
 */
bool br__link_find_next(const char *line, struct br_buf *target);

#endif
