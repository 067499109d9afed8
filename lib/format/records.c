#include "format/records.h"

#include "base/vector.h"

size_t br__records_line_after(const char *text, size_t length) {
    for (size_t at = 0; at < length; at += BR_VECTOR) {
        unsigned ends = br__vector_either(text + at, '\n', '\r');
        if (!ends)
            continue;
        at += br__bits_first(ends);
        if (at < length)
            return BR_MIN(at + 1 + (text[at] == '\r' && text[at + 1] == '\n'), length);
    }
    return length;
}

struct br_block br__records_block(const struct br_window *window) {
    size_t length = window->length;
    if (!window->ended && length) {
        /* A CR at the very end may be half of a CRLF. */
        length -= window->text[length - 1] == '\r';
        const char *lf = memrchr(window->text, '\n', length);
        const char *line = lf ? lf + 1 : window->text;
        const char *cr = memrchr(line, '\r', (size_t)(window->text + length - line));
        length = (size_t)((cr ? cr + 1 : line) - window->text);
    }
    return (struct br_block){window->text, length, length, window->ended};
}

/* Passes over one line of any length, without holding it. */
static struct br_error *skip_line(struct br_reading *reading) {
    struct br_window *window = &reading->window;
    for (;;) {
        struct br_block block = br__records_block(window);
        if (block.length || block.last) {
            br__window_drop(window, br__records_line_after(block.text, block.length));
            reading->position.line++;
            return NULL;
        }
        br__window_drop(window, window->length ? window->length - 1 : 0);
        struct br_error *err = br__window_fill(window, window->length + 1);
        if (err)
            return err;
    }
}

struct br_error *br__records_read_until(const struct br_record_format *format,
                                        struct br_reading *reading, uint64_t stop) {
    struct br_window *window = &reading->window;
    size_t limit = br__reading_record_limit(reading);
    /* A scan may hold several records back, and tests the limit for each of them itself. */
    size_t most_held = BR_MAX(limit, BR_MIB);
    struct br_error *err = NULL;
    while (!err && window->offset < stop) {
        struct br_block block = br__records_block(window);
        block.stop = (size_t)BR_MIN(block.length, stop - window->offset);
        if (block.length)
            br__window_drop(window, format->scan(format, reading, &block));
        if (window->ended || window->offset >= stop)
            break;
        if (window->length <= most_held + 1) {
            err = br__window_extend(window, most_held + 1);
            continue;
        }
        reading->origin = window->text;
        br__reading_too_long(reading, 0, format->noun, limit);
        br__reading_end_record(reading, 0);
        err = skip_line(reading);
    }
    return err;
}
