/* The links from one part of a workbook to others. Parts have no fixed names. */
#ifndef BR_FORMAT_XLSX_RELATIONSHIPS_H
#define BR_FORMAT_XLSX_RELATIONSHIPS_H

#include "format/xlsx/part.h"

struct br_relationship {
    const char *id;
    const char
        *type; /**< Only its last word, such as "worksheet". Strict files differ before it. */
    const char *path; /**< In the zip. */
};

/**
 * Fills `links`, an array of struct br_relationship, with those of the part at `source`, or of the
 * whole file if that is "". Their text goes into `names`. Release both even on error.
 */
struct br_error *br__relationships_read(struct br_buf *links, struct br_arena *names,
                                        struct br_archive *archive, const char *source);

/** Both give NULL if there is none. */
const struct br_relationship *br__relationship_with_id(const struct br_buf *links,
                                                       struct br_attribute id);
const char *br__relationship_path_of_type(const struct br_buf *links, const char *type);

#endif
