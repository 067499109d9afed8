/* Local copies of schemas that others refer to by address. Each map is "URI=PATH". */
#ifndef BR_BASE_URI_MAP_H
#define BR_BASE_URI_MAP_H

#include "base/buf.h"

struct br_uri_maps {
    const char *const *items;
    size_t count;
};

/** A `usage` error for a map that is not "URI=PATH". */
struct br_error *br__uri_maps_check(struct br_uri_maps maps);

/**
 * Adds the path of the local copy of `uri` to `path`, which is empty. A map covers one address or a
 * prefix, and the longest wins. False if none covers it.
 */
bool br__uri_maps_locate(struct br_uri_maps maps, const char *uri, struct br_buf *path);

#endif
