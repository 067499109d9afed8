#ifndef BR_BASE_UTF8_H
#define BR_BASE_UTF8_H

#include "base/common.h"

#define BR_UTF8_BOM "\xef\xbb\xbf"
#define BR_UTF8_REPLACEMENT "\xef\xbf\xbd"

static inline bool br__utf8_continues(char byte) {
    return ((unsigned char)byte & 0xc0) == 0x80;
}

/** The length of the character at `text`, which is not ASCII; 0 if malformed or cut short. */
BR_ALWAYS_INLINE size_t br__utf8_sequence(const char *text, size_t available) {
    unsigned lead = (unsigned char)text[0];
    if (available < 2 || !br__utf8_continues(text[1]))
        return 0;
    if (lead < 0xe0)
        return lead >= 0xc2 ? 2 : 0;
    if (available < 3 || !br__utf8_continues(text[2]))
        return 0;
    unsigned top = lead << 8 | (unsigned char)text[1];
    if (lead < 0xf0)
        return top >= 0xe0a0 && (top < 0xeda0 || top > 0xedbf) ? 3 : 0;
    return available >= 4 && br__utf8_continues(text[3]) && top >= 0xf090 && top <= 0xf48f ? 4 : 0;
}

/** How many bytes from the start are whole, well-formed characters. */
size_t br__utf8_valid_prefix(const char *text, size_t length);

/** How many characters well-formed text holds. */
size_t br__utf8_count(const char *text, size_t length);

/** The length of the longest prefix of at most `most` bytes that cuts no character. */
size_t br__utf8_clip(const char *text, size_t length, size_t most);

/** The code point of a well-formed sequence of `length` bytes. */
uint32_t br__utf8_decode(const char *text, size_t length);

/** Writes 1 to 4 bytes and returns how many. A lone surrogate takes 3. */
size_t br__utf8_encode(uint32_t code_point, char *out);

/** The length of the byte order mark that `text` starts with, or 0. */
size_t br__utf8_bom_length(const char *text, size_t length);

#endif
