#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <openssl/evp.h>
#include <stdio.h>

#include "base/utf8.h"

enum { LONGEST_TYPO = 64 };

/* Characters that a terminal acts on, or that reorder what it shows. */
static bool is_control(uint32_t c) {
    return c < 0x20 || (c >= 0x7f && c < 0xa0) || (c >= 0x2028 && c <= 0x202e) ||
           (c >= 0x2066 && c <= 0x2069);
}

/* Valid in JSON, and clear on a terminal. */
static void add_escape(struct br_buf *out, uint32_t c) {
    static const char plain[] = "\n\r\t\"\\", letters[] = "nrt\"\\";
    const char *found = c && c < 0x80 ? strchr(plain, (int)c) : NULL;
    if (found)
        br__buf_add(out, (char[]){'\\', letters[found - plain]}, 2);
    else
        br__buf_printf(out, "\\u%04" PRIx32, c);
}

static bool add_escaped(struct br_buf *out, const char *text, size_t length, bool json) {
    bool exact = true;
    size_t copied = 0;
    for (size_t at = 0; at < length;) {
        unsigned char byte = (unsigned char)text[at];
        if (byte >= 0x20 && byte < 0x7f && !(json && (byte == '"' || byte == '\\'))) {
            at++;
            continue;
        }
        size_t size = byte < 0x80 ? 1 : br__utf8_sequence(text + at, length - at);
        uint32_t c = size ? br__utf8_decode(text + at, size) : 0;
        if (size > 1 && !is_control(c)) {
            at += size;
            continue;
        }
        br__buf_add(out, text + copied, at - copied);
        if (size)
            add_escape(out, c);
        else if (json)
            br__buf_add_text(out, BR_UTF8_REPLACEMENT);
        else
            br__buf_printf(out, "\\x%02x", byte);
        exact = exact && size;
        copied = at += BR_MAX(size, 1);
    }
    if (copied < length) /* an empty buffer's text is NULL */
        br__buf_add(out, text + copied, length - copied);
    return exact;
}

/* Whether any of the eight bytes is a quote, a backslash or no printable ASCII character. */
static bool has_special_byte(uint64_t word) {
    const uint64_t ones = 0x0101010101010101;
    uint64_t below_space = word - ones * ' ', above_tilde = (word + ones) | word;
    uint64_t quotes = (word ^ ones * '"') - ones, backslashes = (word ^ ones * '\\') - ones;
    return (below_space | above_tilde | quotes | backslashes) & ones * 0x80;
}

/* Nearly all strings are short and need no escape. False if this one may, and then `to` is junk. */
static bool copy_if_plain(char *to, const char *text, size_t length) {
    uint64_t word;
    if (length >= sizeof word) {
        /* The last word overlaps the one before it. */
        for (size_t at = 0; at < length; at += sizeof word) {
            size_t start = BR_MIN(at, length - sizeof word);
            memcpy(&word, text + start, sizeof word);
            memcpy(to + start, &word, sizeof word);
            if (has_special_byte(word))
                return false;
        }
        return true;
    }
    word = 0x0101010101010101 * 'a';
    for (size_t at = 0; at < length; at++)
        word = word << 8 | (unsigned char)(to[at] = text[at]);
    return !has_special_byte(word);
}

bool br__text_add_json(struct br_buf *out, const char *text, size_t length) {
    if (br__buf_reserve(out, length + 2) &&
        copy_if_plain(out->data + out->length + 1, text, length)) {
        out->data[out->length] = out->data[out->length + length + 1] = '"';
        out->length += length + 2;
        return true;
    }
    br__buf_add_char(out, '"');
    bool exact = add_escaped(out, text, length, true);
    br__buf_add_char(out, '"');
    return exact;
}

void br__text_add_as_utf8(struct br_buf *out, const char *text, size_t length) {
    for (size_t at = 0; at < length; at++) {
        size_t valid = br__utf8_valid_prefix(text + at, length - at);
        br__buf_add(out, text + at, valid);
        at += valid;
        if (at < length)
            br__buf_add_text(out, BR_UTF8_REPLACEMENT);
    }
}

void br__text_add_on_one_line(struct br_buf *out, const char *text, size_t length) {
    size_t start = out->length;
    br__buf_add(out, text, length);
    for (const char *mark = "\n\r"; out->length > start && *mark; mark++)
        for (char *at = out->data + start, *end = out->data + out->length;
             (at = memchr(at, *mark, (size_t)(end - at)));)
            *at = ' ';
}

char *br_text_printable(const char *text) {
    struct br_buf out = {0};
    add_escaped(&out, text, strlen(text), false);
    return br__buf_take(&out);
}

void br__text_add_percent_encoded(struct br_buf *out, const char *text, size_t length,
                                  const char *kept) {
    for (size_t i = 0; i < length; i++) {
        unsigned char byte = (unsigned char)text[i];
        if ((byte < 0x80 && isalnum(byte)) || (byte && strchr(kept, byte)))
            br__buf_add_char(out, text[i]);
        else
            br__buf_printf(out, "%%%02X", byte);
    }
}

void br__text_add_percent_decoded(struct br_buf *out, const char *text, size_t length) {
    for (size_t i = 0; i < length; i++) {
        char byte = text[i];
        if (byte == '%' && length - i >= 3 && br__text_hex_digit(text[i + 1]) >= 0 &&
            br__text_hex_digit(text[i + 2]) >= 0) {
            byte = (char)(br__text_hex_digit(text[i + 1]) * 16 + br__text_hex_digit(text[i + 2]));
            i += 2;
        }
        br__buf_add_char(out, byte);
    }
}

void br__text_add_base64(struct br_buf *out, const char *bytes, size_t length) {
    if (br__buf_reserve(out, length / 3 * 4 + 4))
        out->length += (size_t)EVP_EncodeBlock((unsigned char *)out->data + out->length,
                                               (const unsigned char *)bytes, (int)length);
}

static bool is_printable(const char *text) {
    for (size_t size; *text; text += size) {
        size = *text & 0x80 ? br__utf8_sequence(text, 4) : 1;
        if (!size || is_control(br__utf8_decode(text, size)))
            return false;
    }
    return true;
}

void br__text_add_shell(struct br_buf *out, const char *text) {
    static const char plain[] =
        "%+,-./0123456789:@ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz";
    if (*text && !text[strspn(text, plain)]) {
        br__buf_add_text(out, text);
        return;
    }
    bool printable = is_printable(text);
    br__buf_add_text(out, printable ? "'" : "$'");
    for (; *text; text++) {
        if (printable && *text == '\'')
            br__buf_add_text(out, "'\\''");
        else if (printable || (*text >= ' ' && *text < 0x7f && *text != '\'' && *text != '\\'))
            br__buf_add_char(out, *text);
        else
            br__buf_printf(out, "\\%03o", (unsigned char)*text);
    }
    br__buf_add_char(out, '\'');
}

struct br_excerpt br__text_excerpt(const char *text, size_t length) {
    struct br_excerpt excerpt = {0};
    size_t kept = br__utf8_clip(text, length, sizeof excerpt.text - sizeof "...");
    for (size_t i = 0; i < kept; i++)
        excerpt.text[i] = (char)(text[i] ? text[i] : ' ');
    if (kept < length)
        memcpy(excerpt.text + kept, "...", sizeof "...");
    return excerpt;
}

struct br_excerpt br__text_size(uint64_t bytes) {
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB"};
    size_t unit = 0;
    for (; bytes && bytes % 1024 == 0 && unit + 1 < BR_COUNT(units); unit++)
        bytes /= 1024;
    struct br_excerpt size;
    snprintf(size.text, sizeof size.text, "%" PRIu64 " %s", bytes, units[unit]);
    return size;
}

struct br_excerpt br__text_duration(uint64_t ms) {
    struct br_excerpt duration;
    if (ms % 1000 == 0)
        snprintf(duration.text, sizeof duration.text, "%" PRIu64 " s", ms / 1000);
    else
        snprintf(duration.text, sizeof duration.text, "%" PRIu64 " ms", ms);
    return duration;
}

static bool same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

size_t br_text_typo_distance(const char *typed, size_t typed_length, const char *known,
                             size_t known_length) {
    if (typed_length > LONGEST_TYPO || known_length > LONGEST_TYPO)
        return SIZE_MAX;
    size_t rows[3][LONGEST_TYPO + 1] = {0};
    for (size_t i = 0; i <= typed_length; i++) {
        size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        for (size_t j = 0; j <= known_length; j++) {
            if (!i || !j) {
                row[j] = i + j;
                continue;
            }
            size_t replaced = above[j - 1] + !same_letter(typed[i - 1], known[j - 1]);
            row[j] = BR_MIN(replaced, BR_MIN(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && same_letter(typed[i - 1], known[j - 2]) &&
                same_letter(typed[i - 2], known[j - 1]))
                row[j] = BR_MIN(row[j], two_above[j - 2] + 1);
        }
    }
    size_t distance = rows[typed_length % 3][known_length];
    return distance * 3 <= BR_MAX(typed_length, known_length) ? distance : SIZE_MAX;
}
