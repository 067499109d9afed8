/* The choice of the wide forms, and their tables. */
#include "base/vector.h"

bool br__vectors_are_wide;
const char br__empty_block[BR_BLOCK];

#if BR_HAS_WIDE_FORMS
__attribute__((constructor)) static void choose_width(void) {
    __builtin_cpu_init();
    br__vectors_are_wide = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
                           __builtin_cpu_supports("pclmul") && __builtin_cpu_supports("popcnt");
}

/*
 * What can be wrong with two neighbouring bytes of UTF-8. Both halves of the first byte and the
 * high half of the second each look up the faults that they would fit, and a fault that all three
 * fit is there. The method is Keiser and Lemire's.
 */
enum {
    UNFINISHED = 1 << 0,   /* a lead, and then no continuation */
    STRAY = 1 << 1,        /* ASCII, and then a continuation */
    OVERLONG_2 = 1 << 2,   /* C0 or C1 */
    OVERLONG_3 = 1 << 3,   /* E0, and then 80 to 9F */
    SURROGATE = 1 << 4,    /* ED, and then A0 to BF */
    BAD_BEFORE_8 = 1 << 5, /* F0, or F5 and up, and then 80 to 8F */
    TOO_HIGH = 1 << 6,     /* F4 and up, and then 90 to BF */
    CONTINUED = 1 << 7,    /* two continuations, which is right only inside a long character */
    ANY_LOW_HALF = UNFINISHED | STRAY | CONTINUED,
    FROM_F5 = ANY_LOW_HALF | BAD_BEFORE_8 | TOO_HIGH,
    CONTINUATION = STRAY | OVERLONG_2 | CONTINUED,
};

/* clang-format off */
const unsigned char br__utf8_faults_by_first_high[16] = {
    STRAY, STRAY, STRAY, STRAY, STRAY, STRAY, STRAY, STRAY,
    CONTINUED, CONTINUED, CONTINUED, CONTINUED,
    [0xc] = UNFINISHED | OVERLONG_2,
    [0xd] = UNFINISHED,
    [0xe] = UNFINISHED | OVERLONG_3 | SURROGATE,
    [0xf] = UNFINISHED | BAD_BEFORE_8 | TOO_HIGH,
};
const unsigned char br__utf8_faults_by_first_low[16] = {
    [0x0] = ANY_LOW_HALF | OVERLONG_2 | OVERLONG_3 | BAD_BEFORE_8,
    [0x1] = ANY_LOW_HALF | OVERLONG_2,
    ANY_LOW_HALF, ANY_LOW_HALF,
    [0x4] = ANY_LOW_HALF | TOO_HIGH,
    FROM_F5, FROM_F5, FROM_F5, FROM_F5, FROM_F5, FROM_F5, FROM_F5, FROM_F5,
    [0xd] = FROM_F5 | SURROGATE,
    FROM_F5, FROM_F5,
};
const unsigned char br__utf8_faults_by_second_high[16] = {
    UNFINISHED, UNFINISHED, UNFINISHED, UNFINISHED, UNFINISHED, UNFINISHED, UNFINISHED, UNFINISHED,
    [0x8] = CONTINUATION | OVERLONG_3 | BAD_BEFORE_8,
    [0x9] = CONTINUATION | OVERLONG_3 | TOO_HIGH,
    [0xa] = CONTINUATION | SURROGATE | TOO_HIGH,
    [0xb] = CONTINUATION | SURROGATE | TOO_HIGH,
    UNFINISHED, UNFINISHED, UNFINISHED, UNFINISHED,
};
/* clang-format on */

#endif
