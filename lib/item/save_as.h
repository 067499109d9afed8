/* The name that a download asks for, and its forms with a suffix. Nothing here looks at a disk. */
#ifndef BR_ITEM_SAVE_AS_H
#define BR_ITEM_SAVE_AS_H

#include "item/item.h"

/** Zero it to start, and release `text`. */
struct br_wanted_name {
    struct br_buf text; /**< A relative path that cannot lead out of its folder. */
    bool is_altered;    /**< What was asked for cannot be a name, so this needs a suffix. */
    bool is_open;       /**< It holds "{name}", which only the reply can fill in. */
};

/** A usage error unless `template` can name files. Only records have fields. */
struct br_error *br__save_as_check(const char *template, bool has_fields);

/**
 * A NULL `template` is the last segment of the item's address. `offered` is the name that the
 * server gives, "" if it gives none, and NULL before it has replied.
 */
struct br_error *br__save_as_fill(struct br_wanted_name *name, const char *template,
                                  const struct br_item *item, const char *offered);

/** Adds `name` with the suffix that `url` gives it at its `attempt`. */
void br__filename_add_suffixed(struct br_buf *out, const char *name, const char *url,
                               unsigned attempt);

/** Whether `name` is `wanted` with some suffix. */
bool br__filename_is_suffixed(const char *name, const char *wanted);

#endif
