/* The members of an outcome that may be absent. A new one is a row here, and a member there. */
#ifndef BR_ITEM_MEMBERS_H
#define BR_ITEM_MEMBERS_H

/* clang-format off */
/** In the order that reports have them. The item owns each TEXT, PATH and JSON. */
#define BR_OUTCOME_MEMBERS(NUMBER, TEXT, PATH, FORMAT, CHARACTER, JSON) \
    NUMBER(exit) \
    NUMBER(signal) \
    NUMBER(status) \
    FORMAT(format) \
    NUMBER(bytes) \
    NUMBER(records) \
    TEXT(sheet) \
    CHARACTER(delimiter) \
    NUMBER(header_line) \
    TEXT(quote) \
    CHARACTER(decimal) \
    TEXT(date_order) \
    NUMBER(footer_rows) \
    TEXT(digest) \
    TEXT(reply) \
    JSON(picked) \
    PATH(saved) \
    PATH(output) \
    PATH(moved)
/* clang-format on */

#endif
