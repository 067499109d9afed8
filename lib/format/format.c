#include "format/format.h"

#include <batchrun/outcome.h>

#include <strings.h>

#include "base/error.h"

#define FORMAT(format) &(format),

static const struct br_format *const formats[] = {BR_FORMATS(FORMAT)};
_Static_assert(BR_COUNT(formats) <= BR_MAX_FORMATS, "a summary counts the items of each format");

const char *br_format_name(size_t index) {
    return index < BR_COUNT(formats) ? formats[index]->name : NULL;
}

const struct br_format *br__format_named(const char *name) {
    for (size_t i = 0; i < BR_COUNT(formats); i++)
        if (strcasecmp(formats[i]->name, name) == 0)
            return formats[i];
    return NULL;
}

/* A part of a path. */
struct part {
    const char *text;
    size_t length;
};

static bool is_spelled(struct part part, const char *word) {
    return strncasecmp(word, part.text, part.length) == 0 && !word[part.length];
}

/* What follows the last slash. */
static struct part last_name(const char *path, size_t length) {
    const char *slash = memrchr(path, '/', length), *start = slash ? slash + 1 : path;
    return (struct part){start, (size_t)(path + length - start)};
}

static struct part extension_of(struct part name) {
    const char *end = name.text + name.length, *dot = memrchr(name.text, '.', name.length);
    return dot ? (struct part){dot, (size_t)(end - dot)} : (struct part){end, 0};
}

static bool fits_pattern(struct part name, const char *pattern) {
    for (; *pattern && *pattern != '*'; pattern++, name.text++, name.length--)
        if (!name.length || (*name.text | 0x20) != *pattern)
            return false;
    if (!*pattern)
        return !name.length;
    size_t tail = strlen(++pattern);
    return name.length >= tail &&
           is_spelled((struct part){name.text + name.length - tail, tail}, pattern);
}

static bool is_in_folder(const char *path, struct part name, const char *folder) {
    size_t length = strlen(folder);
    if ((size_t)(name.text - path) <= length)
        return false;
    struct part parent = {name.text - 1 - length, length};
    return (parent.text == path || parent.text[-1] == '/') && is_spelled(parent, folder);
}

/* Every file comes by here, so the first letter alone rules out most patterns. */
BR_ALWAYS_INLINE bool has_file_name(const struct br_format *format, const char *path,
                                    struct part name) {
    if (!format->file_names || !name.length)
        return false;
    for (const struct br_file_name *known = format->file_names; known->pattern; known++) {
        if (*known->pattern != '*' && *known->pattern != (*name.text | 0x20))
            continue;
        if ((!known->folder || is_in_folder(path, name, known->folder)) &&
            fits_pattern(name, known->pattern))
            return true;
    }
    return false;
}

static const struct br_dialect *find_dialect(const struct br_format *format,
                                             struct part extension) {
    for (const struct br_dialect *known = format->dialects; known && known->extension; known++)
        if (is_spelled(extension, known->extension))
            return known;
    return NULL;
}

static const struct br_format *format_of_extension(struct part extension) {
    for (size_t i = 0; i < BR_COUNT(formats); i++)
        for (const char *const *known = formats[i]->extensions; *known; known++)
            if (is_spelled(extension, *known))
                return formats[i];
    for (size_t i = 0; i < BR_COUNT(formats); i++)
        if (find_dialect(formats[i], extension))
            return formats[i];
    return &br__bytes_format;
}

const struct br_format *br__format_of(const char *path, size_t length) {
    struct part name = last_name(path, length);
    for (size_t i = 0; i < BR_COUNT(formats); i++)
        if (has_file_name(formats[i], path, name))
            return formats[i];
    return format_of_extension(extension_of(name));
}

const char *br__format_media_type(const struct br_format *format, const char *path) {
    struct part name = last_name(path, strlen(path)), extension = extension_of(name);
    /* A server knows such a file only by its extension. */
    if (has_file_name(format, path, name))
        return format_of_extension(extension)->media_types[0];
    const struct br_dialect *dialect = find_dialect(format, extension);
    return dialect ? dialect->media_type : format->media_types[0];
}

/* The length of the format's type with which the first `length` bytes of `type` end, or 0. */
static size_t match_type(const struct br_format *format, const char *type, size_t length) {
    /* Servers give these types to anything, so they promise nothing. */
    if (format == &br__text_format || format == &br__bytes_format)
        return 0;
    for (const char *const *known = format->media_types; *known; known++) {
        size_t size = strlen(*known);
        if (length >= size && strncasecmp(type + length - size, *known, size) == 0)
            return size;
    }
    return 0;
}

const struct br_format *br__format_of_type(const char *type) {
    size_t length = type ? strcspn(type, "; \t") : 0, longest = 0;
    const struct br_format *best = NULL;
    for (size_t i = 0; length && i < BR_COUNT(formats); i++) {
        size_t matched = match_type(formats[i], type, length);
        if (matched > longest) {
            longest = matched;
            best = formats[i];
        }
    }
    return best;
}

#define PACKED(name, extension) "is " name " data; end its name, or its --format, with " extension

/* Only to word the error: these files are refused, never unpacked on a guess. */
static struct br_error *refuse_other_content(const struct br_window *window) {
    static const struct {
        const char *mark;
        size_t length;
        const char *words;
    } marks[] = {
        /* Only four bytes are sure to have been read. */
        {"\x1f\x8b", 2, PACKED("gzip", ".gz")},
        {"\x28\xb5\x2f\xfd", 4, PACKED("zstd", ".zst")},
        {"\3757zX", 4, PACKED("xz", ".xz")},
        {"PK\3\4", 4, "is a zip archive, such as a spreadsheet, and not text"},
    };
    for (size_t i = 0; i < BR_COUNT(marks); i++)
        if (window->text[0] == marks[i].mark[0] && window->length >= marks[i].length &&
            memcmp(window->text, marks[i].mark, marks[i].length) == 0)
            return br__error_at(br_error_new(BR_ENCODING, "%s", marks[i].words), 1, 1);
    return NULL;
}

static struct br_error *begin_text(const struct br_format *format, struct br_reading *reading) {
    const char *named = reading->encoding.name;
    struct br_error *err = named ? NULL : refuse_other_content(&reading->window);
    if (!err)
        err = br__decode_window(&reading->window, named, &reading->scratch->tools,
                                &reading->encoding);
    const char *found = reading->encoding.name;
    if (err || !found)
        return err;
    reading->plain_file = NULL;
    if (named || !format->demands_utf8)
        return NULL;
    return br__error_at(
        br_error_new(BR_ENCODING,
                     "is %s, but %s must be UTF-8; to read it anyway, add --encoding %s", found,
                     format->name, found),
        1, 1);
}

struct br_error *br__format_begin(const struct br_format *format, struct br_reading *reading) {
    struct br_window *window = &reading->window;
    struct br_error *err = br__window_fill(window, 4);
    if (!err && format->is_utf8)
        err = begin_text(format, reading);
    reading->origin = window->text;
    reading->position = BR_POSITION_START;
    return err;
}

void br__format_read(const struct br_format *format, struct br_reading *reading) {
    struct br_error *err = br__format_begin(format, reading);
    br__findings_add(&reading->findings, err ? err : format->read(reading));
}

static struct br_error *cut(const struct br_format *format, struct br_reading *reading) {
    if (!format->cut)
        return br_error_new(BR_UNSUPPORTED,
                            "it would be read as %s, which has no records; see --format",
                            format->name);
    if (reading->cutter->at && format->layout != BR_LAYOUT_JSON_ARRAY)
        return br_error_new(BR_UNSUPPORTED, "--at applies to JSON, and this is %s", format->name);
    struct br_error *err = br__format_begin(format, reading);
    /* A table's reader begins by itself, once it has found the header. */
    if (!err && (format->layout == BR_LAYOUT_ROWS ||
                 reading->cutter->begin(reading->cutter, reading, (struct br_frame){.head = ""})))
        err = format->cut(reading);
    return err;
}

void br__format_cut(const struct br_format *format, struct br_reading *reading) {
    br__findings_add(&reading->findings, cut(format, reading));
}
