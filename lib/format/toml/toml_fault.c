/* Puts the faults of a TOML file into plain words. */
#include <inttypes.h>
#include <stdio.h>

#include "base/error.h"
#include "base/utf8.h"
#include "format/toml/toml.h"

bool br__toml_fail(struct br_toml *toml, const char *at, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    struct br_error *problem = br__error_format(BR_SYNTAX, NULL, format, arguments);
    va_end(arguments);
    br__reading_place(toml->reading, br__toml_offset(toml, at), problem);
    return false;
}

bool br__toml_no_memory(struct br_toml *toml) {
    br__findings_add(&toml->reading->findings, br_error_no_memory());
    return false;
}

/* 0 if the bytes at `at` are not UTF-8. */
static size_t character_length(const struct br_toml *toml, const char *at) {
    return *at & 0x80 ? br__utf8_sequence(at, (size_t)(toml->end - at)) : 1;
}

static const char *character_name(uint32_t character) {
    switch (character) {
    case '\0':
        return "a NUL byte, as in a damaged file or in UTF-16";
    case '\r':
        return "a carriage return with no line feed";
    case 0xa0:
        return "a no-break space";
    case 0xfeff:
        return "a byte order mark";
    case 0x2018:
    case 0x2019:
    case 0x201c:
    case 0x201d:
    case 0x201e:
        return "a curly quote";
    default:
        return character < 0x80 ? "a control character" : "a character that needs quotes";
    }
}

bool br__toml_expected(struct br_toml *toml, const char *wanted) {
    const char *at = toml->at;
    if (at == toml->end)
        return br__toml_fail(toml, at, "expected %s, found the end of the file", wanted);
    if (br__toml_line_end(at))
        return br__toml_fail(toml, at, "expected %s, found the end of the line", wanted);
    if (*at == ';' || (at[0] == '/' && at[1] == '/'))
        return br__toml_fail(toml, at, "expected %s, found '%c'; a comment starts with '#'", wanted,
                             *at);
    if (*at >= ' ' && *at < 0x7f)
        return br__toml_fail(toml, at, "expected %s, found '%c'", wanted, *at);
    size_t length = character_length(toml, at);
    if (!length)
        return br__toml_bad_character(toml, at, wanted);
    uint32_t character = br__utf8_decode(at, length);
    return br__toml_fail(toml, at, "expected %s, found %s (U+%04" PRIX32 ")", wanted,
                         character_name(character), character);
}

bool br__toml_bad_character(struct br_toml *toml, const char *at, const char *place) {
    if (character_length(toml, at))
        return br__toml_fail(toml, at, "%s cannot hold %s (U+%04X)", place,
                             character_name((uint32_t)*at), (unsigned)*at);
    br__reading_bad_byte(toml->reading, br__toml_offset(toml, at));
    return false;
}

bool br__toml_never_closed(struct br_toml *toml, const char *opening, const char *what) {
    return br__toml_fail(toml, toml->end, "file ends inside %s that opened on line %" PRIu64, what,
                         br__reading_line_at(toml->reading, br__toml_offset(toml, opening)));
}

static const char *describe(const struct br_toml_node *node) {
    if (node->kind == BR_TOML_ARRAY_OF_TABLES)
        return "an array of tables";
    if (node->kind == BR_TOML_DOTTED_TABLE)
        return "a table of dotted keys";
    if (node->kind != BR_TOML_VALUE)
        return "a table";
    if (node->value.type == BR_OBJECT)
        return "an inline table";
    return node->value.type == BR_ARRAY ? "an array" : "a value";
}

bool br__toml_conflict(struct br_toml *toml, const struct br_toml_key *key, uint32_t node) {
    const struct br_toml_node *first = br__toml_node(toml, node);
    return br__toml_fail(toml, toml->reading->origin + key->offset,
                         "'%s' is already defined on line %" PRIu64 ", as %s",
                         br__text_excerpt(key->text, key->length).text,
                         br__reading_line_at(toml->reading, first->key.offset), describe(first));
}
