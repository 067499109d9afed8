/* The built-in placeholders, such as {} and {/.}. item/template.h fills them in. */
#ifndef BR_BASE_PLACEHOLDER_H
#define BR_BASE_PLACEHOLDER_H

#include <stddef.h>

enum br_piece_kind {
    BR_PIECE_TEXT,
    BR_PIECE_ITEM,
    BR_PIECE_STEM,
    BR_PIECE_BASE,
    BR_PIECE_FOLDER,
    BR_PIECE_BASE_STEM,
    BR_PIECE_RELATIVE,
    BR_PIECE_RELATIVE_STEM,
    BR_PIECE_NUMBER,
    BR_PIECE_OUT,
    BR_PIECE_FIELD,
};

/** The built-in one that has this between its braces, or else BR_PIECE_FIELD. */
enum br_piece_kind br__placeholder_kind(const char *text, size_t length);

#endif
