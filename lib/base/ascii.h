/* Reading ASCII syntax out of text that is not terminated, whatever the locale. */
#ifndef BR_BASE_ASCII_H
#define BR_BASE_ASCII_H

#include <string.h>

#include "base/common.h"

static inline bool br__ascii_is_digit(char byte) {
    return (unsigned char)(byte - '0') < 10;
}

static inline bool br__ascii_is_letter(char byte) {
    return (unsigned char)((byte | 0x20) - 'a') < 26;
}

static inline bool br__ascii_is_alnum(char byte) {
    return br__ascii_is_letter(byte) || br__ascii_is_digit(byte);
}

static inline bool br__ascii_is_one_of(char byte, const char *set) {
    return byte && strchr(set, byte);
}

static inline bool br__ascii_is_alnum_or(char byte, const char *set) {
    return br__ascii_is_alnum(byte) || br__ascii_is_one_of(byte, set);
}

/** Moves *at past `word`, if that is what comes next. */
BR_ALWAYS_INLINE bool br__ascii_take(const char **at, const char *end, const char *word) {
    size_t length = strlen(word);
    if ((size_t)(end - *at) < length || memcmp(*at, word, length) != 0)
        return false;
    *at += length;
    return true;
}

static inline bool br__ascii_equals(const char *text, const char *end, const char *word) {
    return br__ascii_take(&text, end, word) && text == end;
}

/** The first of the bytes in `set`, or `end`. */
static inline const char *br__ascii_find(const char *text, const char *end, const char *set) {
    for (; *set && text < end; set++) {
        const char *found = memchr(text, *set, (size_t)(end - text));
        end = found ? found : end;
    }
    return end;
}

static inline const char *br__ascii_skip_digits(const char *text, const char *end) {
    while (text < end && br__ascii_is_digit(*text))
        text++;
    return text;
}

#endif
