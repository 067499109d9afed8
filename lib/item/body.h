/* Content that a step has fetched for later steps: in memory, or in a file. */
#ifndef BR_ITEM_BODY_H
#define BR_ITEM_BODY_H

#include <stdatomic.h>

#include "base/buf.h"

struct br_body {
    atomic_uint refs;
    struct br_buf bytes; /**< The content, unless `path` is set. */
    char *path;          /**< Owned. The file is deleted with the body, unless this is cleared. */
    char *name;          /**< Owned. A file name whose extension tells the format; may be NULL. */
    const char *format;  /**< The format to use if `name` tells none; constant, may be NULL. */
};

/** NULL when out of memory. */
struct br_body *br__body_new(void);

/** Any thread. Both accept NULL. */
struct br_body *br__body_ref(struct br_body *body);
void br__body_release(struct br_body *body);

#endif
