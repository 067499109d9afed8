#include "schema/decimal.h"

#include <stdlib.h>
#include <string.h>

/* Further than any number's digits reach, so a larger gap between exponents changes nothing. */
#define FAR INT64_C(100000000000000000)

#define LIMB_BASE UINT64_C(100000000000000000)
enum { LIMB_DIGITS = 17, MOST_LIMBS = BR_DIVISOR_DIGITS / LIMB_DIGITS + 1, SCALED_DIGITS = 18 };

static const struct br_decimal no_exponent;

struct br_decimal br__decimal_of(const struct br_value *number) {
    const char *p = number->text, *end = p + number->length;
    int sign = *p == '-' ? -1 : 1;
    if (number->flags & BR_NOT_FINITE)
        return (struct br_decimal){.sign = end[-1] == 'n' ? 0 : sign};

    const char *first = NULL, *last = NULL, *point = NULL;
    for (p += sign < 0; p < end && (*p | 0x20) != 'e'; p++) {
        if (*p == '.') {
            point = p;
        } else if (*p != '0') {
            first = first ? first : p;
            last = p;
        }
    }
    if (!first)
        return (struct br_decimal){.finite = true};
    point = point ? point : p;
    struct br_decimal decimal = {.digits = first,
                                 .count = last - first + 1 - (first < point && point < last),
                                 .point = point - first + (point < first),
                                 .sign = sign,
                                 .finite = true};
    if (p < end) {
        decimal.exponent_sign = p[1] == '-' ? -1 : 1;
        decimal.exponent = p + 1 + (p[1] == '-' || p[1] == '+');
        decimal.exponent_length = (size_t)(end - decimal.exponent);
    }
    return decimal;
}

/* Past the last digit there are zeros. */
static unsigned digit_at(const struct br_decimal *decimal, int64_t index) {
    if (index >= decimal->count)
        return 0;
    bool after_point = decimal->point > 0 && index >= decimal->point;
    return (unsigned)(decimal->digits[index + after_point] - '0');
}

/* `place` counts from 1, at the right. */
static int exponent_digit(const struct br_decimal *decimal, size_t place) {
    if (place > decimal->exponent_length)
        return 0;
    return decimal->exponent_sign * (decimal->exponent[decimal->exponent_length - place] - '0');
}

/* How many places the first digit of `a` lies left of that of `b`: exact, or beyond FAR / 2. */
static int64_t places_above(const struct br_decimal *a, const struct br_decimal *b) {
    int64_t gap = 0;
    size_t place = BR_MAX(a->exponent_length, b->exponent_length);
    for (; place && gap > -FAR && gap < FAR; place--)
        gap = gap * 10 + exponent_digit(a, place) - exponent_digit(b, place);
    return gap + a->point - b->point;
}

static int sign_of(int64_t number) {
    return (number > 0) - (number < 0);
}

int br__decimal_compare(const struct br_decimal *a, const struct br_decimal *b) {
    if (a->sign != b->sign || !a->sign)
        return sign_of(a->sign - b->sign);
    if (!a->finite || !b->finite)
        return a->sign * (b->finite - a->finite);
    int64_t difference = places_above(a, b);
    for (int64_t i = 0; !difference && i < BR_MIN(a->count, b->count); i++)
        difference = (int64_t)digit_at(a, i) - digit_at(b, i);
    return a->sign * sign_of(difference ? difference : a->count - b->count);
}

bool br__decimal_is_integer(const struct br_decimal *decimal) {
    return decimal->finite && places_above(decimal, &no_exponent) >= decimal->count;
}

bool br__decimal_scale(const struct br_decimal *decimal, int places, int64_t *scaled) {
    int64_t whole_digits = places_above(decimal, &no_exponent) + places, size = 0;
    if (!decimal->finite || whole_digits > SCALED_DIGITS)
        size = BR_FIXED_BOUND;
    else if (whole_digits < decimal->count)
        return false;
    else
        for (int64_t i = 0; i < whole_digits; i++)
            size = size * 10 + digit_at(decimal, i);
    *scaled = decimal->sign * size;
    return !br__decimal_is_nan(decimal);
}

/* Long numbers are arrays of limbs, the lowest first. */
static void append_digit(uint64_t *limbs, size_t count, unsigned digit) {
    uint64_t carry = digit;
    for (size_t i = 0; i < count; i++) {
        uint64_t sum = limbs[i] * 10 + carry;
        limbs[i] = sum % LIMB_BASE;
        carry = sum / LIMB_BASE;
    }
}

static bool subtract_if_it_fits(uint64_t *limbs, const uint64_t *amount, size_t count) {
    size_t top = count - 1;
    while (top && limbs[top] == amount[top])
        top--;
    if (limbs[top] < amount[top])
        return false;
    bool borrow = false;
    for (size_t i = 0; i < count; i++) {
        uint64_t taken = amount[i] + borrow;
        borrow = limbs[i] < taken;
        limbs[i] += (borrow ? LIMB_BASE : 0) - taken;
    }
    return true;
}

bool br__decimal_is_multiple(const struct br_decimal *decimal, const struct br_decimal *divisor) {
    if (!decimal->finite || !decimal->sign)
        return decimal->finite;
    int64_t zeros = places_above(decimal, divisor) - decimal->count + divisor->count;
    if (zeros < 0)
        return false;
    if (divisor->count == 1 && *divisor->digits == '1')
        return true;
    /* Trailing zeros add only factors of 2 and 5. The divisor has under four of each per digit. */
    zeros = BR_MIN(zeros, 4 * divisor->count);

    uint64_t modulus[MOST_LIMBS] = {0}, rest[MOST_LIMBS] = {0};
    size_t limbs = (size_t)divisor->count / LIMB_DIGITS + 1;
    for (int64_t i = 0; i < divisor->count; i++)
        append_digit(modulus, limbs, digit_at(divisor, i));
    for (int64_t i = 0; i < decimal->count + zeros; i++) {
        append_digit(rest, limbs, digit_at(decimal, i));
        while (subtract_if_it_fits(rest, modulus, limbs))
            ;
    }
    static const uint64_t zero[MOST_LIMBS];
    return memcmp(rest, zero, sizeof rest) == 0;
}

static uint64_t mix(uint64_t hash, uint64_t more) {
    hash = (hash ^ more) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 29;
}

static uint64_t hash_digits(const struct br_decimal *decimal, uint64_t seed) {
    /* Wrapping arithmetic gives equal sums for equal numbers, whatever the exponent's size. */
    uint64_t exponent = 0;
    for (size_t place = decimal->exponent_length; place; place--)
        exponent = exponent * 10 + (uint64_t)exponent_digit(decimal, place);
    uint64_t hash = mix(mix(seed, (uint64_t)decimal->sign), exponent + (uint64_t)decimal->point);
    for (int64_t i = 0; i < decimal->count; i++)
        hash = mix(hash, digit_at(decimal, i));
    return hash;
}

uint64_t br__decimal_hash(const struct br_value *number, uint64_t seed) {
    int64_t fixed;
    if (br__decimal_fixed(number, &fixed) != BR_EXACT) {
        struct br_decimal decimal = br__decimal_of(number);
        if (!br__decimal_scale(&decimal, BR_FIXED_PLACES, &fixed) || llabs(fixed) == BR_FIXED_BOUND)
            return hash_digits(&decimal, seed);
    }
    return mix(mix(seed, (uint64_t)fixed), seed);
}
