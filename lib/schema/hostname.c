/*
 * International labels get every test that needs no Unicode database: lengths, hyphens, Punycode,
 * and the exceptions and context rules of RFC 5892, with scripts told by their blocks. General
 * categories, normalisation and the Bidi rule are not tested.
 */
#include "schema/hostname.h"

#include <strings.h>

#include "base/utf8.h"
#include "schema/ascii.h"

enum { LONGEST_LABEL = 63, LONGEST_NAME = 253, PREFIX_LENGTH = sizeof "xn--" - 1 };

/* The parameters of Punycode (RFC 3492). */
enum { BASE = 36, T_MIN = 1, T_MAX = 26, SKEW = 38, DAMP = 700, FIRST_BIAS = 72, FIRST_CODE = 128 };

struct label {
    uint32_t characters[LONGEST_LABEL];
    size_t count;
};

static uint64_t threshold(uint64_t k, uint64_t bias) {
    return k <= bias ? T_MIN : BR_MIN(k - bias, T_MAX);
}

static uint64_t adapt(uint64_t delta, size_t count, bool is_first) {
    delta /= is_first ? DAMP : 2;
    delta += delta / count;
    uint64_t k = 0;
    for (; delta > (BASE - T_MIN) * T_MAX / 2; k += BASE)
        delta /= BASE - T_MIN;
    return k + (BASE - T_MIN + 1) * delta / (delta + SKEW);
}

static bool read_delta(const char **at, const char *end, uint64_t bias, uint64_t *delta) {
    *delta = 0;
    for (uint64_t k = BASE, weight = 1;
         *at < end && br__ascii_is_alnum(**at) && weight < UINT32_MAX; k += BASE) {
        char byte = *(*at)++;
        uint64_t digit = (uint64_t)(byte <= '9' ? byte - '0' + 26 : (byte | 0x20) - 'a');
        *delta += digit * weight;
        if (digit < threshold(k, bias))
            return true;
        weight *= BASE - threshold(k, bias);
    }
    return false;
}

/* The text is ASCII and no longer than a label. False unless it holds more than ASCII. */
static bool decode(const char *text, const char *end, struct label *label) {
    const char *hyphen = memrchr(text, '-', (size_t)(end - text));
    label->count = 0;
    if (hyphen && hyphen > text) {
        while (text < hyphen)
            label->characters[label->count++] = (unsigned char)*text++;
        text++;
    }
    size_t basic = label->count;
    for (uint64_t code = FIRST_CODE, bias = FIRST_BIAS, place = 0, delta; text < end; place++) {
        if (!read_delta(&text, end, bias, &delta))
            return false;
        bias = adapt(delta, label->count + 1, label->count == basic);
        code += (place + delta) / (label->count + 1);
        place = (place + delta) % (label->count + 1);
        if (code > 0x10ffff)
            return false;
        uint32_t *slot = &label->characters[place];
        memmove(slot + 1, slot, (label->count++ - place) * sizeof *slot);
        *slot = (uint32_t)code;
    }
    return label->count > basic;
}

static size_t delta_length(uint64_t delta, uint64_t bias) {
    size_t length = 1;
    for (uint64_t k = BASE; delta >= threshold(k, bias); k += BASE, length++)
        delta = (delta - threshold(k, bias)) / (BASE - threshold(k, bias));
    return length;
}

static uint32_t lowest_from(const struct label *label, uint32_t least) {
    uint32_t lowest = UINT32_MAX;
    for (size_t i = 0; i < label->count; i++)
        if (label->characters[i] >= least)
            lowest = BR_MIN(lowest, label->characters[i]);
    return lowest;
}

static size_t encoded_length(const struct label *label) {
    size_t basic = 0;
    for (size_t i = 0; i < label->count; i++)
        basic += label->characters[i] < FIRST_CODE;
    size_t length = PREFIX_LENGTH + basic + (basic > 0), done = basic;
    uint64_t delta = 0, bias = FIRST_BIAS;
    for (uint32_t code = FIRST_CODE; done < label->count; code++, delta++) {
        uint32_t next = lowest_from(label, code);
        delta += (uint64_t)(next - code) * (done + 1);
        code = next;
        for (size_t i = 0; i < label->count; i++) {
            delta += label->characters[i] < code;
            if (label->characters[i] != code)
                continue;
            length += delta_length(delta, bias);
            bias = adapt(delta, done + 1, done == basic);
            delta = 0;
            done++;
        }
    }
    return length;
}

static bool is_between(uint32_t c, uint32_t low, uint32_t high) {
    return c >= low && c <= high;
}

static bool has_between(const struct label *label, uint32_t low, uint32_t high) {
    return lowest_from(label, low) <= high;
}

static bool is_virama(uint32_t c) {
    return (is_between(c, 0x900, 0xd7f) && (c & 0x7f) == 0x4d) || c == 0xdca || c == 0xe3a ||
           c == 0xf84 || c == 0x1039 || c == 0x103a || c == 0x17d2;
}

static bool may_join(uint32_t c) {
    return is_between(c, 0x620, 0x8ff) || is_between(c, 0x1820, 0x18aa);
}

static bool is_refused(uint32_t c) {
    if (c < 0x80)
        return c != '-' && !br__ascii_is_alnum((char)c);
    return c < 0xc0 || c == 0xd7 || c == 0xf7 || c == 0x640 || c == 0x7fa ||
           is_between(c, 0x2000, 0x2bff) || c == 0x3000 || is_between(c, 0x302e, 0x302f) ||
           is_between(c, 0x3031, 0x3035) || c == 0x303b || is_between(c, 0xd800, 0xf8ff);
}

static bool fits_its_place(const struct label *label, size_t index) {
    uint32_t c = label->characters[index], before = index ? label->characters[index - 1] : 0;
    uint32_t after = index + 1 < label->count ? label->characters[index + 1] : 0;
    switch (c) {
    case '-':
        return before && after && !(index == 3 && before == '-');
    case 0xb7: /* middle dot */
        return before == 'l' && after == 'l';
    case 0x375: /* Greek keraia */
        return is_between(after, 0x370, 0x3ff) || is_between(after, 0x1f00, 0x1fff);
    case 0x5f3: /* Hebrew geresh and gershayim */
    case 0x5f4:
        return is_between(before, 0x591, 0x5f4);
    case 0x200c: /* zero width non-joiner */
        return is_virama(before) || (may_join(before) && may_join(after));
    case 0x200d: /* zero width joiner */
        return is_virama(before);
    case 0x30fb: /* Katakana middle dot */
        return has_between(label, 0x3041, 0x30fa) || has_between(label, 0x3400, 0x9fff) ||
               has_between(label, 0x20000, 0x3ffff);
    default:
        return !is_refused(c) && (index || !is_between(c, 0x300, 0x36f));
    }
}

static bool is_international_label(const struct label *label) {
    for (size_t i = 0; i < label->count; i++)
        if (!fits_its_place(label, i))
            return false;
    return !has_between(label, 0x660, 0x669) || !has_between(label, 0x6f0, 0x6f9);
}

static bool is_ascii_label(const char *text, const char *end) {
    if (text == end || *text == '-' || end[-1] == '-')
        return false;
    if (end - text >= PREFIX_LENGTH && strncasecmp(text, "xn--", PREFIX_LENGTH) == 0) {
        struct label label;
        return decode(text + PREFIX_LENGTH, end, &label) && is_international_label(&label);
    }
    while (text < end && br__ascii_is_alnum_or(*text, "-"))
        text++;
    return text == end;
}

static bool is_dot(uint32_t c, bool unicode) {
    return c == '.' || (unicode && (c == 0x3002 || c == 0xff0e || c == 0xff61));
}

/* Moves *at past a label and its dot. Gives the length of its ASCII spelling, or 0 if it is bad. */
static size_t read_label(const char **at, const char *end, bool unicode) {
    const char *start = *at;
    struct label label;
    bool is_ascii = true;
    for (label.count = 0; *at < end;) {
        size_t size = **at & 0x80 ? br__utf8_sequence(*at, (size_t)(end - *at)) : 1;
        if (!size)
            return 0;
        uint32_t c = br__utf8_decode(*at, size);
        *at += size;
        if (is_dot(c, unicode) && *at < end)
            break;
        if (is_dot(c, unicode) || label.count == LONGEST_LABEL)
            return 0;
        label.characters[label.count++] = c;
        is_ascii = is_ascii && size == 1;
    }
    if (is_ascii)
        return is_ascii_label(start, start + label.count) ? label.count : 0;
    return unicode && is_international_label(&label) ? encoded_length(&label) : 0;
}

bool br__hostname_is_valid(const char *text, const char *end, bool unicode) {
    size_t with_dots = 0;
    do {
        size_t length = read_label(&text, end, unicode);
        with_dots += length + 1;
        if (!length || length > LONGEST_LABEL || with_dots > LONGEST_NAME + 1)
            return false;
    } while (text < end);
    return true;
}
