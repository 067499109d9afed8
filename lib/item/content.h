/* From stored bytes to a reader: picks the format and the schema, unpacks and converts. */
#ifndef BR_ITEM_CONTENT_H
#define BR_ITEM_CONTENT_H

#include "item/plan.h"
#include "stream/decode.h"

/** Set the first two members, and zero the rest. */
struct br_content {
    const char *name;           /**< Its extension tells the format. */
    const char *relative;       /**< What the globs of schemas are matched against. */
    const struct br_body *body; /* for what its name does not tell */
    const struct br_format *format;
    struct br_reading reading; /**< Its visitor is the schema, if one applies. */
    struct br_unpack_stream unpack;
    struct br_decode_stream decode;
};

struct br_content br__content_of_body(const struct br_body *body);

/** The format that it has under `plan`. `packing` may be NULL. */
const struct br_format *br__content_format(const struct br_content *content,
                                           const struct br_plan *plan,
                                           const struct br_packing **packing);

/** False if it would be read as bytes only because nothing names its format. */
bool br__content_has_reader(const struct br_content *content, const struct br_plan *plan);

/** Prepares the reading of `stream`, which is `file` or passes it through. Close it even on error.
 */
struct br_error *br__content_open(struct br_content *content, struct br_plan *plan,
                                  const struct br_file *file, struct br_stream *stream);

/** Leaves the findings to you. */
void br__content_close(struct br_content *content);

/** Opens a body from memory or from its file. */
struct br_error *br__content_open_body(struct br_file *file, const struct br_body *body,
                                       struct br_worker *worker);

#endif
