/* The readers for JSON, JSON Lines and streams of JSON values. */
#include "base/utf8.h"
#include "format/format.h"
#include "format/json/json_stream.h"
#include "format/records.h"

enum { TREE_COST = 4 }; /* text and tree together, in sizes of the text, for usual documents */

static void visit_document(struct br_reading *reading, struct br_json_scan *scan, const char *end) {
    br__json_parse(scan, reading->origin, end, &reading->scratch->tree);
    if (scan->fault)
        br__json_explain(scan, reading, end, false);
    else
        reading->visitor->visit(reading->visitor, reading, reading->scratch->tree.values);
}

static struct br_error *read_with_values(struct br_reading *reading, struct br_json_scan *scan) {
    struct br_error *err = br__reading_hold_whole(reading, TREE_COST);
    if (!err)
        visit_document(reading, scan, reading->origin + reading->window.length);
    return err;
}

static void take_value(const struct br_json_stream *stream, const struct br_value *record) {
    struct br_reading *reading = stream->reading;
    if (br__reading_wants_values(reading))
        reading->visitor->visit(reading->visitor, reading, record);
    br__reading_end_record(reading, stream->length);
}

/* Reads the array that is next, and then the rest of the document. */
static void take_elements(struct br_json_stream *stream) {
    br__json_stream_enter(stream);
    for (const struct br_value *record; (record = br__json_stream_next(stream));)
        take_value(stream, record);
    br__json_stream_finish(stream);
}

/* An array streams, and anything else is one record. */
static struct br_error *read_as_records(struct br_reading *reading) {
    struct br_json_stream stream = {.reading = reading};
    if (br__json_stream_peek(&stream) == '[')
        take_elements(&stream);
    else if (!stream.failed)
        return read_with_values(reading, &stream.scan);
    return NULL;
}

/* Lets go of everything before `place`, noting the lines of the brackets still open. */
static void advance_to(struct br_reading *reading, struct br_json_scan *scan, const char *place) {
    const char *start = reading->origin;
    for (struct br_json_level *level = &scan->levels[1]; level <= &scan->levels[scan->comma_depth];
         level++) {
        if (level->offset == BR_JSON_GONE)
            continue;
        br__reading_advance(reading, (size_t)(start + level->offset - reading->origin));
        *level = (struct br_json_level){.offset = BR_JSON_GONE, .line = reading->position.line};
    }
    br__reading_advance(reading, (size_t)(place - reading->origin));
}

static bool is_inside_string_value(const struct br_json_scan *scan, const char *text) {
    if (scan->fault != BR_JSON_IN_STRING)
        return false;
    const char *before = scan->token;
    while (before > text && (unsigned char)before[-1] <= ' ')
        before--;
    return scan->closers[scan->depth] != '}' || before == text || before[-1] == ':';
}

/* Lets go of the sound part of a string. Its last byte stays, and becomes the opening quote. */
static void advance_in_string(struct br_reading *reading, struct br_json_scan *scan) {
    scan->comma_depth = scan->depth;
    advance_to(reading, scan, scan->at - 1);
    struct br_buf *storage = reading->window.storage;
    char *last = storage->data + (reading->origin - storage->data);
    /* The character that this byte ends has been counted, and the quote must not count again. */
    if (br__utf8_continues(*last))
        reading->position.column--;
    *last = '"';
}

/* Without values to keep, a document of any size streams, and so does a string in it. */
static struct br_error *read_document(struct br_reading *reading) {
    struct br_json_scan scan;
    if (reading->visitor && reading->visitor->only_fields)
        return read_as_records(reading);
    if (reading->visitor)
        return read_with_values(reading, &scan);

    struct br_window *window = &reading->window;
    size_t limit = br__reading_record_limit(reading);
    for (bool resume = false;;) {
        const char *end = window->text + window->length;
        /* A limit that was asked for holds with a schema and without. */
        if (reading->options->max_size &&
            window->offset + window->length > reading->options->max_size)
            return br__reading_limit_error("the document", (size_t)reading->options->max_size);
        br__json_scan(&scan, window->text, end, resume);
        if (window->ended || (scan.fault && end - scan.at > BR_JSON_LOOKAHEAD)) {
            if (scan.fault)
                br__json_explain(&scan, reading, end, false);
            return NULL;
        }
        if (is_inside_string_value(&scan, window->text)) {
            advance_in_string(reading, &scan);
            resume = true;
        } else if (scan.comma) {
            advance_to(reading, &scan, scan.comma);
            resume = true;
        }
        if (window->length > limit + BR_JSON_LOOKAHEAD) {
            br__reading_too_long(reading, 0, "a key, a number or a run of white space", limit);
            return NULL;
        }
        struct br_error *err = br__loan_raise(&reading->loan, 2 * window->length, reading->worker);
        if (err || (err = br__window_extend(window, limit + BR_JSON_LOOKAHEAD)))
            return err;
        reading->origin = window->text;
    }
}

/* Judges a scanned line that ends at `end`, before its line break. */
static void take_line(struct br_reading *reading, const struct br_json_scan *scan, const char *end,
                      size_t limit) {
    bool blank = scan->fault == BR_JSON_WANT_VALUE && scan->at == end && !scan->depth;
    size_t length = (size_t)(end - reading->origin);
    if (BR_UNLIKELY(length > limit))
        br__reading_too_long(reading, 0, "the line", limit);
    else if (blank)
        return;
    else if (scan->fault)
        br__json_explain(scan, reading, end, true);
    else if (br__reading_wants_values(reading))
        reading->visitor->visit(reading->visitor, reading, reading->scratch->tree.values);
    br__reading_end_record(reading, length > limit ? 0 : length);
}

BR_ALWAYS_INLINE void scan_line(struct br_reading *reading, struct br_json_scan *scan,
                                const char *end, bool resume) {
    if (br__reading_wants_values(reading))
        br__json_parse_line(scan, reading->origin, end, &reading->scratch->tree, resume);
    else
        br__json_scan_line(scan, reading->origin, end, resume);
}

/* Files that were joined leave their byte order marks at the starts of lines. */
BR_COLD static void scan_after_marks(struct br_reading *reading, struct br_json_scan *scan,
                                     const char *end) {
    const char *line = reading->origin;
    while (br__utf8_bom_length(reading->origin, (size_t)(end - reading->origin)))
        reading->origin += strlen(BR_UTF8_BOM);
    if (reading->origin > line)
        scan_line(reading, scan, end, false);
}

static size_t scan_lines(const struct br_record_format *format, struct br_reading *reading,
                         const struct br_block *block) {
    (void)format;
    struct br_json_scan scan;
    const char *line = block->text, *end = line + block->length;
    size_t limit = br__reading_record_limit(reading);
    while (line < block->text + block->stop) {
        reading->origin = line;
        scan_line(reading, &scan, end, line > block->text && !scan.fault);
        const char *line_end = scan.at;
        line = BR_LIKELY(*line_end == '\n')
                   ? line_end + 1
                   : line_end + br__records_line_after(line_end, (size_t)(end - line_end));
        if (scan.fault) {
            scan_after_marks(reading, &scan, end);
            for (line_end = line;
                 line_end > scan.at && (line_end[-1] == '\n' || line_end[-1] == '\r');)
                line_end--;
        }
        take_line(reading, &scan, line_end, limit);
        reading->position.line++;
    }
    return (size_t)(line - block->text);
}

static struct br_error *read_lines(struct br_reading *reading) {
    static const struct br_record_format lines = {.scan = scan_lines, .noun = "the line"};
    return br__records_read(&lines, reading);
}

static struct br_error *refuse_non_array(const char *at) {
    if (at)
        return br_error_new(BR_SYNTAX, "there is no array at %s", at);
    return br_error_new(BR_SYNTAX, "it is not an array; name the array of records with "
                                   "--at /its/key, or use --format json-stream");
}

static struct br_error *cut_array(struct br_reading *reading) {
    struct br_json_stream stream = {.reading = reading};
    const char *at = reading->cutter->at;
    bool is_found = br__json_stream_seek(&stream, at ? at : "");
    if (!is_found || br__json_stream_peek(&stream) != '[')
        return stream.failed ? NULL : refuse_non_array(at);
    take_elements(&stream);
    return NULL;
}

/* Nothing shows where the value after a broken one starts, so a fault ends the reading. */
static struct br_error *read_values(struct br_reading *reading) {
    struct br_json_stream stream = {.reading = reading};
    for (const struct br_value *record; (record = br__json_stream_next_root(&stream));)
        take_value(&stream, record);
    return NULL;
}

void br__json_parse_record(const struct br_frame *frame, struct br_reading *reading,
                           size_t length) {
    (void)frame;
    struct br_json_scan scan;
    visit_document(reading, &scan, reading->origin + length);
}

static const struct br_dialect dialects[] = {
    {".geojson", "application/geo+json"},          {".har", "application/json"},
    {".ipynb", "application/x-ipynb+json"},        {".jsonld", "application/ld+json"},
    {".webmanifest", "application/manifest+json"}, {0},
};

const struct br_format br__json_format = {
    .name = "json",
    .extensions = {".json"},
    .dialects = dialects,
    .media_types = {"application/json", "text/json", "+json"},
    .read = read_document,
    .is_utf8 = true,
    .has_values = true,
    .is_document = true,
    .cut = cut_array,
    .parse = br__json_parse_record,
    .records_are_json = true,
    .layout = BR_LAYOUT_JSON_ARRAY,
};

const struct br_format br__jsonl_format = {
    .name = "jsonl",
    .extensions = {".jsonl", ".ndjson"},
    .media_types = {"application/x-ndjson", "application/ndjson", "application/jsonl",
                    "application/x-jsonlines"},
    .read = read_lines,
    .is_utf8 = true,
    .has_records = true,
    .has_values = true,
    .cut = read_lines,
    .parse = br__json_parse_record,
    .records_are_json = true,
    .layout = BR_LAYOUT_JSON_LINES,
};

/* The line end after each record is enough. */
static const char *no_separator(const char *record, bool is_first) {
    (void)record, (void)is_first;
    return "";
}

const struct br_format br__json_stream_format = {
    .name = "json-stream",
    .media_types = {"application/stream+json"},
    .read = read_values,
    .is_utf8 = true,
    .has_records = true,
    .has_values = true,
    .cut = read_values,
    .parse = br__json_parse_record,
    .records_are_json = true,
    .layout = BR_LAYOUT_DOCUMENTS,
    .separator = no_separator,
};
