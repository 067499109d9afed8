/*
 * JSON with comments and trailing commas. Each character of those becomes a space, and line ends
 * stay. What is left is plain JSON in which everything has the line and column that it had.
 */
#include "base/utf8.h"
#include "format/format.h"
#include "format/json/json.h"

/* A space may be shorter than the character that it replaces, so `out` may fall behind `at`. */
struct eraser {
    const char *at;
    char *out;
    const char *unclosed_comment; /* in the output */
};

static void keep(struct eraser *eraser, size_t length) {
    if (eraser->out != eraser->at)
        memmove(eraser->out, eraser->at, length);
    eraser->out += length;
    eraser->at += length;
}

/* A string that is not closed ends with its line, where the JSON reader refuses it. */
static size_t string_length(const char *start) {
    const char *p = start + 1;
    while (*(p += strcspn(p, "\"\\\r\n")) == '\\')
        p += p[1] ? 2 : 1;
    return (size_t)(p - start) + (*p == '"');
}

/* 0 if it is never closed. */
static size_t comment_length(const char *start) {
    if (start[1] == '/')
        return strcspn(start, "\r\n");
    for (const char *p = start + 2; (p = strchr(p, '*')); p++)
        if (p[1] == '/')
            return (size_t)(p + 2 - start);
    return 0;
}

/* False if it stops at a fault, which stays in the text. */
static bool erase_comment(struct eraser *eraser) {
    size_t length = comment_length(eraser->at);
    if (!length) {
        eraser->unclosed_comment = eraser->out;
        return false;
    }
    size_t valid = br__utf8_valid_prefix(eraser->at, length);
    for (const char *end = eraser->at + valid; eraser->at < end; eraser->at++) {
        if (*eraser->at == '\n' || *eraser->at == '\r')
            *eraser->out++ = *eraser->at;
        else if (!br__utf8_continues(*eraser->at))
            *eraser->out++ = ' ';
    }
    return valid == length;
}

/* Goes to the end of the text, or to a fault. */
static void erase_extras(struct eraser *eraser) {
    char last = '[', *last_place = eraser->out; /* of the token before */
    bool may_trail = false;                     /* that token is a comma which follows a value */
    for (;;) {
        keep(eraser, strspn(eraser->at, " \t\r\n"));
        char next = *eraser->at;
        if (next == '/' && (eraser->at[1] == '/' || eraser->at[1] == '*')) {
            if (!erase_comment(eraser))
                return;
            continue;
        }
        if (!next)
            return;
        if (may_trail && (next == ']' || next == '}'))
            *last_place = ' ';
        may_trail = next == ',' && !strchr("[{,:", last);
        last = next;
        last_place = eraser->out;
        keep(eraser, next == '"' ? string_length(eraser->at) : 1);
    }
}

/* An earlier fault comes first, since a lost quote can make "src/" and a star look like this. */
static void refuse_unclosed(struct br_reading *reading, const char *comment) {
    struct br_json_scan scan;
    const char *end = reading->origin + reading->window.length;
    br__json_scan(&scan, reading->origin, end, false);
    if (scan.at < comment)
        br__json_explain(&scan, reading, end, false);
    else
        br__reading_problem(reading, (size_t)(comment - reading->origin), BR_SYNTAX, NULL,
                            "this comment is never closed with */");
}

static struct br_error *read_as_json(struct br_reading *reading, br_read_fn *read_json) {
    struct br_window *window = &reading->window;
    struct br_error *err = br__reading_hold_whole(reading, 1);
    if (err)
        return err;
    struct eraser eraser = {.at = window->text, .out = br__window_edit(window)};
    erase_extras(&eraser);
    keep(&eraser, (size_t)(window->text + window->length - eraser.at));
    br__window_shorten(window, (size_t)(eraser.out - window->text));
    if (!eraser.unclosed_comment)
        return read_json(reading);
    refuse_unclosed(reading, eraser.unclosed_comment);
    return NULL;
}

static struct br_error *read_document(struct br_reading *reading) {
    return read_as_json(reading, br__json_format.read);
}

static struct br_error *cut_array(struct br_reading *reading) {
    return read_as_json(reading, br__json_format.cut);
}

static const struct br_file_name file_names[] = {
    {.pattern = "tsconfig*.json"},
    {.pattern = "jsconfig*.json"},
    {.pattern = "devcontainer.json"},
    {.pattern = ".devcontainer.json"},
    {.pattern = ".eslintrc.json"},
    {.pattern = "*.json", .folder = ".vscode"},
    {0},
};

const struct br_format br__jsonc_format = {
    .name = "jsonc",
    .extensions = {".jsonc"},
    .file_names = file_names,
    .media_types = {"application/jsonc"},
    .read = read_document,
    .is_utf8 = true,
    .has_values = true,
    .is_document = true,
    .cut = cut_array,
    .parse = br__json_parse_record,
    .records_are_json = true,
    .layout = BR_LAYOUT_JSON_ARRAY,
};
