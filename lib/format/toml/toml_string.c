/* TOML's four kinds of string, and its comments. */
#include "base/utf8.h"
#include "base/vector.h"
#include "format/toml/toml.h"

struct string {
    const char *opening;
    char quote;
    bool is_multiline;
    bool needs_decoding; /* it has escapes or CRLF */
};

static const char unescaped[256] = {['"'] = '"',  ['\\'] = '\\', ['b'] = '\b', ['e'] = '\033',
                                    ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t'};

/* Goes to the next quote, backslash, control character other than a tab, or stray byte. */
static const char *skip_text(const char *p) {
    for (;;) {
        unsigned stops = br__vector_string_stops(p) | br__vector_either(p, '\'', 0x7f);
        if (!stops) {
            p += BR_VECTOR;
            continue;
        }
        p += br__bits_first(stops);
        size_t length = *p & 0x80 ? br__utf8_sequence(p, 4) : *p == '\t';
        if (!length)
            return p;
        p += length;
    }
}

static bool is_quote_or_backslash(char byte) {
    return byte == '"' || byte == '\'' || byte == '\\';
}

bool br__toml_skip_comment(struct br_toml *toml) {
    const char *p = skip_text(toml->at);
    while (is_quote_or_backslash(*p))
        p = skip_text(p + 1);
    toml->at = p;
    return br__toml_line_end(p) || p == toml->end || br__toml_bad_character(toml, p, "a comment");
}

/* How many hexadecimal digits follow this letter in an escape. */
static int digits_after(char letter) {
    switch (letter) {
    case 'x':
        return 2;
    case 'u':
        return 4;
    case 'U':
        return 8;
    default:
        return 0;
    }
}

/* Negative unless all are hexadecimal digits. */
static int64_t read_hex(const char *p, int count) {
    int64_t number = 0;
    for (int i = 0; i < count; i++) {
        int digit = br__text_hex_digit(p[i]);
        if (digit < 0)
            return -1;
        number = number << 4 | digit;
    }
    return number;
}

#define BACKSLASH_ADVICE "write a backslash as \\\\, or put the text in single quotes"

static bool skip_code_point(struct br_toml *toml, int digits) {
    const char *escape = toml->at;
    int64_t code_point = read_hex(escape + 2, digits);
    if (code_point < 0)
        return br__toml_fail(toml, escape, "\\%c needs %d hexadecimal digits; " BACKSLASH_ADVICE,
                             escape[1], digits);
    if (code_point > 0x10ffff || (code_point >= 0xd800 && code_point <= 0xdfff))
        return br__toml_fail(toml, escape, "%.*s is not a Unicode character", digits + 2, escape);
    toml->at += digits + 2;
    return true;
}

static bool skip_escape(struct br_toml *toml, const struct string *string) {
    const char *escape = toml->at;
    if (digits_after(escape[1]))
        return skip_code_point(toml, digits_after(escape[1]));
    if (unescaped[(unsigned char)escape[1]])
        toml->at += 2;
    else if (string->is_multiline && br__toml_line_end(br__toml_skip_blanks(escape + 1)))
        toml->at++;
    else if (escape[1] > ' ' && escape[1] < 0x7f)
        return br__toml_fail(toml, escape, "\\%c is not an escape; " BACKSLASH_ADVICE, escape[1]);
    else
        return br__toml_fail(toml, escape, "stray backslash; " BACKSLASH_ADVICE);
    return true;
}

static bool starts_with_three(const char *p, char quote) {
    return p[0] == quote && p[1] == quote && p[2] == quote;
}

/* Takes a character at which skip_text() stopped, and which does not close the string. */
static bool skip_special(struct br_toml *toml, struct string *string) {
    const char *p = toml->at;
    size_t line_end = br__toml_line_end(p);
    if (*p == '\\' && string->quote == '"') {
        string->needs_decoding = true;
        return skip_escape(toml, string);
    }
    if (is_quote_or_backslash(*p)) {
        toml->at++;
        return true;
    }
    if (line_end && string->is_multiline) {
        string->needs_decoding |= *p == '\r';
        toml->at += line_end;
        return true;
    }
    if (line_end)
        return br__toml_fail(toml, string->opening,
                             "this quote is not closed on its line; text of several lines needs "
                             "three quotes");
    if (p == toml->end)
        return br__toml_never_closed(toml, string->opening, "a string");
    return br__toml_bad_character(toml, p, "a string");
}

static bool find_closing(struct br_toml *toml, struct string *string) {
    for (;;) {
        toml->at = skip_text(toml->at);
        if (!string->is_multiline && *toml->at == string->quote)
            return true;
        if (starts_with_three(toml->at, string->quote))
            break;
        if (!skip_special(toml, string))
            return false;
    }
    /* The text may end in one or two quotes, right before the closing three. */
    for (int extra = 0; extra < 2 && toml->at[3] == string->quote; extra++)
        toml->at++;
    return true;
}

/* Writes what the escape at `p` stands for, and returns what follows it. */
static const char *decode_escape(const char *p, char **out) {
    int digits = digits_after(p[1]);
    if (digits) {
        *out += br__utf8_encode((uint32_t)read_hex(p + 2, digits), *out);
        return p + 2 + digits;
    }
    if (!unescaped[(unsigned char)p[1]]) /* it joins two lines */
        return p + 1 + strspn(p + 1, " \t\r\n");
    *(*out)++ = unescaped[(unsigned char)p[1]];
    return p + 2;
}

/* CRLF becomes LF, so that a file has the same values wherever it was saved. */
static bool decode(struct br_toml *toml, const struct string *string, struct br_value *value) {
    const char *p = value->text, *end = p + value->length;
    char *out = br__arena_alloc(toml->strings, value->length);
    if (!out)
        return br__toml_no_memory(toml);
    value->text = out;
    while (p < end) {
        if (*p == '\\' && string->quote == '"')
            p = decode_escape(p, &out);
        else if (*p == '\r')
            p++;
        else
            *out++ = *p++;
    }
    value->length = (uint32_t)(out - value->text);
    return true;
}

bool br__toml_read_string(struct br_toml *toml, struct br_value *value) {
    struct string string = {.opening = toml->at,
                            .quote = *toml->at,
                            .is_multiline = starts_with_three(toml->at, *toml->at)};
    size_t quotes = string.is_multiline ? 3 : 1;
    toml->at += quotes;
    if (string.is_multiline)
        toml->at += br__toml_line_end(toml->at);
    value->type = BR_STRING;
    value->text = toml->at;
    if (!find_closing(toml, &string))
        return false;
    value->length = (uint32_t)(toml->at - value->text);
    toml->at += quotes;
    return !string.needs_decoding || decode(toml, &string, value);
}
