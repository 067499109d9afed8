/*
 * All of the project's vector code. A test looks at a vector of 16 bytes or a block of 64, and
 * gives one bit a byte, the first byte in the lowest bit. The portable forms serve machines without
 * SSE2, and builds with -DBR_PORTABLE.
 *
 * Blocks also have wide forms, in AVX2, which are chosen at run time. Write the loop once, as an
 * inline function that takes `is_wide`. Call it with true from a function marked BR_WIDE if
 * `br__vectors_are_wide`, and else with false.
 */
#ifndef BR_BASE_VECTOR_H
#define BR_BASE_VECTOR_H

#include <string.h>

#include "base/common.h"

enum { BR_VECTOR = 16, BR_BLOCK = 64 };

/** Set before main(). A test may clear it, to take the narrow forms. */
extern bool br__vectors_are_wide;

extern const char br__empty_block[BR_BLOCK];

/* The compiler maps this onto the machine's own vectors, such as NEON, if it has any. */
typedef signed char br_portable_vector __attribute__((vector_size(BR_VECTOR)));

BR_ALWAYS_INLINE br_portable_vector br__portable_load(const char *bytes) {
    br_portable_vector vector;
    memcpy(&vector, bytes, sizeof vector);
    return vector;
}

/* Each byte that passed keeps its own bit, and a product adds up eight bytes in the highest. */
BR_ALWAYS_INLINE unsigned br__portable_bits(br_portable_vector passed) {
    passed &= (br_portable_vector){1, 2, 4, 8, 16, 32, 64, -128, 1, 2, 4, 8, 16, 32, 64, -128};
    uint64_t halves[2], ones = 0x0101010101010101;
    memcpy(halves, &passed, sizeof halves);
    return (unsigned)(halves[0] * ones >> 56 | halves[1] * ones >> 56 << 8);
}

BR_ALWAYS_INLINE unsigned br__portable_equal(const char *bytes, char wanted) {
    return br__portable_bits(br__portable_load(bytes) == (signed char)wanted);
}

BR_ALWAYS_INLINE unsigned br__portable_either(const char *bytes, char one, char other) {
    br_portable_vector vector = br__portable_load(bytes);
    return br__portable_bits((vector == (signed char)one) | (vector == (signed char)other));
}

BR_ALWAYS_INLINE unsigned br__portable_below(const char *bytes, signed char bound) {
    return br__portable_bits(br__portable_load(bytes) < bound);
}

BR_ALWAYS_INLINE unsigned br__portable_controls(const char *bytes) {
    return br__portable_bits((br__portable_load(bytes) & ~0x1f) == 0);
}

BR_ALWAYS_INLINE unsigned br__portable_string_stops(const char *bytes) {
    br_portable_vector vector = br__portable_load(bytes);
    return br__portable_bits((vector == '"') | (vector == '\\') | (vector < ' '));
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

BR_ALWAYS_INLINE unsigned br__vector_controls(const char *bytes) {
    __m128i last = _mm_set1_epi8(' ' - 1);
    return (unsigned)_mm_movemask_epi8(
        _mm_cmpeq_epi8(_mm_max_epu8(br__sse_load(bytes), last), last));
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
#define br__vector_controls br__portable_controls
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

/** br__vector_controls() over 64 bytes. */
BR_ALWAYS_INLINE uint64_t br__vector_controls64(const char *bytes) {
    return br__vector_controls(bytes) | (uint64_t)br__vector_controls(bytes + 16) << 16 |
           (uint64_t)br__vector_controls(bytes + 32) << 32 |
           (uint64_t)br__vector_controls(bytes + 48) << 48;
}

BR_ALWAYS_INLINE bool br__vector_is_ascii64(const char *bytes) {
    return !(br__vector_below(bytes, 0) | br__vector_below(bytes + 16, 0) |
             br__vector_below(bytes + 32, 0) | br__vector_below(bytes + 48, 0));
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

#if defined(__x86_64__) && !defined(BR_PORTABLE)
#include <immintrin.h>

#define BR_HAS_WIDE_FORMS 1
#define BR_WIDE __attribute__((target("avx2,bmi,pclmul,popcnt"), flatten))

BR_WIDE static inline __m256i br__wide_load(const char *bytes) {
    return _mm256_loadu_si256((const __m256i *)(const void *)bytes);
}

BR_WIDE static inline uint64_t br__wide_bits(__m256i low, __m256i high) {
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)(uint32_t)_mm256_movemask_epi8(high)
                                                     << 32;
}

BR_WIDE static inline uint64_t br__wide_equal(const char *bytes, char wanted) {
    __m256i all = _mm256_set1_epi8(wanted);
    return br__wide_bits(_mm256_cmpeq_epi8(br__wide_load(bytes), all),
                         _mm256_cmpeq_epi8(br__wide_load(bytes + 32), all));
}

BR_WIDE static inline uint64_t br__wide_either(const char *bytes, char one, char other) {
    __m256i low = br__wide_load(bytes), high = br__wide_load(bytes + 32);
    __m256i ones = _mm256_set1_epi8(one), others = _mm256_set1_epi8(other);
    return br__wide_bits(_mm256_cmpeq_epi8(low, ones) | _mm256_cmpeq_epi8(low, others),
                         _mm256_cmpeq_epi8(high, ones) | _mm256_cmpeq_epi8(high, others));
}

BR_WIDE static inline uint64_t br__wide_controls(const char *bytes) {
    __m256i last = _mm256_set1_epi8(' ' - 1);
    return br__wide_bits(_mm256_cmpeq_epi8(_mm256_max_epu8(br__wide_load(bytes), last), last),
                         _mm256_cmpeq_epi8(_mm256_max_epu8(br__wide_load(bytes + 32), last), last));
}

BR_WIDE static inline uint64_t br__wide_first(uint64_t bits) {
    return _tzcnt_u64(bits);
}

/* A product with all ones, without carries, adds each bit to all above it. */
BR_WIDE static inline uint64_t br__wide_parity(uint64_t bits) {
    return (uint64_t)_mm_cvtsi128_si64(
        _mm_clmulepi64_si128(_mm_cvtsi64_si128((long long)bits), _mm_set1_epi8(-1), 0));
}

/* The tables are explained in vector.c. */
extern const unsigned char br__utf8_faults_by_first_high[16], br__utf8_faults_by_first_low[16],
    br__utf8_faults_by_second_high[16];

/* Each byte's entry in `table`, by its low four bits. */
BR_WIDE static inline __m256i br__wide_look_up(const unsigned char table[16], __m256i bytes) {
    return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(br__sse_load((const char *)table)),
                               bytes & _mm256_set1_epi8(0x0f));
}

/* Has the top bit set in each byte that is `least` or more. */
BR_WIDE static inline __m256i br__wide_at_least(__m256i bytes, int least) {
    return _mm256_subs_epu8(bytes, _mm256_set1_epi8((char)(least - 0x80)));
}

BR_WIDE static inline __m256i br__wide_utf8_faults(__m256i previous, __m256i bytes) {
    __m256i half_back = _mm256_permute2x128_si256(previous, bytes, 0x21);
    __m256i one_back = _mm256_alignr_epi8(bytes, half_back, 15);
    __m256i faults =
        br__wide_look_up(br__utf8_faults_by_first_high, _mm256_srli_epi16(one_back, 4)) &
        br__wide_look_up(br__utf8_faults_by_first_low, one_back) &
        br__wide_look_up(br__utf8_faults_by_second_high, _mm256_srli_epi16(bytes, 4));
    __m256i in_long_character = br__wide_at_least(_mm256_alignr_epi8(bytes, half_back, 14), 0xe0) |
                                br__wide_at_least(_mm256_alignr_epi8(bytes, half_back, 13), 0xf0);
    /* Two continuations in a row must stand there, and nowhere else. */
    return faults ^ (in_long_character & _mm256_set1_epi8(INT8_MIN));
}

BR_WIDE static inline bool br__wide_is_utf8(const char *previous, const char *bytes) {
    __m256i low = br__wide_load(bytes);
    __m256i faults = br__wide_utf8_faults(br__wide_load(previous + 32), low) |
                     br__wide_utf8_faults(low, br__wide_load(bytes + 32));
    return _mm256_testz_si256(faults, faults);
}

#define BR_BY_WIDTH(is_wide, wide, narrow) ((is_wide) ? (wide) : (narrow))
#else
#define BR_HAS_WIDE_FORMS 0
#define BR_WIDE
#define BR_BY_WIDTH(is_wide, wide, narrow) ((void)(is_wide), (narrow))
#endif

BR_ALWAYS_INLINE uint64_t br__block_equal(bool is_wide, const char *bytes, char wanted) {
    return BR_BY_WIDTH(is_wide, br__wide_equal(bytes, wanted), br__vector_equal64(bytes, wanted));
}

BR_ALWAYS_INLINE uint64_t br__block_either(bool is_wide, const char *bytes, char one, char other) {
    return BR_BY_WIDTH(is_wide, br__wide_either(bytes, one, other),
                       br__vector_either64(bytes, one, other));
}

/** The bytes below the space. */
BR_ALWAYS_INLINE uint64_t br__block_controls(bool is_wide, const char *bytes) {
    return BR_BY_WIDTH(is_wide, br__wide_controls(bytes), br__vector_controls64(bytes));
}

/**
 * True only if the block is UTF-8 that goes on from the block `previous`, which passed this test;
 * its last character is not judged. For a first block, pass `br__empty_block`. The narrow form
 * passes nothing but ASCII.
 */
BR_ALWAYS_INLINE bool br__block_is_surely_utf8(bool is_wide, const char *previous,
                                               const char *bytes) {
    (void)previous;
    return BR_BY_WIDTH(is_wide, br__wide_is_utf8(previous, bytes), br__vector_is_ascii64(bytes));
}

BR_ALWAYS_INLINE uint64_t br__block_parity(bool is_wide, uint64_t bits) {
    return BR_BY_WIDTH(is_wide, br__wide_parity(bits), br__bits_parity(bits));
}

BR_ALWAYS_INLINE unsigned br__block_count(bool is_wide, uint64_t bits) {
    return BR_BY_WIDTH(is_wide, (unsigned)__builtin_popcountll(bits), br__bits_count(bits));
}

/** Like br__bits_first(), but with no bit set it gives 63 or 64. */
BR_ALWAYS_INLINE uint64_t br__block_first(bool is_wide, uint64_t bits) {
    return BR_BY_WIDTH(is_wide, br__wide_first(bits), br__bits_first(bits | UINT64_C(1) << 63));
}

#endif
