/* Exact arithmetic on numbers as they are written, however long their digits or exponents. */
#ifndef BR_SCHEMA_DECIMAL_H
#define BR_SCHEMA_DECIMAL_H

#include "base/ascii.h"
#include "format/value.h"

enum { BR_DIVISOR_DIGITS = 200 };

/** Worth sign * 0.DIGITS * 10^(point + exponent). It borrows the number's text. */
struct br_decimal {
    const char *digits; /**< From the first that is not 0. The decimal point may be among them. */
    int64_t count;      /**< Of digits, up to the last that is not 0. */
    int64_t point;
    const char *exponent; /**< Its digits. */
    size_t exponent_length;
    int sign, exponent_sign; /**< -1, 0 or 1. Not a number has sign 0, like zero. */
    bool finite;
};

struct br_decimal br__decimal_of(const struct br_value *number);

static inline bool br__decimal_is_nan(const struct br_decimal *decimal) {
    return !decimal->finite && !decimal->sign;
}

/** -1, 0 or 1. Neither may be "not a number". */
int br__decimal_compare(const struct br_decimal *a, const struct br_decimal *b);

bool br__decimal_is_integer(const struct br_decimal *decimal);

/** `divisor` is finite, positive and has at most BR_DIVISOR_DIGITS digits. */
bool br__decimal_is_multiple(const struct br_decimal *decimal, const struct br_decimal *divisor);

/** The same for equal numbers. */
uint64_t br__decimal_hash(const struct br_value *number, uint64_t seed);

/* Most numbers are a whole count of millionths below BR_FIXED_BOUND, and compare as integers. */
enum { BR_FIXED_PLACES = 6, BR_FIXED_WHOLE_DIGITS = 12 };
#define BR_FIXED_BOUND INT64_C(1000000000000000000)

/** Gives decimal * 10^places, or +-BR_FIXED_BOUND if beyond that. False if it is no integer. */
bool br__decimal_scale(const struct br_decimal *decimal, int places, int64_t *scaled);

enum br_fixed { BR_NOT_PLAIN, BR_EXACT, BR_CUT_SHORT };

/** Reads a plainly written number as millionths, dropping any further places. */
BR_ALWAYS_INLINE enum br_fixed br__decimal_fixed(const struct br_value *number,
                                                 int64_t *millionths) {
    static const uint32_t scales[BR_FIXED_PLACES + 1] = {1000000, 100000, 10000, 1000, 100, 10, 1};
    bool negative = number->text[0] == '-';
    const char *start = number->text + negative, *end = number->text + number->length, *at = start;
    uint64_t digits = 0;
    for (; at < end && br__ascii_is_digit(*at); at++)
        digits = digits * 10 + (uint64_t)(*at - '0');
    if (at - start > BR_FIXED_WHOLE_DIGITS)
        return BR_NOT_PLAIN;
    size_t places = 0;
    if (at < end && *at == '.')
        for (at++; places < BR_FIXED_PLACES && at < end && br__ascii_is_digit(*at); at++, places++)
            digits = digits * 10 + (uint64_t)(*at - '0');
    int64_t size = (int64_t)(digits * scales[places]);
    *millionths = negative ? -size : size;
    if (at == end)
        return BR_EXACT;
    return br__ascii_skip_digits(at, end) == end ? BR_CUT_SHORT : BR_NOT_PLAIN;
}

#endif
