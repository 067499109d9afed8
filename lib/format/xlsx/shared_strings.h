/* The text of cells: the table of strings that the sheets share, and the escapes in any string. */
#ifndef BR_FORMAT_XLSX_SHARED_STRINGS_H
#define BR_FORMAT_XLSX_SHARED_STRINGS_H

#include "format/table/table.h"
#include "format/xlsx/part.h"

/** Excel's own limit is 32,767 characters. */
#define BR_CELL_LIMIT BR_MIB

/** Zero it to start. */
struct br_shared_strings {
    struct br_buf text;
    struct br_buf ends; /* a uint32_t for each string */
};

/** Borrows the memory from the reading's budget. Release `strings` even on error. */
struct br_error *br__shared_strings_read(struct br_shared_strings *strings,
                                         struct br_archive *archive, const char *path,
                                         struct br_reading *reading);

void br__shared_strings_release(struct br_shared_strings *strings);

/** Its text is NULL if there is no such string. */
static inline struct br_cell br__shared_string(const struct br_shared_strings *strings,
                                               uint32_t index) {
    if (index >= strings->ends.length / sizeof(uint32_t))
        return (struct br_cell){0};
    const uint32_t *ends = (const uint32_t *)(const void *)strings->ends.data;
    uint32_t start = index ? ends[index - 1] : 0;
    return (struct br_cell){.text = strings->text.data + start, .length = ends[index] - start};
}

/** Turns each "_x000D_" and the like from `start` on into its character. */
void br__string_unescape(struct br_buf *text, size_t start);

/** The error for a cell past BR_CELL_LIMIT. */
struct br_error *br__string_limit_error(void);

#endif
