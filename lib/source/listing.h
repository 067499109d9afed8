/* The names in one folder, in byte order. */
#ifndef BR_SOURCE_LISTING_H
#define BR_SOURCE_LISTING_H

#include <batchrun/workers.h>

#include "base/buf.h"

/** Zero it to start. */
struct br_listing {
    size_t count;
    struct br_listing_entry *entries;
    struct br_buf names; /* each is its type, then the name, then a NUL */
};

struct br_error *br__listing_read(struct br_listing *listing, const char *folder,
                                  struct br_worker *worker);

/** *type is one of dirent.h's DT_ values, and may be DT_UNKNOWN. */
const char *br__listing_name(const struct br_listing *listing, size_t index, unsigned char *type);

void br__listing_release(struct br_listing *listing);

#endif
