#include "format/table/number.h"

static const char *skip_sign(const char *at, const char *end) {
    return at + (at < end && (*at == '-' || *at == '+'));
}

/* The length of the thousands separator at `at`, or 0. */
static size_t separator_length(const char *at, const char *end, char decimal) {
    /* After the ASCII ones come three narrow or no-break spaces, and a curly apostrophe. */
    static const char *const separators[] = {",",      ".",      " ",      "'",
                                             "\u00a0", "\u202f", "\u2009", "\u2019"};
    if (at == end || *at == decimal)
        return 0;
    for (size_t i = 0; i < BR_COUNT(separators); i++) {
        size_t length = strlen(separators[i]);
        if (length <= (size_t)(end - at) && memcmp(at, separators[i], length) == 0)
            return length;
    }
    return 0;
}

/* Passes groups of three digits, or the Indian "12,34,567". NULL if they are irregular. */
static const char *skip_groups(const char *at, const char *end, size_t length) {
    const char *separator = at;
    ptrdiff_t size = 0, inner = 0;
    while ((size_t)(end - at) > length && memcmp(at, separator, length) == 0) {
        bool is_regular = size == 3 || (size == 2 && *separator == ',');
        if (size && (!is_regular || (inner && inner != size)))
            return NULL;
        inner = size;
        const char *group = at + length;
        at = br__ascii_skip_digits(group, end);
        if (!(size = at - group))
            return NULL;
    }
    return size == 3 ? at : NULL;
}

static bool is_number(struct br_cell text, char decimal) {
    const char *end = text.text + text.length, *start = skip_sign(text.text, end);
    const char *at = br__ascii_skip_digits(start, end);
    size_t separator = separator_length(at, end, decimal);
    if (separator &&
        (at == start || at - start > 3 || *start == '0' || !(at = skip_groups(at, end, separator))))
        return false;
    bool has_mark = at < end && *at == decimal;
    if (has_mark)
        at = br__ascii_skip_digits(at + 1, end);
    if (at - start == has_mark)
        return false;
    if (at == end)
        return true;
    const char *power = skip_sign(at + 1, end);
    return !separator && (*at | 0x20) == 'e' && power < end &&
           br__ascii_skip_digits(power, end) == end;
}

enum br_number_form br__number_form(struct br_cell text) {
    if (text.length &&
        br__ascii_skip_digits(text.text, text.text + text.length) == text.text + text.length)
        return BR_NUMBER_UNMARKED;
    bool with_point = is_number(text, '.'), with_comma = is_number(text, ',');
    if (with_point != with_comma)
        return with_point ? BR_NUMBER_WITH_POINT : BR_NUMBER_WITH_COMMA;
    if (!with_point)
        return BR_NOT_A_NUMBER;
    bool has_mark = memchr(text.text, '.', text.length) || memchr(text.text, ',', text.length);
    return has_mark ? BR_NUMBER_IN_DOUBT : BR_NUMBER_UNMARKED;
}

uint32_t br__number_ungroup(struct br_cell text, char decimal, char *out) {
    uint32_t length = 0;
    for (const char *at = text.text; at < text.text + text.length; at++)
        if (br__ascii_is_digit(*at) || *at == decimal || *at == '-')
            out[length++] = *at;
    return length;
}
