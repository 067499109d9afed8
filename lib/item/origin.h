/* The file or page that records were cut from. Each of them keeps it alive. */
#ifndef BR_ITEM_ORIGIN_H
#define BR_ITEM_ORIGIN_H

#include "base/shared.h"
#include "format/format.h"
#include "item/source_tally.h"

struct br_origin {
    struct br_shared shared;
    char gap[64]; /* the count changes with each record, and must not share a cache line with the
                     rest */
    const struct br_format *format;
    const struct br_visitor *schema; /**< Or NULL. */
    struct br_frame frame;
    struct br_source_tally *tally; /**< Owned, or NULL. */
    struct br_encoding encoding;   /**< That its records are written back in. */
    char *archive; /**< Owned. Of a member, the name of the file or page; else NULL. */
    char name[];   /**< As it may be shown. Its records are "name#1" and so on. */
};

/** Copies the frame's head and takes its columns, even if it gives NULL for lack of memory. */
struct br_origin *br__origin_new(const char *name, struct br_frame frame);

/** The name of the file or page that holds it. */
static inline const char *br__origin_file(const struct br_origin *origin) {
    return origin->archive ? origin->archive : origin->name;
}

/** Any thread. Both accept NULL. */
struct br_origin *br__origin_ref(struct br_origin *origin);
void br__origin_release(struct br_origin *origin);

#endif
