/*
 * The grammar is that of Unicode mode, with the leniency that JavaScript has outside it wherever
 * the meaning is beyond doubt: escaped punctuation, and a brace or bracket that opens nothing.
 * Every literal is written out as a code point, so none of PCRE2's own syntax gets through.
 */
#include "schema/strings/ecma.h"

#include <inttypes.h>

#include "base/ascii.h"
#include "base/text.h"
#include "base/utf8.h"

#define SPACES                                                                                     \
    "\\t-\\r "                                                                                     \
    "\\xa0\\x{1680}\\x{2000}-\\x{200a}\\x{2028}\\x{2029}\\x{202f}\\x{205f}\\x{3000}\\x{feff}"
#define NOT_SPACES                                                                                 \
    "\\x00-\\x08\\x0e-\\x1f!-\\x9f\\xa1-\\x{167f}\\x{1681}-\\x{1fff}\\x{200b}-\\x{2027}"           \
    "\\x{202a}-\\x{202e}\\x{2030}-\\x{205e}\\x{2060}-\\x{2fff}\\x{3001}-\\x{fefe}\\x{ff00}-\\x{"   \
    "10ffff}"

enum { DEEPEST_GROUP = 200, LAST_CODE_POINT = 0x10ffff, A_SET = -1 };

struct parser {
    const char *at, *end, *fault;
    struct br_buf *out;
    unsigned depth;
    uint64_t groups, highest_reference;
};

/* PCRE2 knows the general categories only by their short names. */
static const char *const categories[][2] = {
    {"Letter", "L"},
    {"Cased_Letter", "L&"},
    {"LC", "L&"},
    {"Uppercase_Letter", "Lu"},
    {"Lowercase_Letter", "Ll"},
    {"Titlecase_Letter", "Lt"},
    {"Modifier_Letter", "Lm"},
    {"Other_Letter", "Lo"},
    {"Mark", "M"},
    {"Combining_Mark", "M"},
    {"Nonspacing_Mark", "Mn"},
    {"Spacing_Mark", "Mc"},
    {"Enclosing_Mark", "Me"},
    {"Number", "N"},
    {"Decimal_Number", "Nd"},
    {"digit", "Nd"},
    {"Letter_Number", "Nl"},
    {"Other_Number", "No"},
    {"Punctuation", "P"},
    {"punct", "P"},
    {"Connector_Punctuation", "Pc"},
    {"Dash_Punctuation", "Pd"},
    {"Open_Punctuation", "Ps"},
    {"Close_Punctuation", "Pe"},
    {"Initial_Punctuation", "Pi"},
    {"Final_Punctuation", "Pf"},
    {"Other_Punctuation", "Po"},
    {"Symbol", "S"},
    {"Math_Symbol", "Sm"},
    {"Currency_Symbol", "Sc"},
    {"Modifier_Symbol", "Sk"},
    {"Other_Symbol", "So"},
    {"Separator", "Z"},
    {"Space_Separator", "Zs"},
    {"Line_Separator", "Zl"},
    {"Paragraph_Separator", "Zp"},
    {"Other", "C"},
    {"Control", "Cc"},
    {"cntrl", "Cc"},
    {"Format", "Cf"},
    {"Surrogate", "Cs"},
    {"Private_Use", "Co"},
    {"Unassigned", "Cn"},
    {"Assigned", "^Cn"},
};

static int32_t fail(struct parser *parser, const char *why) {
    parser->fault = parser->fault ? parser->fault : why;
    parser->at = parser->end;
    return A_SET;
}

static bool take(struct parser *parser, const char *word) {
    return br__ascii_take(&parser->at, parser->end, word);
}

static void emit_span(struct parser *parser, const char *start, const char *end) {
    if (parser->out)
        br__buf_add(parser->out, start, (size_t)(end - start));
}

static void emit(struct parser *parser, const char *text) {
    emit_span(parser, text, text + strlen(text));
}

static void emit_character(struct parser *parser, int32_t character) {
    if (!parser->out || character == A_SET)
        return;
    if (character < 0x80 && br__ascii_is_alnum((char)character))
        br__buf_add_char(parser->out, (char)character);
    else
        br__buf_printf(parser->out, "\\x{%" PRIx32 "}", (uint32_t)character);
}

static int32_t read_character(struct parser *parser) {
    size_t size = 1;
    while (parser->at + size < parser->end && br__utf8_continues(parser->at[size]))
        size++;
    parser->at += size;
    return (int32_t)br__utf8_decode(parser->at - size, size);
}

static bool read_number(struct parser *parser, uint64_t *number) {
    const char *start = parser->at;
    for (*number = 0; parser->at < parser->end && br__ascii_is_digit(*parser->at); parser->at++)
        *number = BR_MIN(*number, UINT32_MAX) * 10 + (uint64_t)(*parser->at - '0');
    return parser->at > start;
}

static int32_t read_hex(struct parser *parser, size_t least, size_t most) {
    int32_t value = 0;
    size_t count = 0;
    for (int digit; count < most && parser->at < parser->end && value <= LAST_CODE_POINT &&
                    (digit = br__text_hex_digit(*parser->at)) >= 0;
         count++, parser->at++)
        value = value * 16 + digit;
    return count < least || value > LAST_CODE_POINT
               ? fail(parser, "a \\x or \\u escape is malformed")
               : value;
}

static int32_t read_unicode_escape(struct parser *parser) {
    if (take(parser, "{")) {
        int32_t character = read_hex(parser, 1, SIZE_MAX);
        return take(parser, "}") ? character : fail(parser, "'\\u{' is never closed");
    }
    int32_t unit = read_hex(parser, 4, 4);
    struct parser ahead = *parser;
    int32_t low = unit >> 10 == 0x36 && take(&ahead, "\\u") ? read_hex(&ahead, 4, 4) : 0;
    if (low >> 10 != 0x37)
        return unit;
    *parser = ahead;
    return 0x10000 + ((unit & 0x3ff) << 10 | (low & 0x3ff));
}

static void read_property(struct parser *parser, bool negated) {
    bool opened = take(parser, "{");
    if (!take(parser, "General_Category="))
        take(parser, "gc=");
    const char *name = parser->at;
    while (parser->at < parser->end && br__ascii_is_alnum_or(*parser->at, "_="))
        parser->at++;
    const char *end = parser->at;
    if (!opened || name == end || !take(parser, "}"))
        fail(parser, "\\p needs a property name in braces");
    for (size_t i = 0; i < BR_COUNT(categories); i++) {
        if (br__ascii_equals(name, end, categories[i][0])) {
            name = categories[i][1];
            end = name + strlen(name);
            break;
        }
    }
    emit(parser, negated ? "\\P{" : "\\p{");
    emit_span(parser, name, end);
    emit(parser, "}");
}

/* Writes \d, \s, \w, \p and their opposites as members of a class. False for any other escape. */
static bool read_set_escape(struct parser *parser, bool in_class) {
    char letter = *parser->at;
    if (!br__ascii_is_one_of(letter, "dDwWsSpP"))
        return false;
    parser->at++;
    if (letter == 'p' || letter == 'P') {
        read_property(parser, letter == 'P');
    } else if (letter == 's') {
        emit(parser, in_class ? SPACES : "[" SPACES "]");
    } else if (letter == 'S') {
        emit(parser, in_class ? NOT_SPACES : "[^" SPACES "]");
    } else {
        emit_span(parser, parser->at - 2, parser->at);
    }
    return true;
}

/* After a backslash: gives the character, or writes a set and gives A_SET. */
static int32_t read_escape(struct parser *parser, bool in_class) {
    static const char letters[] = "bfnrtv", controls[] = "\b\f\n\r\t\v";
    if (parser->at == parser->end)
        return fail(parser, "it ends in a backslash");
    if (read_set_escape(parser, in_class))
        return A_SET;
    if (!br__ascii_is_alnum(*parser->at))
        return read_character(parser);
    char letter = *parser->at++, next = (char)(parser->at < parser->end ? *parser->at : 0);
    if (br__ascii_is_one_of(letter, letters))
        return controls[strchr(letters, letter) - letters];
    if (letter == 'x')
        return read_hex(parser, 2, 2);
    if (letter == 'u')
        return read_unicode_escape(parser);
    if (letter == 'c' && br__ascii_is_letter(next))
        return *parser->at++ % 32;
    if (letter == '0' && !br__ascii_is_digit(next))
        return 0;
    return fail(parser, "it has an escape that ECMA-262 lacks, such as \\A or \\z (write ^ or $)");
}

static int32_t read_class_member(struct parser *parser) {
    return take(parser, "\\") ? read_escape(parser, true) : read_character(parser);
}

static void read_class(struct parser *parser) {
    bool negated = take(parser, "^");
    if (take(parser, "]")) { /* PCRE2's own empty class fails even when it is optional */
        emit(parser, negated ? "[\\d\\D]" : "[^\\d\\D]");
        return;
    }
    emit(parser, negated ? "[^" : "[");
    while (parser->at < parser->end && *parser->at != ']') {
        int32_t low = read_class_member(parser);
        emit_character(parser, low);
        if (parser->end - parser->at < 2 || parser->at[1] == ']' || !take(parser, "-"))
            continue;
        int32_t high = read_class_member(parser);
        bool is_range = low != A_SET && high != A_SET; /* beside a set, a hyphen is itself */
        if (is_range && high < low)
            fail(parser, "a range in a class runs backwards");
        emit(parser, is_range ? "-" : "\\-");
        emit_character(parser, high);
    }
    if (!take(parser, "]"))
        fail(parser, "'[' is never closed");
    emit(parser, "]");
}

/* After '<'. */
static void read_group_name(struct parser *parser) {
    const char *name = parser->at;
    while (parser->at < parser->end &&
           (br__ascii_is_alnum_or(*parser->at, "_$") || *parser->at & 0x80))
        parser->at++;
    if (parser->at == name || br__ascii_is_digit(*name) || !take(parser, ">"))
        fail(parser, "a group name is malformed");
}

static void read_alternatives(struct parser *parser);

/* After '('. Returns whether it may be repeated. */
static bool read_group(struct parser *parser) {
    const char *start = parser->at - 1;
    bool looks =
        take(parser, "?=") || take(parser, "?!") || take(parser, "?<=") || take(parser, "?<!");
    if (!looks && !take(parser, "?:")) {
        parser->groups++;
        if (take(parser, "?<"))
            read_group_name(parser);
        else if (take(parser, "?"))
            fail(parser, "it has a kind of group that ECMA-262 lacks, such as (?i) or (?P<name>");
    }
    emit_span(parser, start, parser->at);
    if (++parser->depth > DEEPEST_GROUP)
        fail(parser, "its groups nest too deeply");
    read_alternatives(parser);
    parser->depth--;
    if (!take(parser, ")"))
        fail(parser, "'(' is never closed");
    emit(parser, ")");
    return !looks;
}

/* After a backslash outside a class. Returns whether it may be repeated. */
static bool read_outer_escape(struct parser *parser) {
    const char *start = parser->at - 1;
    uint64_t group;
    if (take(parser, "b") || take(parser, "B")) {
        emit_span(parser, start, parser->at);
        return false;
    }
    if (take(parser, "k<")) {
        read_group_name(parser);
        emit_span(parser, start, parser->at);
    } else if (parser->at < parser->end && *parser->at != '0' && read_number(parser, &group)) {
        parser->highest_reference = BR_MAX(parser->highest_reference, group);
        emit(parser, "\\g{");
        emit_span(parser, start + 1, parser->at);
        emit(parser, "}");
    } else {
        emit_character(parser, read_escape(parser, false));
    }
    return true;
}

/* Returns whether it may be repeated. */
static bool read_atom(struct parser *parser) {
    int32_t character = read_character(parser);
    switch (character) {
    case '^':
    case '$':
        emit(parser, character == '^' ? "^" : "\\z");
        return false;
    case '(':
        return read_group(parser);
    case '\\':
        return read_outer_escape(parser);
    case '[':
        read_class(parser);
        return true;
    case '.':
        emit(parser, "[^\\n\\r\\x{2028}\\x{2029}]");
        return true;
    default:
        emit_character(parser, character);
        return true;
    }
}

static bool take_counts(struct parser *parser, struct br_ecma_run *run) {
    struct parser ahead = *parser;
    uint64_t least, most;
    if (!take(&ahead, "{") || !read_number(&ahead, &least))
        return false;
    if (!take(&ahead, ","))
        most = least;
    else if (!read_number(&ahead, &most))
        most = UINT64_MAX;
    if (!take(&ahead, "}"))
        return false;
    *parser = ahead;
    run->least = least;
    run->most = most;
    if (most < least)
        fail(parser, "the counts in braces run backwards");
    return true;
}

static bool take_quantifier(struct parser *parser, struct br_ecma_run *run) {
    if (parser->at == parser->end || !br__ascii_is_one_of(*parser->at, "*+?"))
        return take_counts(parser, run);
    char sign = *parser->at++;
    run->least = sign == '+';
    run->most = sign == '?' ? 1 : UINT64_MAX;
    return true;
}

static void read_alternatives(struct parser *parser) {
    for (bool repeatable = false; parser->at < parser->end && *parser->at != ')';) {
        const char *start = parser->at;
        if (take_quantifier(parser, &(struct br_ecma_run){0})) {
            if (!repeatable)
                fail(parser, "a quantifier has nothing to repeat");
            take(parser, "?");
        } else if (!take(parser, "|")) {
            repeatable = read_atom(parser);
            continue;
        }
        emit_span(parser, start, parser->at);
        repeatable = false;
    }
}

const char *br__ecma_translate(const char *text, const char *end, struct br_buf *out) {
    struct parser parser = {.at = text, .end = end, .out = out};
    read_alternatives(&parser);
    if (parser.at < end)
        fail(&parser, "')' closes nothing");
    if (parser.highest_reference > parser.groups)
        fail(&parser, "it refers to a group that it does not have");
    return parser.fault;
}

bool br__ecma_take_run(const char **at, const char *end, struct br_ecma_run *run) {
    struct parser parser = {.at = *at, .end = end};
    if (*at == end || br__ascii_is_one_of(**at, "(|") || !read_atom(&parser))
        return false;
    *run = (struct br_ecma_run){.atom = *at, .atom_end = parser.at, .least = 1, .most = 1};
    if (take_quantifier(&parser, run) && take(&parser, "?"))
        return false;
    *at = parser.at;
    return true;
}
