/* What each cell style makes of a number. Only its style tells a date from any other number. */
#ifndef BR_FORMAT_XLSX_STYLES_H
#define BR_FORMAT_XLSX_STYLES_H

#include "format/xlsx/part.h"

enum br_style_kind {
    BR_STYLE_NUMBER,
    BR_STYLE_SCIENTIFIC,
    BR_STYLE_CODE, /**< Digits with zeros in front, such as a postal code. */
    BR_STYLE_DATE,
    BR_STYLE_DATE_TIME,
    BR_STYLE_TIME,
    BR_STYLE_DURATION,
};

struct br_style {
    uint32_t format_id;
    enum br_style_kind kind;
    char pattern[24]; /**< Of a code, such as "00000-0000". */
};

/** Fills `styles`, an array of struct br_style. Release it even on error. */
struct br_error *br__styles_read(struct br_buf *styles, struct br_archive *archive,
                                 const char *path);

/** A style that the workbook does not have shows a plain number, as in Excel. */
static inline const struct br_style *br__style_at(const struct br_buf *styles, uint32_t index) {
    static const struct br_style plain;
    if (index >= styles->length / sizeof plain)
        return &plain;
    return (const struct br_style *)(const void *)styles->data + index;
}

#endif
