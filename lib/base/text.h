/* Writing users' text so that it stays text. */
#ifndef BR_BASE_TEXT_H
#define BR_BASE_TEXT_H

#include <batchrun/text.h>

#include "base/buf.h"

/** A quoted JSON string. Returns false if bytes that are not UTF-8 had to become U+FFFD. */
bool br__text_add_json(struct br_buf *out, const char *text, size_t length);

/** With U+FFFD for each byte that is not UTF-8. */
void br__text_add_as_utf8(struct br_buf *out, const char *text, size_t length);

/** With a space for each line break. */
void br__text_add_on_one_line(struct br_buf *out, const char *text, size_t length);

void br__text_add_base64(struct br_buf *out, const char *bytes, size_t length);

/** Escapes every byte but ASCII letters and digits, and those in `kept`. */
void br__text_add_percent_encoded(struct br_buf *out, const char *text, size_t length,
                                  const char *kept);

/** What needs no escape anywhere in an address, beside letters and digits. */
#define BR_UNRESERVED "-._~"

/** Undoes percent escapes. A "%" without two hexadecimal digits after it stays. */
void br__text_add_percent_decoded(struct br_buf *out, const char *text, size_t length);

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
    /* A table, because in a digest no branch between digits and letters can be predicted. */
    static const signed char plus_one[256] = {
        ['0'] = 1, 2,  3,  4,  5,  6,          7,  8,  9,  10, ['A'] = 11,
        12,        13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16};
    return plus_one[(unsigned char)digit] - 1;
}

#endif
