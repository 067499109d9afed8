#include "base/utf8.h"

#include <string.h>

#include "base/vector.h"

size_t br__utf8_valid_prefix(const char *text, size_t length) {
    size_t at = 0;
    while (at < length) {
        if (length - at >= BR_VECTOR) {
            unsigned high = br__vector_below(text + at, 0);
            if (!high) {
                at += BR_VECTOR;
                continue;
            }
            at += br__bits_first(high);
        } else if (!(text[at] & 0x80)) {
            at++;
            continue;
        }
        do {
            size_t size = br__utf8_sequence(text + at, length - at);
            if (!size)
                return at;
            at += size;
        } while (at < length && text[at] & 0x80);
    }
    return length;
}

size_t br__utf8_count(const char *text, size_t length) {
    size_t continuations = 0, at = 0;
    for (; length - at >= BR_VECTOR; at += BR_VECTOR) {
        unsigned bits = br__vector_below(text + at, -0x40);
        if (bits)
            continuations += br__bits_count(bits);
    }
    for (; at < length; at++)
        continuations += br__utf8_continues(text[at]);
    return length - continuations;
}

size_t br__utf8_clip(const char *text, size_t length, size_t most) {
    if (length <= most)
        return length;
    for (int i = 0; i < 3 && most && br__utf8_continues(text[most]); i++)
        most--;
    return most;
}

uint32_t br__utf8_decode(const char *text, size_t length) {
    uint32_t code_point = (unsigned char)text[0] & (length == 1 ? 0x7fU : 0x7fU >> length);
    for (size_t i = 1; i < length; i++)
        code_point = code_point << 6 | ((unsigned char)text[i] & 0x3fU);
    return code_point;
}

size_t br__utf8_encode(uint32_t code_point, char *out) {
    static const unsigned char leads[] = {0, 0, 0xc0, 0xe0, 0xf0};
    size_t length = code_point < 0x80 ? 1 : code_point < 0x800 ? 2 : code_point < 0x10000 ? 3 : 4;
    for (size_t i = length - 1; i > 0; i--, code_point >>= 6)
        out[i] = (char)(0x80 | (code_point & 0x3f));
    out[0] = (char)(leads[length] | code_point);
    return length;
}

size_t br__utf8_bom_length(const char *text, size_t length) {
    return length >= 3 && memcmp(text, BR_UTF8_BOM, 3) == 0 ? 3 : 0;
}
