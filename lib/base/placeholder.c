#include "base/placeholder.h"

#include <string.h>

static const char *const spellings[] = {
    [BR_PIECE_ITEM] = "",
    [BR_PIECE_STEM] = ".",
    [BR_PIECE_BASE] = "/",
    [BR_PIECE_FOLDER] = "//",
    [BR_PIECE_BASE_STEM] = "/.",
    [BR_PIECE_RELATIVE] = "rel",
    [BR_PIECE_RELATIVE_STEM] = "rel.",
    [BR_PIECE_NUMBER] = "#",
    [BR_PIECE_OUT] = "out",
};

enum br_piece_kind br__placeholder_kind(const char *text, size_t length) {
    for (enum br_piece_kind kind = BR_PIECE_ITEM; kind < BR_PIECE_FIELD; kind++)
        if (strlen(spellings[kind]) == length && memcmp(spellings[kind], text, length) == 0)
            return kind;
    return BR_PIECE_FIELD;
}
