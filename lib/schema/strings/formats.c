#include "schema/strings/formats.h"

#include <strings.h>

#include "base/ascii.h"
#include "base/calendar.h"
#include "base/text.h"
#include "schema/strings/ecma.h"
#include "schema/strings/hostname.h"
#include "schema/strings/uri.h"

enum { MINUTES_A_DAY = 24 * 60, DATE_LENGTH = sizeof "2000-01-01" - 1, LONGEST_MAILBOX = 64 };

/* Two digits as a number. Anything else gives more than 99. */
static int two_digits(const char *text) {
    bool fine = br__ascii_is_digit(text[0]) && br__ascii_is_digit(text[1]);
    return fine ? (text[0] - '0') * 10 + text[1] - '0' : 100;
}

static bool is_date(const char *text, const char *end) {
    if (end - text != DATE_LENGTH || text[4] != '-' || text[7] != '-')
        return false;
    int century = two_digits(text), year = two_digits(text + 2);
    int month = two_digits(text + 5), day = two_digits(text + 8);
    return century < 100 && year < 100 && br__calendar_has_day(century * 100 + year, month, day);
}

/* "HH:MM" as minutes, or -1. */
static int clock_minutes(const char *text) {
    int hour = two_digits(text), minute = two_digits(text + 3);
    return hour < 24 && text[2] == ':' && minute < 60 ? hour * 60 + minute : -1;
}

static bool is_time(const char *text, const char *end) {
    if (end - text < (ptrdiff_t)strlen("00:00:00Z") || text[5] != ':')
        return false;
    int minutes = clock_minutes(text), second = two_digits(text + 6), offset = 0;
    const char *zone = text + 8;
    if (*zone == '.' && br__ascii_skip_digits(zone + 1, end) > zone + 1)
        zone = br__ascii_skip_digits(zone + 1, end);
    if (end - zone == (ptrdiff_t)strlen("+00:00") && (*zone == '+' || *zone == '-'))
        offset = clock_minutes(zone + 1);
    else if (end - zone != 1 || (*zone | 0x20) != 'z')
        return false;
    if (minutes < 0 || offset < 0 || second > 60)
        return false;
    /* A leap second can only end a day in UTC. */
    return second < 60 || (minutes + (*zone == '+' ? -offset : offset) + 1) % MINUTES_A_DAY == 0;
}

static bool is_date_time(const char *text, const char *end) {
    return end - text > DATE_LENGTH && is_date(text, text + DATE_LENGTH) &&
           (text[DATE_LENGTH] | 0x20) == 't' && is_time(text + DATE_LENGTH + 1, end);
}

/* One or more counts, whose units are neighbours in `units`. */
static bool is_run_of_units(const char *text, const char *end, const char *units) {
    for (const char *unit = NULL; text < end; text++) {
        const char *count = text;
        text = br__ascii_skip_digits(count, end);
        if (text == count || text == end || !*text)
            return false;
        unit = unit ? unit + 1 : strchr(units, *text);
        if (!unit || *unit != *text)
            return false;
        if (text + 1 == end)
            return true;
    }
    return false;
}

static bool is_duration(const char *text, const char *end) {
    if (!br__ascii_take(&text, end, "P"))
        return false;
    const char *time = br__ascii_find(text, end, "T");
    if (time == end)
        return is_run_of_units(text, end, "YMD") || is_run_of_units(text, end, "W");
    return (time == text || is_run_of_units(text, time, "YMD")) &&
           is_run_of_units(time + 1, end, "HMS");
}

static enum br_match match_hostname(const char *text, const char *end, struct br_matcher *matcher) {
    return br__hostname_match(text, end, false, matcher);
}

static enum br_match match_idn_hostname(const char *text, const char *end,
                                        struct br_matcher *matcher) {
    return br__hostname_match(text, end, true, matcher);
}

/* Each of these two gives the end of a mailbox name (RFC 5321), or NULL. */
static const char *skip_quoted_name(const char *text, const char *end, bool unicode) {
    for (text++; text < end && *text != '"'; text++) {
        text += *text == '\\' && text + 1 < end;
        if (*text & 0x80 ? !unicode : *text < ' ' || *text > '~')
            return NULL;
    }
    return text < end ? text + 1 : NULL;
}

static const char *skip_dotted_name(const char *text, const char *end, bool unicode) {
    do {
        const char *atom = text;
        while (text < end && *text != '@' && *text != '.' &&
               (br__ascii_is_alnum_or(*text, "!#$%&'*+-/=?^_`{|}~") || (unicode && *text & 0x80)))
            text++;
        if (text == atom)
            return NULL;
    } while (br__ascii_take(&text, end, "."));
    return text;
}

static enum br_match match_mailbox(const char *text, const char *end, bool unicode,
                                   struct br_matcher *matcher) {
    const char *at = text < end && *text == '"' ? skip_quoted_name(text, end, unicode)
                                                : skip_dotted_name(text, end, unicode);
    if (!at || at - text > LONGEST_MAILBOX || !br__ascii_take(&at, end, "@"))
        return BR_NO_MATCH;
    if (end[-1] != ']' || !br__ascii_take(&at, end, "["))
        return br__hostname_match(at, end, unicode, matcher);
    size_t tag = strlen("IPv6:");
    bool is_address = (size_t)(end - at) > tag && strncasecmp(at, "IPv6:", tag) == 0
                          ? br__uri_is_ipv6(at + tag, end - 1)
                          : br__uri_is_ipv4(at, end - 1);
    return is_address ? BR_MATCH : BR_NO_MATCH;
}

static enum br_match match_email(const char *text, const char *end, struct br_matcher *matcher) {
    return match_mailbox(text, end, false, matcher);
}

static enum br_match match_idn_email(const char *text, const char *end,
                                     struct br_matcher *matcher) {
    return match_mailbox(text, end, true, matcher);
}

static bool is_uri(const char *text, const char *end) {
    return br__uri_is_valid(text, end, 0);
}

static bool is_uri_reference(const char *text, const char *end) {
    return br__uri_is_valid(text, end, BR_URI_RELATIVE);
}

static bool is_iri(const char *text, const char *end) {
    return br__uri_is_valid(text, end, BR_URI_INTERNATIONAL);
}

static bool is_iri_reference(const char *text, const char *end) {
    return br__uri_is_valid(text, end, BR_URI_RELATIVE | BR_URI_INTERNATIONAL);
}

static bool is_uuid(const char *text, const char *end) {
    static const char shape[] = "00000000-0000-0000-0000-000000000000";
    if (end - text != sizeof shape - 1)
        return false;
    for (size_t i = 0; shape[i]; i++)
        if (shape[i] == '-' ? text[i] != '-' : br__text_hex_digit(text[i]) < 0)
            return false;
    return true;
}

static bool is_json_pointer(const char *text, const char *end) {
    if (text < end && *text != '/')
        return false;
    while ((text = br__ascii_find(text, end, "~")) < end)
        if (!br__ascii_take(&text, end, "~0") && !br__ascii_take(&text, end, "~1"))
            return false;
    return true;
}

static bool take_count(const char **at, const char *end) {
    const char *start = *at;
    if (!br__ascii_take(at, end, "0"))
        *at = br__ascii_skip_digits(start, end);
    return *at > start;
}

static bool is_relative_json_pointer(const char *text, const char *end) {
    if (!take_count(&text, end))
        return false;
    if ((br__ascii_take(&text, end, "+") || br__ascii_take(&text, end, "-")) &&
        !take_count(&text, end))
        return false;
    return br__ascii_equals(text, end, "#") || is_json_pointer(text, end);
}

static bool is_regex(const char *text, const char *end) {
    return !br__ecma_translate(text, end, NULL);
}

static const struct br_string_format formats[] = {
    {"date", is_date, "2024-01-31", NULL},
    {"date-time", is_date_time, "2024-01-31T09:30:00Z", NULL},
    {"duration", is_duration, "P1DT12H", NULL},
    {"email", NULL, "name@example.org", match_email},
    {"hostname", NULL, "www.example.org", match_hostname},
    {"idn-email", NULL, "name@example.org", match_idn_email},
    {"idn-hostname", NULL, "www.example.org", match_idn_hostname},
    {"ipv4", br__uri_is_ipv4, "192.0.2.1", NULL},
    {"ipv6", br__uri_is_ipv6, "2001:db8::1", NULL},
    {"iri", is_iri, "https://example.org/a", NULL},
    {"iri-reference", is_iri_reference, "../a?b=c", NULL},
    {"json-pointer", is_json_pointer, "/items/0", NULL},
    {"regex", is_regex, "^[a-z]+$", NULL},
    {"relative-json-pointer", is_relative_json_pointer, "1/name", NULL},
    {"time", is_time, "09:30:00Z", NULL},
    {"uri", is_uri, "https://example.org/a", NULL},
    {"uri-reference", is_uri_reference, "../a?b=c", NULL},
    {"uri-template", br__uri_is_template, "/orders/{id}", NULL},
    {"uuid", is_uuid, "123e4567-e89b-12d3-a456-426614174000", NULL},
};

const struct br_string_format *br__string_format_named(const char *name, size_t length) {
    for (size_t i = 0; i < BR_COUNT(formats); i++)
        if (br__ascii_equals(name, name + length, formats[i].name))
            return &formats[i];
    return NULL;
}

void br__string_formats_consider(struct br_guess *guess) {
    for (size_t i = 0; i < BR_COUNT(formats); i++)
        br__guess_consider(guess, formats[i].name, strlen(formats[i].name));
}
