#include "base/position.h"

#include <string.h>

#include "base/utf8.h"
#include "base/vector.h"

static uint64_t count_line_ends(const char *text, size_t length, bool after_cr) {
    uint64_t count = 0;
    size_t at = 0;
    for (; length - at >= 64; at += 64) {
        uint64_t lf = br__vector_equal64(text + at, '\n'), cr = br__vector_equal64(text + at, '\r');
        count += br__bits_count(cr | (lf & ~(cr << 1 | after_cr)));
        after_cr = cr >> 63;
    }
    for (; at < length; at++) {
        count += text[at] == '\r' || (text[at] == '\n' && !after_cr);
        after_cr = text[at] == '\r';
    }
    return count;
}

struct br_position br__position_after(struct br_position from, const char *text, size_t length) {
    if (!length)
        return from;
    const char *end = text + length, *line = text;
    for (const char *mark = "\n\r"; *mark; mark++) {
        const char *found = memrchr(line, *mark, (size_t)(end - line));
        line = found ? found + 1 : line;
    }
    return (struct br_position){
        .line = from.line + count_line_ends(text, (size_t)(line - text), from.after_cr),
        .column = (line == text ? from.column : 1) + br__utf8_count(line, (size_t)(end - line)),
        .after_cr = end[-1] == '\r',
    };
}
