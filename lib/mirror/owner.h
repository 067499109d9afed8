/* Who a saved file belongs to: an address, as hashes from which it cannot be read back. */
#ifndef BR_MIRROR_OWNER_H
#define BR_MIRROR_OWNER_H

#include "base/common.h"

struct br_owner {
    uint64_t address; /**< Without its credentials, which may be new each night. */
    uint32_t exact;   /**< With those in its query. */
    bool has_credential;
    /**
     * One input has held two addresses that differ only in a credential. So what is named like one,
     * as in "?key=17", picks the content here, and only `exact` tells the owners apart.
     */
    bool credential_counts;
};

/** False when out of memory. */
bool br__owner_of(const char *url, struct br_owner *owner);

bool br__owner_equal(const struct br_owner *a, const struct br_owner *b);

#endif
