#include "format/format.h"

#include <strings.h>

#include "base/error.h"
#include "base/utf8.h"

#define FORMAT(format) &(format),

static const struct br_format *const formats[] = {BR_FORMATS(FORMAT)};

const char *br_format_name(size_t index) {
    return index < BR_COUNT(formats) ? formats[index]->name : NULL;
}

const struct br_format *br__format_named(const char *name) {
    for (size_t i = 0; i < BR_COUNT(formats); i++)
        if (strcasecmp(formats[i]->name, name) == 0)
            return formats[i];
    return NULL;
}

const struct br_format *br__format_of(const char *path, size_t length) {
    const char *dot = memrchr(path, '.', length);
    size_t tail = dot ? (size_t)(path + length - dot) : 0;
    for (size_t i = 0; dot && i < BR_COUNT(formats); i++)
        for (const char *const *known = formats[i]->extensions; *known; known++)
            if (strncasecmp(*known, dot, tail) == 0 && !(*known)[tail])
                return formats[i];
    return &br__bytes_format;
}

const struct br_format *br__format_of_type(const char *type) {
    size_t length = type ? strcspn(type, "; \t") : 0;
    for (size_t i = 0; length && i < BR_COUNT(formats); i++) {
        /* Servers give these types to anything, so they promise nothing. */
        if (!formats[i]->extensions[0])
            continue;
        for (const char *const *known = formats[i]->media_types; *known; known++)
            if (length >= strlen(*known) &&
                strncasecmp(type + length - strlen(*known), *known, strlen(*known)) == 0)
                return formats[i];
    }
    return NULL;
}

#define WIDE(encoding)                                                                             \
    "starts with a " encoding " byte order mark; read it with --encoding " encoding
#define PACKED(name, extension) "is " name " data; end its name, or its --format, with " extension

/* Only to word the error: these files are refused, never converted or unpacked on a guess. */
static struct br_error *refuse_other_content(const struct br_window *window) {
    static const struct {
        const char *mark;
        size_t length;
        const char *words;
    } marks[] = {
        {"\xff\xfe\0\0", 4, WIDE("UTF-32")},
        {"\0\0\xfe\xff", 4, WIDE("UTF-32")},
        {"\xff\xfe", 2, WIDE("UTF-16")},
        {"\xfe\xff", 2, WIDE("UTF-16")},
        {"\x1f\x8b", 2, PACKED("gzip", ".gz")},
        {"\x28\xb5\x2f\xfd", 4, PACKED("zstd", ".zst")},
        {"PK\3\4", 4, "is a zip archive, such as a spreadsheet, and not text"},
    };
    for (size_t i = 0; i < BR_COUNT(marks); i++)
        if (window->text[0] == marks[i].mark[0] && window->length >= marks[i].length &&
            memcmp(window->text, marks[i].mark, marks[i].length) == 0)
            return br__error_at(br_error_new(BR_ENCODING, "%s", marks[i].words), 1, 1);
    return NULL;
}

struct br_error *br__format_begin(const struct br_format *format, struct br_reading *reading) {
    struct br_window *window = &reading->window;
    struct br_error *err = br__window_fill(window, 4);
    if (!err && format->is_utf8) {
        if (!reading->options->encoding)
            err = refuse_other_content(window);
        br__window_drop(window, br__utf8_bom_length(window->text, window->length));
    }
    reading->origin = window->text;
    reading->position = BR_POSITION_START;
    return err;
}

void br__format_read(const struct br_format *format, struct br_reading *reading) {
    struct br_error *err = br__format_begin(format, reading);
    br__findings_add(&reading->findings, err ? err : format->read(reading));
}

void br__format_cut(const struct br_format *format, struct br_reading *reading) {
    struct br_error *err = NULL;
    if (!format->cut)
        err = br_error_new(BR_UNSUPPORTED,
                           "it would be read as %s, which has no records; see --format",
                           format->name);
    else if (reading->cutter->at && format->layout != BR_LAYOUT_JSON_ARRAY)
        err = br_error_new(BR_UNSUPPORTED, "--at applies to JSON, and this is %s", format->name);
    else
        err = br__format_begin(format, reading);
    /* A table's reader begins by itself, once it has found the header. */
    if (!err && (format->layout == BR_LAYOUT_ROWS ||
                 reading->cutter->begin(reading->cutter, reading, (struct br_frame){.head = ""})))
        err = format->cut(reading);
    br__findings_add(&reading->findings, err);
}
