#include "base/utf8.h"

#include <string.h>

#include "base/vector.h"

/* The bytes from 0x80 up to, but not including, `bound`. */
BR_ALWAYS_INLINE unsigned high_below(const char *p, int bound) {
    return br__vector_below(p, (signed char)(bound - 0x100));
}

/* Lead bytes that are never allowed, or not before the byte that follows. Looks at 17 bytes. */
BR_ALWAYS_INLINE unsigned bad_leads(const char *p, unsigned leads) {
    unsigned before_low = high_below(p + 1, 0xa0), before_lowest = high_below(p + 1, 0x90);
    return (leads & (high_below(p, 0xc2) | ~high_below(p, 0xf5))) |
           (br__vector_equal(p, '\xe0') & before_low) |
           (br__vector_equal(p, '\xed') & ~before_low) |
           (br__vector_equal(p, '\xf0') & before_lowest) |
           (br__vector_equal(p, '\xf4') & ~before_lowest);
}

/* Stops shortly before the first fault or the end, and has not judged the last character. */
static size_t skip_valid_vectors(const char *text, size_t length) {
    size_t at = 0;
    unsigned owed = 0; /* the continuation bytes that the leads so far call for */
    for (; length - at > BR_VECTOR; at += BR_VECTOR, owed >>= BR_VECTOR) {
        const char *p = text + at;
        unsigned high = br__vector_below(p, 0);
        if (!(high | owed))
            continue;
        unsigned continuations = high_below(p, 0xc0), leads = high & ~continuations;
        owed |=
            leads << 1 | (leads & ~high_below(p, 0xe0)) << 2 | (leads & ~high_below(p, 0xf0)) << 3;
        if ((uint16_t)owed != continuations || bad_leads(p, leads))
            break;
    }
    return at;
}

#if BR_HAS_WIDE_FORMS
/* The same in wide blocks. */
BR_WIDE static size_t skip_valid_blocks(const char *text, size_t length) {
    const char *previous = br__empty_block;
    size_t at = 0;
    for (; length - at >= BR_BLOCK && br__wide_is_utf8(previous, text + at); at += BR_BLOCK)
        previous = text + at;
    return at;
}
#endif

size_t br__utf8_valid_prefix(const char *text, size_t length) {
    size_t at = BR_BY_WIDTH(br__vectors_are_wide, skip_valid_blocks(text, length),
                            skip_valid_vectors(text, length));
    while (at && br__utf8_continues(text[--at]))
        continue;
    for (size_t size = 1; size && at < length; at += size)
        size = text[at] & 0x80 ? br__utf8_sequence(text + at, length - at) : 1;
    return at;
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
    size_t length =
        (size_t)1 + (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
    for (size_t i = length - 1; i > 0; i--, code_point >>= 6)
        out[i] = (char)(0x80 | (code_point & 0x3f));
    out[0] = (char)(leads[length] | code_point);
    return length;
}

size_t br__utf8_bom_length(const char *text, size_t length) {
    return length >= 3 && memcmp(text, BR_UTF8_BOM, 3) == 0 ? 3 : 0;
}
