/*
 * Lengths, hyphens and Punycode are tested here. The rules that need Unicode's tables (RFC 5892
 * and 5893) are a pattern, since PCRE2 has those tables. Normalisation is not tested.
 */
#include "schema/strings/hostname.h"

#include <stdatomic.h>
#include <strings.h>

#include "base/ascii.h"
#include "base/utf8.h"
#include "schema/strings/punycode.h"

enum { LONGEST_NAME = 253, PREFIX_LENGTH = sizeof "xn--" - 1 };

#define LABEL_START "(?<![^.])"
#define LABEL_END "(?![^.])"
#define JOINING "[\\u0620-\\u08ff\\u1820-\\u18aa]"
#define VIRAMA "\\p{Grapheme_Link}"
#define LEFT "\\p{bc=L}"
#define RIGHT "\\p{bc=R}\\p{bc=AL}"
#define DIGIT "\\p{bc=EN}"
#define ARABIC_DIGIT "\\p{bc=AN}"
#define LEFT_LABEL LEFT "(?:[^." RIGHT ARABIC_DIGIT "]*[" LEFT DIGIT "])?"
#define RIGHT_LABEL                                                                                \
    "[" RIGHT "](?:[^." LEFT DIGIT "]*[" RIGHT ARABIC_DIGIT "]|[^." LEFT ARABIC_DIGIT              \
    "]*[" RIGHT DIGIT "])?"

/* Matches a name that breaks a rule. */
static const char faults[] =
    /* Anything but letters, marks, digits and the listed exceptions. */
    "[^-.\\p{Ll}\\p{Lu}\\p{Lo}\\p{Lm}\\p{Mn}\\p{Mc}\\p{Nd}"
    "\\xb7\\u0375\\u05f3\\u05f4\\u06fd\\u06fe\\u0f0b\\u200c\\u200d\\u3007\\u30fb]"
    "|[\\u0640\\u07fa\\u302e\\u302f\\u3031-\\u3035\\u303b]"
    /* Characters out of their context. */
    "|" LABEL_START "\\p{M}"
    "|(?<!l)\\xb7|\\xb7(?!l)"
    "|\\u0375(?!\\p{sc=Greek})"
    "|(?<!\\p{sc=Hebrew})[\\u05f3\\u05f4]"
    "|(?<!" VIRAMA ")(?:\\u200d|(?<!" JOINING ")\\u200c|\\u200c(?!" JOINING "))"
    "|" LABEL_START "(?=[^.]*\\u30fb)(?![^.]*[\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Han}])"
    /* Once anything runs right to left, every label must keep to one direction. */
    "|^(?=.*[" RIGHT ARABIC_DIGIT "]).*" LABEL_START "(?!(?:" LEFT_LABEL "|" RIGHT_LABEL
    ")\\p{bc=NSM}*" LABEL_END ")";

/* The name in UTF-8, with Punycode undone and a plain dot after each label. */
struct name {
    char text[4 * (LONGEST_NAME + 1)];
    size_t length, ascii_length;
    bool is_international;
};

/* Compiled at the first international name, and kept. NULL when out of memory. */
static struct br_pattern *faults_pattern(void) {
    static const struct br_value source = {
        .text = faults, .length = sizeof faults - 1, .type = BR_STRING};
    static _Atomic(struct br_pattern *) shared;
    struct br_pattern *made = NULL, *none = NULL;
    if (!shared) {
        br_error_free(br__pattern_new(&source, &made));
        if (!atomic_compare_exchange_strong(&shared, &none, made))
            br__pattern_free(made);
    }
    return shared;
}

/* A quick test for ordinary ASCII names. One that fails it may still be valid. */
static bool is_plain(const char *text, const char *end) {
    const char *label = text;
    for (const char *at = text; at < end; at++) {
        if (br__ascii_is_alnum(*at))
            continue;
        if (at == label || at[-1] == '-' || at - label > BR_LONGEST_LABEL ||
            (*at != '.' && *at != '-'))
            return false;
        label = *at == '.' ? at + 1 : label;
    }
    return label < end && end[-1] != '-' && end - label <= BR_LONGEST_LABEL &&
           end - text <= LONGEST_NAME;
}

static bool is_dot(uint32_t c, bool unicode) {
    return c == '.' || (unicode && (c == 0x3002 || c == 0xff0e || c == 0xff61));
}

/* Moves *at past a label and its dot. */
static bool read_label(const char **at, const char *end, bool unicode, struct br_label *label) {
    for (label->count = 0; *at < end;) {
        size_t size = 1;
        if (**at & 0x80)
            size = unicode ? br__utf8_sequence(*at, (size_t)(end - *at)) : 0;
        if (!size)
            return false;
        uint32_t c = br__utf8_decode(*at, size);
        *at += size;
        if (is_dot(c, unicode))
            return label->count && *at < end;
        if (label->count == BR_LONGEST_LABEL)
            return false;
        label->characters[label->count++] = c;
    }
    return label->count;
}

static bool is_ascii(const struct br_label *label) {
    uint32_t bits = 0;
    for (size_t i = 0; i < label->count; i++)
        bits |= label->characters[i];
    return bits < 0x80;
}

static bool hyphens_fit(const struct br_label *label) {
    const uint32_t *c = label->characters;
    return c[0] != '-' && c[label->count - 1] != '-' &&
           (label->count < 4 || c[2] != '-' || c[3] != '-' || is_ascii(label));
}

static bool add_label(struct name *name, const char *text, struct br_label *label) {
    bool is_unicode = !is_ascii(label);
    size_t length = is_unicode ? PREFIX_LENGTH + br__punycode_length(label) : label->count;
    bool is_punycode =
        !is_unicode && length >= PREFIX_LENGTH && strncasecmp(text, "xn--", PREFIX_LENGTH) == 0;
    name->is_international |= is_unicode || is_punycode;
    name->ascii_length += length + 1;
    if (length > BR_LONGEST_LABEL || name->ascii_length > LONGEST_NAME + 1 ||
        (is_punycode && !br__punycode_decode(text + PREFIX_LENGTH, text + length, label)) ||
        !hyphens_fit(label))
        return false;
    for (size_t i = 0; i < label->count; i++) {
        uint32_t c = label->characters[i];
        if (c < 0x80 ? !br__ascii_is_alnum_or((char)c, "-") : c >= 0xd800 && c < 0xe000)
            return false;
        name->length += br__utf8_encode(c, name->text + name->length);
    }
    name->text[name->length++] = '.';
    return true;
}

enum br_match br__hostname_match(const char *text, const char *end, bool unicode,
                                 struct br_matcher *matcher) {
    if (is_plain(text, end))
        return BR_MATCH;
    struct name name = {0};
    do {
        const char *start = text;
        struct br_label label;
        if (!read_label(&text, end, unicode, &label) || !add_label(&name, start, &label))
            return BR_NO_MATCH;
    } while (text < end);
    if (!name.is_international)
        return BR_MATCH;
    struct br_pattern *pattern = faults_pattern();
    enum br_match fault = pattern ? br__pattern_match(pattern, matcher, name.text, name.length - 1)
                                  : BR_MATCH_NO_MEMORY;
    if (fault == BR_MATCH)
        return BR_NO_MATCH;
    return fault == BR_NO_MATCH ? BR_MATCH : BR_MATCH_NO_MEMORY;
}
