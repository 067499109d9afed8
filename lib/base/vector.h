/*
 * All of the project's vector code. Each test looks at 16 bytes and gives one bit a byte, the
 * first byte in the lowest bit. The portable forms serve machines without SSE2, and builds with
 * -DBR_PORTABLE.
 */
#ifndef BR_BASE_VECTOR_H
#define BR_BASE_VECTOR_H

#include "base/common.h"

enum { BR_VECTOR = 16 };

static inline unsigned br__portable_equal(const char *bytes, char wanted) {
    unsigned bits = 0;
    for (unsigned i = 0; i < BR_VECTOR; i++)
        bits |= (unsigned)(bytes[i] == wanted) << i;
    return bits;
}

static inline unsigned br__portable_either(const char *bytes, char one, char other) {
    return br__portable_equal(bytes, one) | br__portable_equal(bytes, other);
}

static inline unsigned br__portable_below(const char *bytes, signed char bound) {
    unsigned bits = 0;
    for (unsigned i = 0; i < BR_VECTOR; i++)
        bits |= (unsigned)((signed char)bytes[i] < bound) << i;
    return bits;
}

static inline unsigned br__portable_string_stops(const char *bytes) {
    return br__portable_equal(bytes, '"') | br__portable_equal(bytes, '\\') |
           br__portable_below(bytes, ' ');
}

#if defined(__SSE2__) && !defined(BR_PORTABLE)
#include <emmintrin.h>

BR_ALWAYS_INLINE __m128i br__sse_load(const char *bytes) {
    return _mm_loadu_si128((const __m128i *)(const void *)bytes);
}

BR_ALWAYS_INLINE unsigned br__vector_equal(const char *bytes, char wanted) {
    return (unsigned)_mm_movemask_epi8(_mm_cmpeq_epi8(br__sse_load(bytes), _mm_set1_epi8(wanted)));
}

BR_ALWAYS_INLINE unsigned br__vector_either(const char *bytes, char one, char other) {
    __m128i block = br__sse_load(bytes);
    return (unsigned)_mm_movemask_epi8(_mm_or_si128(_mm_cmpeq_epi8(block, _mm_set1_epi8(one)),
                                                    _mm_cmpeq_epi8(block, _mm_set1_epi8(other))));
}

/** Compares as signed, so every byte outside ASCII is below any bound from 0 up. */
BR_ALWAYS_INLINE unsigned br__vector_below(const char *bytes, signed char bound) {
    return (unsigned)_mm_movemask_epi8(_mm_cmplt_epi8(br__sse_load(bytes), _mm_set1_epi8(bound)));
}

/** Quotes, backslashes, control characters and bytes outside ASCII. */
BR_ALWAYS_INLINE unsigned br__vector_string_stops(const char *bytes) {
    __m128i block = br__sse_load(bytes);
    /* Flipping this bit puts the quote just above the controls, so one comparison finds both. */
    __m128i low = _mm_cmplt_epi8(_mm_xor_si128(block, _mm_set1_epi8(2)), _mm_set1_epi8(0x21));
    return (unsigned)_mm_movemask_epi8(
        _mm_or_si128(low, _mm_cmpeq_epi8(block, _mm_set1_epi8('\\'))));
}
#else
#define br__vector_equal br__portable_equal
#define br__vector_either br__portable_either
#define br__vector_below br__portable_below
#define br__vector_string_stops br__portable_string_stops
#endif

/** br__vector_equal() over 64 bytes. */
BR_ALWAYS_INLINE uint64_t br__vector_equal64(const char *bytes, char wanted) {
    return br__vector_equal(bytes, wanted) | (uint64_t)br__vector_equal(bytes + 16, wanted) << 16 |
           (uint64_t)br__vector_equal(bytes + 32, wanted) << 32 |
           (uint64_t)br__vector_equal(bytes + 48, wanted) << 48;
}

/** br__vector_either() over 64 bytes. */
BR_ALWAYS_INLINE uint64_t br__vector_either64(const char *bytes, char one, char other) {
    return br__vector_either(bytes, one, other) |
           (uint64_t)br__vector_either(bytes + 16, one, other) << 16 |
           (uint64_t)br__vector_either(bytes + 32, one, other) << 32 |
           (uint64_t)br__vector_either(bytes + 48, one, other) << 48;
}

/** Sets each bit that has an odd number of set bits at or below it. */
BR_ALWAYS_INLINE uint64_t br__bits_parity(uint64_t bits) {
    bits ^= bits << 1;
    bits ^= bits << 2;
    bits ^= bits << 4;
    bits ^= bits << 8;
    bits ^= bits << 16;
    return bits ^ bits << 32;
}

/** Inline, because the builtin becomes a library call on baseline x86-64. */
BR_ALWAYS_INLINE unsigned br__bits_count(uint64_t bits) {
    bits -= (bits >> 1) & 0x5555555555555555;
    bits = (bits & 0x3333333333333333) + ((bits >> 2) & 0x3333333333333333);
    return (unsigned)((((bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101) >> 56);
}

/** The index of the lowest set bit, of which there must be one. */
BR_ALWAYS_INLINE unsigned br__bits_first(uint64_t bits) {
    return (unsigned)__builtin_ctzll(bits);
}

#endif
