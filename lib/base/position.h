/* Lines and columns. LF, CRLF and a bare CR each end a line; columns count characters. */
#ifndef BR_BASE_POSITION_H
#define BR_BASE_POSITION_H

#include "base/common.h"

struct br_position {
    uint64_t line, column;
    bool after_cr; /* so that a CRLF cut in two still counts once */
};

#define BR_POSITION_START ((struct br_position){.line = 1, .column = 1})

/** The position just past `text`, which starts at `from`. */
struct br_position br__position_after(struct br_position from, const char *text, size_t length);

#endif
