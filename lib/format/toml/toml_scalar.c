/* The values that TOML writes without quotes: booleans, numbers, dates and times. */
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "base/calendar.h"
#include "format/toml/toml.h"

static bool is_in_word(char byte) {
    return br__ascii_is_alnum(byte) || byte == '-' || byte == '.' || byte == ':' || byte == '_' ||
           byte == '+';
}

static const char *skip_word(const char *p) {
    while (is_in_word(*p))
        p++;
    return p;
}

/* Whether `p` starts like `shape`, in which "0" stands for any digit. */
static bool has_shape(const char *p, const char *shape) {
    for (; *shape; p++, shape++)
        if (*shape == '0' ? !br__ascii_is_digit(*p) : *p != *shape)
            return false;
    return true;
}

static bool refuse(struct br_toml *toml, const struct br_value *word, const char *why) {
    return br__toml_fail(toml, word->text, "'%s' %s",
                         br__text_excerpt(word->text, word->length).text, why);
}

/* Dates and times */

static int two_digits(const char *p) {
    return (p[0] - '0') * 10 + p[1] - '0';
}

static bool is_date(const char *p) {
    if (!has_shape(p, "0000-00-00"))
        return false;
    int year = two_digits(p) * 100 + two_digits(p + 2);
    return br__calendar_has_day(year, two_digits(p + 5), two_digits(p + 8));
}

static bool is_hour_and_minute(const char *p) {
    return has_shape(p, "00:00") && two_digits(p) < 24 && two_digits(p + 3) < 60;
}

/* Returns `p` itself if no time starts there. */
static const char *skip_time(const char *p) {
    if (!is_hour_and_minute(p))
        return p;
    p += strlen("00:00");
    if (!has_shape(p, ":00") || two_digits(p + 1) > 60)
        return p;
    p += strlen(":00");
    return has_shape(p, ".0") ? p + 1 + strspn(p + 1, "0123456789") : p;
}

static const char *skip_zone(const char *p) {
    if (*p == 'Z' || *p == 'z')
        return p + 1;
    return (*p == '+' || *p == '-') && is_hour_and_minute(p + 1) ? p + strlen("+00:00") : p;
}

/* Gives the text the "T", the seconds and the "Z" of RFC 3339, if it lacks any. */
static bool complete_time(struct br_toml *toml, struct br_value *value, const char *time) {
    const char *seconds = time + strlen("00:00"), *end = value->text + value->length;
    bool has_date = time > value->text;
    if (*seconds == ':' && (!has_date || time[-1] == 'T') && end[-1] != 'z')
        return true;
    char *start = br__arena_alloc(toml->strings, value->length + strlen(":00"));
    if (!start)
        return br__toml_no_memory(toml);
    char *out = mempcpy(start, value->text, (size_t)(seconds - value->text));
    if (has_date)
        start[strlen("0000-00-00")] = 'T';
    if (*seconds != ':')
        out = mempcpy(out, ":00", strlen(":00"));
    out = mempcpy(out, seconds, (size_t)(end - seconds));
    if (out[-1] == 'z')
        out[-1] = 'Z';
    value->text = start;
    value->length = (uint32_t)(out - start);
    return true;
}

static bool read_time(struct br_toml *toml, struct br_value *value) {
    if (skip_time(value->text) != toml->at)
        return refuse(toml, value, "is not a time such as 07:32:00");
    return complete_time(toml, value, value->text);
}

static bool read_date(struct br_toml *toml, struct br_value *value) {
    if (!is_date(value->text))
        return refuse(toml, value, "is not a date such as 2026-03-14; text needs quotes");
    const char *date_end = value->text + strlen("0000-00-00"), *time = date_end + 1;
    if (has_shape(date_end, " 0")) {
        toml->at = skip_word(time);
        value->length = (uint32_t)(toml->at - value->text);
    }
    if (toml->at == date_end)
        return true;
    if (!strchr("Tt ", *date_end) || !is_hour_and_minute(time) ||
        skip_zone(skip_time(time)) != toml->at)
        return refuse(toml, value, "is not a date and time such as 2026-03-14T07:32:00Z");
    return complete_time(toml, value, time);
}

/* Numbers */

static bool is_digit_of(char byte, unsigned base) {
    return (unsigned)br__text_hex_digit(byte) < base;
}

/* Passes digits that single underscores may part. NULL if there are none. */
static const char *skip_digits(const char *p, unsigned base) {
    if (!is_digit_of(*p, base))
        return NULL;
    while (is_digit_of(*p, base) || (*p == '_' && is_digit_of(p[1], base)))
        p++;
    return p;
}

static const char *skip_sign(const char *p) {
    return p + (*p == '+' || *p == '-');
}

static bool refuse_number(struct br_toml *toml, const struct br_value *word) {
    return refuse(toml, word, "is not a number; text needs quotes");
}

static bool drop_underscores(struct br_toml *toml, struct br_value *value) {
    char *copy = br__arena_alloc(toml->strings, value->length);
    if (!copy)
        return br__toml_no_memory(toml);
    uint32_t length = 0;
    for (uint32_t i = 0; i < value->length; i++)
        if (value->text[i] != '_')
            copy[length++] = value->text[i];
    value->text = copy;
    value->length = length;
    return true;
}

static bool read_decimal(struct br_toml *toml, struct br_value *value) {
    const char *digits = skip_sign(value->text), *whole_end = skip_digits(digits, 10);
    const char *p = whole_end;
    if (p && *p == '.')
        p = skip_digits(p + 1, 10);
    if (p && (*p == 'e' || *p == 'E'))
        p = skip_digits(skip_sign(p + 1), 10);
    if (p != toml->at)
        return refuse_number(toml, value);
    if (*digits == '0' && whole_end > digits + 1)
        return refuse(toml, value, "has a leading zero; put codes in quotes");
    value->type = BR_NUMBER;
    value->flags = p == whole_end ? BR_DIGITS_ONLY : 0;
    if (*value->text == '+') {
        value->text++;
        value->length--;
    }
    return !memchr(value->text, '_', value->length) || drop_underscores(toml, value);
}

static bool read_in_base(struct br_toml *toml, struct br_value *value, unsigned base) {
    const char *digits = value->text + strlen("0x");
    if (skip_digits(digits, base) != toml->at)
        return refuse_number(toml, value);
    uint64_t number = 0;
    for (const char *p = digits; p < toml->at; p++) {
        if (*p == '_')
            continue;
        if (number > UINT64_MAX / base) {
            br__reading_problem(toml->reading, value->offset, BR_TOO_LARGE, NULL,
                                "a %.2s number is longer than the limit of 64 bits", value->text);
            return false;
        }
        number = number * base + (unsigned)br__text_hex_digit(*p);
    }
    char text[24];
    value->length = (uint32_t)snprintf(text, sizeof text, "%" PRIu64, number);
    value->text = br__arena_copy(toml->strings, text, value->length);
    value->type = BR_NUMBER;
    value->flags = BR_DIGITS_ONLY;
    return value->text || br__toml_no_memory(toml);
}

static bool read_digits(struct br_toml *toml, struct br_value *value) {
    const char *text = value->text;
    if (has_shape(text, "0000-"))
        return read_date(toml, value);
    if (has_shape(text, "00:") || has_shape(text, "0:"))
        return read_time(toml, value);
    if (text[0] == '0' && text[1] == 'x')
        return read_in_base(toml, value, 16);
    if (text[0] == '0' && text[1] == 'o')
        return read_in_base(toml, value, 8);
    if (text[0] == '0' && text[1] == 'b')
        return read_in_base(toml, value, 2);
    return read_decimal(toml, value);
}

/* Words */

static const struct {
    const char *word, *text;
    uint8_t type, flags;
} words[] = {
    {"true", "true", BR_BOOLEAN, BR_TRUE},       {"false", "false", BR_BOOLEAN, 0},
    {"inf", ".inf", BR_NUMBER, BR_NOT_FINITE},   {"+inf", ".inf", BR_NUMBER, BR_NOT_FINITE},
    {"-inf", "-.inf", BR_NUMBER, BR_NOT_FINITE}, {"nan", ".nan", BR_NUMBER, BR_NOT_FINITE},
    {"+nan", ".nan", BR_NUMBER, BR_NOT_FINITE},  {"-nan", ".nan", BR_NUMBER, BR_NOT_FINITE},
};

static bool is_word_in_any_case(const struct br_value *value, const char *word) {
    return value->length == strlen(word) && strncasecmp(value->text, word, value->length) == 0;
}

static bool refuse_word(struct br_toml *toml, const struct br_value *value) {
    for (size_t i = 0; i < BR_COUNT(words); i++)
        if (is_word_in_any_case(value, words[i].word))
            return refuse(toml, value, "must be in lower case");
    if (is_word_in_any_case(value, "null") || is_word_in_any_case(value, "none"))
        return refuse(toml, value, "is not a TOML value; leave the key out");
    if (has_shape(skip_sign(value->text), ".0"))
        return refuse(toml, value, "needs a digit before '.'");
    return refuse(toml, value, "is not a TOML value; text needs quotes");
}

static bool read_word(struct br_toml *toml, struct br_value *value) {
    for (size_t i = 0; i < BR_COUNT(words); i++) {
        if (!br__value_is_text(value, words[i].word))
            continue;
        value->text = words[i].text;
        value->length = (uint32_t)strlen(words[i].text);
        value->type = words[i].type;
        value->flags = words[i].flags;
        return true;
    }
    return refuse_word(toml, value);
}

bool br__toml_read_scalar(struct br_toml *toml, struct br_value *value) {
    value->type = BR_STRING;
    value->text = toml->at;
    toml->at = skip_word(toml->at);
    value->length = (uint32_t)(toml->at - value->text);
    if (!value->length)
        return br__toml_expected(toml, "a value");
    return br__ascii_is_digit(*skip_sign(value->text)) ? read_digits(toml, value)
                                                       : read_word(toml, value);
}
