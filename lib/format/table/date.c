#include "format/table/date.h"

#include <stdio.h>
#include <strings.h>

#include "base/calendar.h"

enum { LONGEST_FRACTION = 12 };

struct cursor {
    const char *at, *end;
};

/* Takes a run of digits, and gives how many there were. */
static size_t take_number(struct cursor *cursor, unsigned *number) {
    const char *start = cursor->at;
    for (*number = 0; cursor->at < cursor->end && br__ascii_is_digit(*cursor->at); cursor->at++)
        *number = *number * 10 + (unsigned)(*cursor->at - '0');
    return (size_t)(cursor->at - start);
}

/* Takes one of `bytes` and gives it, or 0. */
static char take_any(struct cursor *cursor, const char *bytes) {
    if (cursor->at == cursor->end || !br__ascii_is_one_of(*cursor->at, bytes))
        return 0;
    return *cursor->at++;
}

static bool take_word(struct cursor *cursor, const char *word, size_t length) {
    if ((size_t)(cursor->end - cursor->at) < length || strncasecmp(cursor->at, word, length) != 0)
        return false;
    cursor->at += length;
    return true;
}

/* Takes an English name, whole or short, and gives the month from 1; else 0. */
static unsigned take_month(struct cursor *cursor) {
    static const char *const names[] = {"january",   "february", "march",    "april",
                                        "may",       "june",     "july",     "august",
                                        "september", "october",  "november", "december"};
    size_t length = 0;
    while (cursor->at + length < cursor->end && br__ascii_is_letter(cursor->at[length]))
        length++;
    for (unsigned i = 0; length >= 3 && i < BR_COUNT(names); i++)
        if (take_word(cursor, names[i], length))
            return i + 1;
    return 0;
}

/* One of the three parts of a date. */
struct part {
    unsigned value;
    size_t digits; /* 0 for the name of a month */
};

static bool take_part(struct cursor *cursor, struct part *part) {
    part->digits = take_number(cursor, &part->value);
    if (!part->digits)
        part->value = take_month(cursor);
    return part->value && (part->digits <= 2 || part->digits == 4);
}

/* Takes what stands between two parts, such as "/" or ", ", and gives its first byte. */
static char take_separator(struct cursor *cursor) {
    char separator = take_any(cursor, "./-, ");
    take_any(cursor, " ");
    return separator;
}

static struct br_date arrange(const struct part parts[3]) {
    unsigned first = parts[0].value, second = parts[1].value, third = parts[2].value;
    struct br_date date = {.form = BR_DATE_PLAIN, .year = third, .month = second, .day = first};
    if (parts[0].digits == 4 && parts[2].digits) {
        date.year = first;
        date.day = third;
    } else if (parts[2].digits != 4 || (!parts[0].digits && !parts[1].digits)) {
        date.form = BR_NOT_A_DATE;
    } else if (!parts[0].digits || second > 12) {
        date.form = parts[0].digits ? BR_DATE_MONTH_FIRST : BR_DATE_PLAIN;
        date.month = first;
        date.day = second;
    } else if (parts[1].digits && first != second) {
        date.form = first > 12 ? BR_DATE_DAY_FIRST : BR_DATE_IN_DOUBT;
    }
    if (!br__calendar_has_day((int)date.year, (int)date.month, (int)date.day))
        date.form = BR_NOT_A_DATE;
    return date;
}

struct br_date br__date_read(struct br_cell text) {
    struct cursor cursor = {text.text, text.text + text.length};
    struct part parts[3];
    char separators[2];
    for (size_t i = 0; i < 3; i++)
        if (!take_part(&cursor, &parts[i]) || (i < 2 && !(separators[i] = take_separator(&cursor))))
            return (struct br_date){0};
    bool has_name = !parts[0].digits || !parts[1].digits;
    if (!has_name && (separators[0] != separators[1] || separators[0] == ','))
        return (struct br_date){0};
    struct br_date date = arrange(parts);
    date.time = (struct br_cell){.text = cursor.at, .length = (uint32_t)(cursor.end - cursor.at)};
    return date;
}

struct clock {
    unsigned hour, minute, second;
    struct cursor fraction; /* with its point */
    char zone[8];
};

static bool take_zone(struct cursor *cursor, char zone[8]) {
    take_any(cursor, " ");
    if (take_any(cursor, "Zz") || take_word(cursor, "UTC", 3) || take_word(cursor, "GMT", 3))
        *zone = 'Z';
    char sign = take_any(cursor, "+-");
    if (!sign)
        return true;
    unsigned hours, minutes = 0;
    size_t digits = take_number(cursor, &hours);
    if (digits == 4) {
        minutes = hours % 100;
        hours /= 100;
    } else if (digits != 2 || (take_any(cursor, ":") && take_number(cursor, &minutes) != 2)) {
        return false;
    }
    snprintf(zone, 8, "%c%02u:%02u", sign, hours % 100, minutes % 100);
    return true;
}

static bool take_half_day(struct cursor *cursor, unsigned *hour) {
    take_any(cursor, " ");
    bool is_afternoon = take_word(cursor, "PM", 2);
    if (!is_afternoon && !take_word(cursor, "AM", 2))
        return true;
    if (*hour > 12)
        return false;
    *hour = *hour % 12 + (is_afternoon ? 12 : 0);
    return true;
}

static bool read_clock(struct br_cell text, struct clock *clock) {
    struct cursor cursor = {text.text, text.text + text.length};
    take_any(&cursor, ",");
    size_t digits = take_any(&cursor, " Tt") ? take_number(&cursor, &clock->hour) : 0;
    if (!digits || digits > 2 || !take_any(&cursor, ":") ||
        take_number(&cursor, &clock->minute) != 2)
        return false;
    bool has_seconds = take_any(&cursor, ":");
    if (has_seconds && take_number(&cursor, &clock->second) != 2)
        return false;
    clock->fraction.at = cursor.at;
    unsigned ignored;
    if (has_seconds && take_any(&cursor, ".") && take_number(&cursor, &ignored) > LONGEST_FRACTION)
        return false;
    clock->fraction.end = cursor.at;
    return take_half_day(&cursor, &clock->hour) && take_zone(&cursor, clock->zone) &&
           cursor.at == cursor.end;
}

uint32_t br__date_write(struct br_date date, enum br_date_order order, bool with_time,
                        char out[BR_ISO_DATE_SIZE]) {
    bool swaps = date.form == BR_DATE_IN_DOUBT && order == BR_MONTH_FIRST;
    unsigned month = swaps ? date.day : date.month;
    unsigned day = swaps ? date.month : date.day;
    int length = snprintf(out, BR_ISO_DATE_SIZE, "%04u-%02u-%02u", date.year, month, day);
    if (!date.time.length)
        return (uint32_t)length;
    struct clock clock = {0};
    if (!read_clock(date.time, &clock))
        return 0;
    int fraction = (int)(clock.fraction.end - clock.fraction.at);
    bool is_midnight = !clock.hour && !clock.minute && !clock.second && !fraction && !*clock.zone;
    if (!with_time)
        return is_midnight ? (uint32_t)length : 0;
    length +=
        snprintf(out + length, BR_ISO_DATE_SIZE - (size_t)length, "T%02u:%02u:%02u%.*s%s",
                 clock.hour, clock.minute, clock.second, fraction, clock.fraction.at, clock.zone);
    return (uint32_t)length;
}
