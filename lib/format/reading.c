#include "format/reading.h"

#include "base/error.h"
#include "base/text.h"
#include "format/address.h"

#define RECORD_LIMIT (64 * BR_MIB)
#define DOCUMENT_LIMIT (1 * BR_GIB)
/* Values keep their offsets in 32 bits. */
#define HIGHEST_LIMIT (4 * BR_GIB - BR_MIB)

void br__reading_problem(struct br_reading *reading, size_t offset, enum br_code code,
                         const char *pointer, const char *format, ...) {
    if (br__findings_full(&reading->findings)) {
        reading->findings.problem_count++;
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    struct br_error *problem = br__error_format(code, pointer, format, arguments);
    va_end(arguments);
    br__reading_place(reading, offset, problem);
}

static struct br_position position_at(const struct br_reading *reading, size_t offset) {
    if (br__findings_full(&reading->findings))
        return (struct br_position){0};
    if (reading->sheet)
        return (struct br_position){.line = reading->position.line + offset / BR_SHEET_COLUMNS,
                                    .column = offset % BR_SHEET_COLUMNS + 1};
    return br__position_after(reading->position, reading->origin, offset);
}

void br__reading_place(struct br_reading *reading, size_t offset, struct br_error *problem) {
    struct br_position at = position_at(reading, offset);
    if (reading->sheet)
        problem = br__error_in_sheet(problem, reading->sheet, at.line, at.column);
    else
        problem = br__error_at(problem, at.line, at.column);
    br__findings_add(&reading->findings, problem);
}

uint64_t br__reading_line_at(const struct br_reading *reading, size_t offset) {
    return position_at(reading, offset).line;
}

void br__reading_bad_byte(struct br_reading *reading, size_t offset) {
    const char *encoding = reading->encoding.name;
    if (reading->encoding.has_mark)
        br__reading_problem(reading, offset, BR_ENCODING, NULL,
                            "these bytes are not %s, which the byte order mark declares",
                            encoding ? encoding : "UTF-8");
    else if (encoding)
        br__reading_problem(reading, offset, BR_ENCODING, NULL,
                            "these bytes are not %s; is --encoding right?", encoding);
    else
        br__reading_problem(reading, offset, BR_ENCODING, NULL,
                            "byte 0x%02X is not UTF-8; name the file's encoding with --encoding",
                            (unsigned char)reading->origin[offset]);
}

void br__reading_advance(struct br_reading *reading, size_t count) {
    reading->position = br__position_after(reading->position, reading->window.text, count);
    br__window_drop(&reading->window, count);
    reading->origin = reading->window.text;
}

static size_t limit_or(const struct br_reading *reading, size_t usual) {
    uint64_t chosen = reading->options->max_size;
    return chosen ? (size_t)BR_MIN(chosen, HIGHEST_LIMIT) : usual;
}

size_t br__reading_record_limit(const struct br_reading *reading) {
    return limit_or(reading, RECORD_LIMIT);
}

size_t br__reading_document_limit(const struct br_reading *reading) {
    return limit_or(reading, DOCUMENT_LIMIT);
}

struct br_error *br__reading_limit_error(const char *what, size_t limit) {
    return br_error_new(BR_TOO_LARGE, "%s is longer than the limit of %s (--max-size)", what,
                        br__text_size(limit).text);
}

struct br_error *br__reading_depth_error(unsigned limit) {
    return br_error_new(BR_TOO_LARGE, "nesting is deeper than the limit of %u levels", limit);
}

void br__reading_too_long(struct br_reading *reading, size_t offset, const char *what,
                          size_t limit) {
    br__reading_place(reading, offset, br__reading_limit_error(what, limit));
}

void br__reading_too_deep(struct br_reading *reading, size_t offset, unsigned limit) {
    br__reading_place(reading, offset, br__reading_depth_error(limit));
}

struct br_error *br__reading_hold_whole(struct br_reading *reading, size_t cost) {
    struct br_window *window = &reading->window;
    size_t limit = br__reading_document_limit(reading);
    uint64_t size = reading->plain_file ? reading->plain_file->stamp.size : 0;
    uint64_t expected = size > window->offset ? size - window->offset : 0;
    struct br_error *err = NULL;
    while (!err && BR_MAX(expected, window->length) <= limit) {
        size_t wanted = expected >= window->length ? expected : BR_MIN(window->length * 2, limit);
        err = br__loan_raise(&reading->loan, (window->ended ? window->length : wanted) * cost,
                             reading->worker);
        reading->origin = window->text;
        if (window->ended)
            return err;
        if (!err)
            err = br__window_fill(window, wanted + 1);
    }
    return err ? err : br__reading_limit_error("the document", limit);
}
