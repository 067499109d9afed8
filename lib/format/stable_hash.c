/* The hashed texts are short, so a call would cost as much as the hashing. */
#define XXH_INLINE_ALL

#include "format/stable_hash.h"

#include "base/ascii.h"
#include "base/hash.h"

enum { MOST_DIGITS = 64, MOST_EXPONENT_DIGITS = 9 };

/* Its value is 0.DIGITS times ten to the power of `exponent`. Zero has no digits. */
struct number {
    char digits[MOST_DIGITS];
    size_t count;
    int64_t exponent;
    bool is_negative;
};

static const char *read_digits(struct number *number, const char *at, const char *end,
                               bool is_fraction) {
    for (; at < end && br__ascii_is_digit(*at) && number->count < MOST_DIGITS; at++) {
        if (number->count || *at != '0') {
            number->digits[number->count++] = *at;
            number->exponent += !is_fraction;
        } else {
            number->exponent -= is_fraction;
        }
    }
    return at;
}

static const char *read_exponent(struct number *number, const char *at, const char *end) {
    const char *digits = at + 1 + (at + 1 < end && (at[1] == '-' || at[1] == '+')), *after = digits;
    int64_t exponent = 0;
    for (; after < end && br__ascii_is_digit(*after) && after - digits < MOST_EXPONENT_DIGITS;
         after++)
        exponent = exponent * 10 + (*after - '0');
    number->exponent += digits[-1] == '-' ? -exponent : exponent;
    return after == digits ? at : after;
}

bool br__number_hash(const char *text, size_t length, uint64_t seed, uint64_t *hash) {
    const char *end = text + length;
    struct number number;
    number.count = 0;
    number.exponent = 0;
    number.is_negative = length && *text == '-';
    const char *start = text + (length && (*text == '-' || *text == '+'));
    const char *at = read_digits(&number, start, end, false);
    bool has_mark = at < end && (*at == '.' || *at == ',');
    if (has_mark)
        at = read_digits(&number, at + 1, end, true);
    if (at - start == has_mark)
        return false;
    if (at < end && (*at | 0x20) == 'e')
        at = read_exponent(&number, at, end);
    if (at < end)
        return false;
    while (number.count && number.digits[number.count - 1] == '0')
        number.count--;
    uint64_t scale = number.count ? (uint64_t)number.exponent * 2 + number.is_negative : 0;
    *hash =
        XXH3_64bits_withSeed(number.digits, number.count, seed + 0x9e3779b97f4a7c15 * (scale + 1));
    return true;
}

uint64_t br__stable_hash(const struct br_value *value, uint64_t seed) {
    uint64_t hash = value->flags & BR_TRUE;
    if (value->type == BR_NUMBER && br__number_hash(value->text, value->length, seed, &hash))
        return hash;
    if (br__value_has_text(value))
        return XXH3_64bits_withSeed(value->text, value->length, seed ^ value->type);
    if (value->type == BR_ARRAY)
        BR_EACH_ELEMENT (element, value)
            hash = br__stable_hash(element, hash);
    /* Adding makes the order of the members irrelevant. */
    if (value->type == BR_OBJECT)
        BR_EACH_KEY (key, value)
            hash += br__stable_hash(key + 1, XXH3_64bits(key->text, key->length));
    return br__hash_number(seed ^ value->type, hash);
}

/* "7" and "-7" are, but "007", "7.0" and "1.10" are codes that only look like numbers. */
static bool is_plain_integer(const struct br_value *string) {
    size_t sign = string->length && *string->text == '-';
    if (sign == string->length || (string->text[sign] == '0' && string->length > 1))
        return false;
    for (size_t i = sign; i < string->length; i++)
        if (!br__ascii_is_digit(string->text[i]))
            return false;
    return true;
}

uint64_t br__stable_hash_as_text(const struct br_value *value, uint64_t seed) {
    struct br_value same = *value;
    if (value->type == BR_BOOLEAN) {
        same.text = value->flags & BR_TRUE ? "true" : "false";
        same.length = (uint32_t)strlen(same.text);
        same.type = BR_STRING;
    } else if (value->type == BR_STRING && is_plain_integer(value)) {
        same.type = BR_NUMBER;
    } else {
        return br__stable_hash(value, seed);
    }
    return br__stable_hash(&same, seed);
}
