#include "format/xlsx/stored_number.h"

#include <stdio.h>

#include "format/table/table.h"

enum {
    SHOWN_DIGITS = 15, /* Excel's precision; later digits are noise from binary fractions */
    KEPT_DIGITS = 18,
    LONGEST_INTEGER = 40,
    MS_PER_DAY = 86400000,
    DAYS_TO_1904 = 1462,
    LAST_DAY = 2958465,  /* 9999-12-31 */
    FALSE_LEAP_DAY = 60, /* Excel counts a 29 February 1900 */
};

/* The value is 0.digits times ten to the power of `point`. Zero has no digits. */
struct decimal {
    bool is_negative;
    int count, point;
    char digits[KEPT_DIGITS];
};

static void trim_zeros(struct decimal *number) {
    while (number->count && number->digits[number->count - 1] == '0')
        number->count--;
}

/* Gives where the digits end, or NULL if there are none. */
static const char *read_digits(const char *at, const char *end, struct decimal *number) {
    bool has_point = false, has_digits = false;
    for (; at < end; at++) {
        if (*at == '.' && !has_point) {
            has_point = true;
            continue;
        }
        if (!br__ascii_is_digit(*at))
            break;
        has_digits = true;
        if (!number->count && *at == '0') {
            number->point -= has_point;
            continue;
        }
        number->point += !has_point;
        if (number->count < KEPT_DIGITS)
            number->digits[number->count++] = *at;
    }
    return has_digits ? at : NULL;
}

static const char *read_sign(const char *at, const char *end, bool *is_negative) {
    *is_negative = at < end && *at == '-';
    return at + (*is_negative || (at < end && *at == '+'));
}

static bool read_decimal(const char *at, const char *end, struct decimal *number) {
    at = read_digits(read_sign(at, end, &number->is_negative), end, number);
    trim_zeros(number);
    if (!at || at == end)
        return at;
    if ((*at | 0x20) != 'e')
        return false;
    bool is_small;
    at = read_sign(at + 1, end, &is_small);
    uint32_t power = br__part_number(at, (size_t)(end - at));
    if (power > 999)
        return false;
    number->point += is_small ? -(int)power : (int)power;
    return true;
}

static void round_to_shown(struct decimal *number) {
    if (number->count <= SHOWN_DIGITS)
        return;
    bool goes_up = number->digits[SHOWN_DIGITS] >= '5';
    number->count = SHOWN_DIGITS;
    while (goes_up && number->count && number->digits[number->count - 1] == '9')
        number->count--;
    if (!number->count) {
        number->digits[number->count++] = '1';
        number->point++;
    } else if (goes_up) {
        number->digits[number->count - 1]++;
    }
    trim_zeros(number);
}

static char digit_at(const struct decimal *number, int index) {
    return (char)(index >= 0 && index < number->count ? number->digits[index] : '0');
}

static char *write_plain(const struct decimal *number, char *out) {
    if (number->point <= 0)
        *out++ = '0';
    for (int i = 0; i < number->point; i++)
        *out++ = digit_at(number, i);
    if (number->count > number->point)
        *out++ = '.';
    for (int i = number->point; i < number->count; i++)
        *out++ = digit_at(number, i);
    return out;
}

static char *write_scientific(struct decimal number, char *out) {
    int power = number.point - 1;
    number.point = 1;
    out = write_plain(&number, out);
    return out + snprintf(out, sizeof "E-2147483648", "E%+03d", power);
}

/* Digits that the pattern has no room for stand in front of it. */
static char *write_code(const struct decimal *number, const char *pattern, char *out) {
    int places = 0;
    for (const char *place = pattern; *place; place++)
        places += *place == '0';
    int index = BR_MIN(number->point - places, 0);
    while (number->point - index > places)
        *out++ = digit_at(number, index++);
    for (; *pattern; pattern++)
        *out++ = (char)(*pattern == '0' ? digit_at(number, index++) : *pattern);
    return out;
}

static char *write_number(struct decimal *number, const struct br_style *style, char *out) {
    if (number->is_negative)
        *out++ = '-';
    if (number->point > SHOWN_DIGITS || number->point < -SHOWN_DIGITS)
        return write_scientific(*number, out);
    if (style->kind == BR_STYLE_CODE && number->count <= number->point)
        return write_code(number, style->pattern, out);
    return write_plain(number, out);
}

/* Writes `number` with at least `width` digits, and then `after` unless it is 0. */
static char *write_field(char *out, uint64_t number, int width, char after) {
    int length = 1;
    for (uint64_t rest = number; rest >= 10; rest /= 10)
        length++;
    length = BR_MAX(length, width);
    for (int i = length; i--; number /= 10)
        out[i] = (char)('0' + number % 10);
    out[length] = after;
    return out + length + (after != 0);
}

static char *write_clock(uint64_t ms, char *out) {
    out = write_field(out, ms / 3600000, 2, ':');
    out = write_field(out, ms / 60000 % 60, 2, ':');
    if (ms % 1000 == 0)
        return write_field(out, ms / 1000 % 60, 2, 0);
    return write_field(write_field(out, ms / 1000 % 60, 2, '.'), ms % 1000, 3, 0);
}

/* Years that start in March end with their leap day, so whole periods can be divided off. */
static char *write_day(uint32_t serial, char *out) {
    if (serial == FALSE_LEAP_DAY)
        return stpcpy(out, "1900-02-29");
    const uint32_t days_from_march_1600 = 109511; /* to 1899-12-30 */
    uint32_t days = days_from_march_1600 + serial + (serial < FALSE_LEAP_DAY);
    uint32_t centuries = (4 * days + 3) / 146097;
    days -= centuries * 146097 / 4;
    uint32_t years = (4 * days + 3) / 1461;
    days -= years * 1461 / 4;
    uint32_t months = (5 * days + 2) / 153;
    days -= (153 * months + 2) / 5;
    out = write_field(out, 1600 + 100 * centuries + years + (months >= 10), 4, '-');
    out = write_field(out, (months + 2) % 12 + 1, 2, '-');
    return write_field(out, days + 1, 2, 0);
}

/* Rounded, since cutting off would lose a second on half of all times. */
static uint64_t days_in_ms(const struct decimal *number) {
    uint64_t days = 0, trillionths = 0;
    for (int i = 0; i < number->point; i++)
        days = days * 10 + (uint64_t)(digit_at(number, i) - '0');
    for (int i = 0; i < 12 && number->count > number->point; i++)
        trillionths = trillionths * 10 + (uint64_t)(digit_at(number, number->point + i) - '0');
    return days * MS_PER_DAY + (trillionths * 864 + 5000000) / 10000000;
}

/* Nothing that is stored is left out, even if the style hides it. NULL if it can be no date. */
static char *write_date(const struct decimal *number, enum br_style_kind kind,
                        bool counts_from_1904, char *out) {
    if (number->point > 7)
        return NULL;
    uint64_t ms = days_in_ms(number), day = ms / MS_PER_DAY;
    bool has_no_day = !day && (kind == BR_STYLE_TIME || !counts_from_1904);
    if (kind == BR_STYLE_DURATION || (has_no_day && !number->is_negative)) {
        *out = '-';
        return write_clock(ms, out + number->is_negative);
    }
    day += counts_from_1904 ? DAYS_TO_1904 : 0;
    if (number->is_negative || day > LAST_DAY)
        return NULL;
    out = write_day((uint32_t)day, out);
    if (kind == BR_STYLE_DATE && ms % MS_PER_DAY == 0)
        return out;
    *out++ = 'T';
    return write_clock(ms % MS_PER_DAY, out);
}

struct br_number_text br__stored_number_write(const char *stored, size_t length,
                                              const struct br_style *style, bool counts_from_1904,
                                              char out[BR_NUMBER_TEXT_SIZE]) {
    struct decimal number = {0};
    if (!read_decimal(stored, stored + length, &number))
        return (struct br_number_text){BR_CELL_BROKEN, length};
    if (!number.count)
        number = (struct decimal){0};
    const char *end = NULL;
    if (style->kind >= BR_STYLE_DATE &&
        (end = write_date(&number, style->kind, counts_from_1904, out)))
        return (struct br_number_text){BR_CELL_OTHER, (size_t)(end - out)};
    /* Whoever chose a scientific format has a quantity there, and not a card number. */
    if (number.point > SHOWN_DIGITS && number.point <= LONGEST_INTEGER &&
        style->kind != BR_STYLE_SCIENTIFIC) {
        *out = '-';
        end = write_plain(&number, out + number.is_negative);
        return (struct br_number_text){BR_CELL_ROUNDED, (size_t)(end - out)};
    }
    round_to_shown(&number);
    end = write_number(&number, style, out);
    return (struct br_number_text){BR_CELL_NUMBER, (size_t)(end - out)};
}
