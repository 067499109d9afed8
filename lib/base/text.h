/* Writing users' text so that it stays text. */
#ifndef BR_BASE_TEXT_H
#define BR_BASE_TEXT_H

#include <batchrun/text.h>

#include "base/buf.h"

/** A quoted JSON string. Returns false if bytes that are not UTF-8 had to become U+FFFD. */
bool br__text_add_json(struct br_buf *out, const char *text, size_t length);

/** One word for a shell, quoted if it needs to be, and free of control characters. */
void br__text_add_shell(struct br_buf *out, const char *text);

struct br_excerpt {
    char text[72];
};

/** Short enough to quote in a message: cut with "..." when long, and with NUL shown as a space. */
struct br_excerpt br__text_excerpt(const char *text, size_t length);

/** Such as "64 MiB" or "1500 bytes". */
struct br_excerpt br__text_size(uint64_t bytes);

/** Such as "250 ms" or "30 s". */
struct br_excerpt br__text_duration(uint64_t ms);

/** The value of a hexadecimal digit, or -1. */
static inline int br__text_hex_digit(char digit) {
    if (digit >= '0' && digit <= '9')
        return digit - '0';
    int lower = digit | 0x20;
    return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

#endif
