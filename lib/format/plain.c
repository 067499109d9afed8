/* The formats without structure: text, which must be UTF-8, and bytes, which must be readable. */
#include "base/utf8.h"
#include "format/format.h"

static struct br_error *read_text(struct br_reading *reading) {
    struct br_window *window = &reading->window;
    for (;;) {
        size_t valid = br__utf8_valid_prefix(window->text, window->length);
        size_t rest = window->length - valid;
        if (window->ended && !rest)
            return NULL;
        br__reading_advance(reading, valid);
        if (window->ended || rest >= 4) {
            br__reading_bad_byte(reading, 0);
            return NULL;
        }
        struct br_error *err = br__window_fill(window, rest + 1);
        if (err)
            return err;
    }
}

static struct br_error *read_bytes(struct br_reading *reading) {
    return br__window_drain(&reading->window);
}

const struct br_format br__text_format = {
    .name = "text",
    .media_types = {"text/plain"},
    .read = read_text,
    .is_utf8 = true,
};

const struct br_format br__bytes_format = {
    .name = "bytes",
    .media_types = {"application/octet-stream"},
    .read = read_bytes,
};
