/* The core schema of YAML 1.2: which plain scalars are null, booleans and numbers. */
#include "base/text.h"
#include "base/vector.h"
#include "format/yaml/yaml.h"

/* Changing base takes quadratic time. */
enum { MOST_RADIX_DIGITS = 100000 };

static const struct {
    const char *spellings[6], *text;
    uint8_t type, flags;
} words[] = {
    {{"", "~", "null", "Null", "NULL"}, "null", BR_NULL, 0},
    {{"true", "True", "TRUE"}, "true", BR_BOOLEAN, BR_TRUE},
    {{"false", "False", "FALSE"}, "false", BR_BOOLEAN, 0},
    {{".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF"}, ".inf", BR_NUMBER, BR_NOT_FINITE},
    {{"-.inf", "-.Inf", "-.INF"}, "-.inf", BR_NUMBER, BR_NOT_FINITE},
    {{".nan", ".NaN", ".NAN"}, ".nan", BR_NUMBER, BR_NOT_FINITE},
};

static bool resolve_word(struct br_value *scalar) {
    if (scalar->length > strlen("false") ||
        (scalar->length && !strchr("~nNtTfF.+-", *scalar->text)))
        return false;
    for (size_t i = 0; i < BR_COUNT(words); i++) {
        for (size_t j = 0; j < BR_COUNT(words[i].spellings) && words[i].spellings[j]; j++) {
            const char *spelling = words[i].spellings[j];
            if ((scalar->length && *spelling != *scalar->text) ||
                !br__value_is_text(scalar, spelling))
                continue;
            scalar->text = words[i].text;
            scalar->length = (uint32_t)strlen(words[i].text);
            scalar->type = words[i].type;
            scalar->flags = words[i].flags;
            return true;
        }
    }
    return false;
}

/* The bits in a digit of a whole 0x or 0o number; 0 for any other text. */
static unsigned radix_bits(const struct br_value *scalar) {
    if (scalar->length < 3 || scalar->text[0] != '0' ||
        (scalar->text[1] != 'x' && scalar->text[1] != 'o'))
        return 0;
    unsigned bits = scalar->text[1] == 'x' ? 4 : 3;
    for (size_t i = 2; i < scalar->length; i++)
        if ((unsigned)br__text_hex_digit(scalar->text[i]) >> bits)
            return 0;
    return bits;
}

/* Multiplies the decimal digits that end at `end` by 2^shift, adds `carry`, and gives the start. */
static char *shift_in(char *start, char *end, unsigned shift, uint64_t carry) {
    for (char *digit = end; digit > start || carry; carry /= 10) {
        if (--digit >= start)
            carry += (uint64_t)(*digit - '0') << shift;
        else
            start = digit;
        *digit = (char)('0' + carry % 10);
    }
    return start;
}

static struct br_error *resolve_radix(struct br_value *scalar, unsigned bits,
                                      struct br_arena *strings) {
    if (scalar->length - 2 > MOST_RADIX_DIGITS)
        return br_error_new(BR_TOO_LARGE, "a %.2s number is longer than the limit of %d digits",
                            scalar->text, MOST_RADIX_DIGITS);
    char *room = br__arena_alloc(strings, 2 * scalar->length);
    if (!room)
        return br_error_no_memory();
    char *end = room + 2 * scalar->length, *start = end - 1;
    *start = '0';
    for (size_t at = 2; at < scalar->length;) {
        uint64_t group = 0;
        unsigned shift = 0;
        for (; at < scalar->length && shift < 56; at++, shift += bits)
            group = group << bits | (uint64_t)br__text_hex_digit(scalar->text[at]);
        start = shift_in(start, end, shift, group);
    }
    scalar->text = start;
    scalar->length = (uint32_t)(end - start);
    scalar->type = BR_NUMBER;
    scalar->flags = BR_DIGITS_ONLY;
    return NULL;
}

struct br_error *br__yaml_scalar_resolve(struct br_value *scalar, struct br_arena *strings) {
    if (resolve_word(scalar))
        return NULL;
    unsigned bits = radix_bits(scalar);
    if (bits)
        return resolve_radix(scalar, bits, strings);
    return br__value_read_number(scalar, '.', strings) ? NULL : br_error_no_memory();
}

/* The first line break becomes a space and later ones stay. Blanks around them are dropped. */
static char *fold(char *out, const char *blanks, size_t length) {
    size_t breaks = 0;
    for (size_t i = 0; i < length; i++)
        breaks += blanks[i] == '\n' || (blanks[i] == '\r' && blanks[i + 1] != '\n');
    if (!breaks)
        return mempcpy(out, blanks, length);
    size_t count = BR_MAX(breaks - 1, 1);
    return (char *)memset(out, breaks == 1 ? ' ' : '\n', count) + count;
}

static bool needs_folding(const struct br_value *value, char quote) {
    for (size_t at = 0; at < value->length; at += BR_VECTOR) {
        const char *p = value->text + at;
        unsigned stops = br__vector_either(p, '\n', '\r') | br__vector_equal(p, quote);
        if (stops)
            return at + br__bits_first(stops) < value->length;
    }
    return false;
}

bool br__yaml_scalar_fold(struct br_value *value, char quote, struct br_arena *strings) {
    const char *p = value->text, *end = p + value->length;
    if (!needs_folding(value, quote))
        return true;
    char *out = br__arena_alloc(strings, value->length);
    if (!(value->text = out))
        return false;
    while (p < end) {
        size_t blanks = strspn(p, " \t\r\n");
        blanks = BR_MIN(blanks, (size_t)(end - p));
        out = fold(out, p, blanks);
        if ((p += blanks) < end) {
            *out++ = *p;
            p += *p == quote ? 2 : 1;
        }
    }
    value->length = (uint32_t)(out - value->text);
    return true;
}
