#include "format/checksums.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "stream/decode.h"
#include "stream/file.h"
#include "stream/window.h"

#define LONGEST_LINE (64 * BR_KIB)
#define SIGNED_MESSAGE "-----BEGIN PGP SIGNED MESSAGE-----"

/* Where a line stands in a list that may be clearsigned (RFC 4880, section 7). */
enum part { UNSIGNED, OUTSIDE_SIGNED_TEXT, ARMOR_HEADERS, SIGNED_TEXT };

struct fields {
    const char *hex, *name;
    size_t hex_length, name_length;
    enum br_hash hash;
};

static size_t hex_run(const char *text, const char *end) {
    const char *p = text;
    while (p < end && br__text_hex_digit(*p) >= 0)
        p++;
    return (size_t)(p - text);
}

/* "SHA256 (name) = hex". The name may hold anything, so the end is found from the right. */
static bool split_tagged(const char *line, const char *end, struct fields *fields) {
    const char *open = memchr(line, '(', (size_t)(end - line));
    const char *close = open ? memrchr(open, ')', (size_t)(end - open)) : NULL;
    if (!close || open == line)
        return false;
    const char *equals = close + 1 + (close[1] == ' ');
    if (equals >= end || *equals != '=')
        return false;
    fields->hash = br__hash_named(line, (size_t)(open - line) - (open[-1] == ' '));
    fields->name = open + 1;
    fields->name_length = (size_t)(close - fields->name);
    fields->hex = equals + 1 + (equals + 1 < end && equals[1] == ' ');
    fields->hex_length = hex_run(fields->hex, end);
    return fields->hash < BR_HASH_COUNT && fields->hex_length == 2 * br__hash_size(fields->hash) &&
           fields->hex + fields->hex_length == end;
}

/* "hex  name", "hex *name" or "hex name". */
static bool split_plain(const char *line, const char *end, struct fields *fields) {
    *fields = (struct fields){.hex = line, .hex_length = hex_run(line, end)};
    while (fields->hash < BR_HASH_COUNT && 2 * br__hash_size(fields->hash) != fields->hex_length)
        fields->hash++;
    const char *gap = line + fields->hex_length;
    if (fields->hash == BR_HASH_COUNT || end - gap < 2 || (*gap != ' ' && *gap != '\t'))
        return false;
    fields->name = gap + 1 + (gap[1] == ' ' || gap[1] == '*');
    fields->name_length = (size_t)(end - fields->name);
    return true;
}

static bool unescape(char *name) {
    char *out = name;
    for (const char *p = name; *p; p++) {
        if (*p != '\\')
            *out++ = *p;
        else if (*++p == 'n')
            *out++ = '\n';
        else if (*p == 'r')
            *out++ = '\r';
        else if (*p == '\\')
            *out++ = '\\';
        else
            return false;
    }
    *out = '\0';
    return true;
}

static struct br_error *add_line(struct br_checksums *checksums, struct br_buf *lines,
                                 const char *line, const char *end) {
    while (line < end && (*line == ' ' || *line == '\t'))
        line++;
    if (line == end || *line == '#')
        return NULL;
    bool escaped = *line == '\\';
    struct fields fields;
    if ((split_plain(line + escaped, end, &fields) || split_tagged(line + escaped, end, &fields)) &&
        fields.name_length) {
        char *name = br__arena_copy(&checksums->arena, fields.name, fields.name_length);
        unsigned char *digest = br__arena_alloc(&checksums->arena, fields.hex_length / 2);
        if (!name || !digest)
            return br_error_no_memory();
        for (size_t i = 0; i < fields.hex_length; i += 2)
            digest[i / 2] = (unsigned char)((unsigned)br__text_hex_digit(fields.hex[i]) << 4 |
                                            (unsigned)br__text_hex_digit(fields.hex[i + 1]));
        struct br_checksum checksum = {.name = name, .digest = digest, .hash = fields.hash};
        br__buf_add(lines, &checksum, sizeof checksum);
        if (!escaped || unescape(name))
            return br__buf_error(lines);
    }
    return br_error_new(BR_USAGE, "expected an MD5 or SHA digest and a file name, found '%s'",
                        br__text_excerpt(line, (size_t)(end - line)).text);
}

static bool is_line(const char *line, const char *end, const char *text) {
    while (end > line && (end[-1] == ' ' || end[-1] == '\t'))
        end--;
    return (size_t)(end - line) == strlen(text) && memcmp(line, text, strlen(text)) == 0;
}

/* Moves on to the part that a line is in. Gives where its text starts, or NULL if it has none. */
static const char *unwrap_line(enum part *part, const char *line, const char *end) {
    switch (*part) {
    case UNSIGNED:
        return line;
    case ARMOR_HEADERS:
        if (is_line(line, end, ""))
            *part = SIGNED_TEXT;
        return NULL;
    case SIGNED_TEXT:
        if (!is_line(line, end, "-----BEGIN PGP SIGNATURE-----"))
            return end - line >= 2 && memcmp(line, "- ", 2) == 0 ? line + 2 : line;
        *part = OUTSIDE_SIGNED_TEXT;
        return NULL;
    default:
        if (is_line(line, end, SIGNED_MESSAGE))
            *part = ARMOR_HEADERS;
        return NULL;
    }
}

/* Where NULs part the lines, a name may hold line breaks, and the list cannot be clearsigned. */
static enum part first_part(const struct br_window *window, char separator) {
    const char *mark = memmem(window->text, window->length, SIGNED_MESSAGE, strlen(SIGNED_MESSAGE));
    bool is_signed = separator && mark && (mark == window->text || mark[-1] == '\n');
    return is_signed ? OUTSIDE_SIGNED_TEXT : UNSIGNED;
}

static char line_separator(const struct br_window *window) {
    if (memchr(window->text, '\0', window->length))
        return '\0';
    return memchr(window->text, '\n', window->length) ? '\n' : '\r';
}

static struct br_error *read_lines(struct br_checksums *checksums, struct br_window *window,
                                   struct br_buf *lines) {
    struct br_error *err = br__window_fill(window, LONGEST_LINE);
    char separator = line_separator(window);
    enum part part = first_part(window, separator);
    for (uint64_t number = 1; !err && window->length; number++) {
        const char *line = window->text, *end = memchr(line, separator, window->length);
        br__window_drop(window, end ? (size_t)(end + 1 - line) : window->length);
        end = end ? end : window->text;
        end -= separator == '\n' && end > line && end[-1] == '\r';
        line = unwrap_line(&part, line, end);
        if (line)
            err = br_error_wrap(add_line(checksums, lines, line, end), "line %" PRIu64, number);
        if (!err)
            err = br__window_fill(window, LONGEST_LINE);
    }
    if (!err && (part == ARMOR_HEADERS || part == SIGNED_TEXT))
        return br_error_new(BR_USAGE, "it is cut short: its PGP signature is missing");
    return err || lines->length ? err : br_error_new(BR_USAGE, "it lists no files");
}

struct br_error *br__checksums_load(struct br_checksums *checksums, const char *path) {
    struct br_file file;
    struct br_buf storage = {0}, lines = {0};
    struct br_tools tools = {0};
    struct br_error *err = br__file_open_any(&file, path, NULL);
    if (!err) {
        struct br_window window = br__window_over(&file.stream, &storage);
        err = br__decode_window(&window, NULL, &tools, &(struct br_encoding){0});
        if (!err)
            err = read_lines(checksums, &window, &lines);
    }
    checksums->lines = (void *)lines.data;
    checksums->count = lines.length / sizeof *checksums->lines;
    br__buf_release(&storage);
    br__tools_release(&tools);
    br__file_close(&file);
    return br_error_wrap(err, "cannot use the checksum list '%s'", path);
}

void br__checksums_release(struct br_checksums *checksums) {
    free(checksums->lines);
    br__arena_release(&checksums->arena);
    *checksums = (struct br_checksums){0};
}
