/* URLs, as libcurl's own parser reads them, so that we never differ with it on where one leads. */
#ifndef BR_HTTP_ADDRESS_H
#define BR_HTTP_ADDRESS_H

#include "base/buf.h"

/** Remembers the last origin it found, since neighbours mostly share one. Zero it to start. */
struct br_origins {
    struct br_buf authority, origin;
};

/** Sets *origin to "scheme://host:port" in lower case, valid until the next call. */
struct br_error *br__origins_find(struct br_origins *origins, const char *url, const char **origin);
void br__origins_release(struct br_origins *origins);

/** Adds `url` with its spaces and other bytes escaped. Adds nothing if it needs no escapes. */
struct br_error *br__address_encode(struct br_buf *out, const char *url);

/**
 * Adds the URL that `location` leads to from `current`. If that has the origin of `first`, it gets
 * the user and password of `first`, and *same_origin is set.
 */
struct br_error *br__address_follow(struct br_buf *out, const char *first, const char *current,
                                    const char *location, bool *same_origin);

/** Adds the origin and path of `url`, and none of the parts that may be secret. */
void br__address_add_shown(struct br_buf *out, const char *url);

#endif
