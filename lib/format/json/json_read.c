/* The readers for JSON and JSON Lines. */
#include "format/format.h"
#include "format/json/json.h"
#include "format/records.h"

enum { TREE_COST = 4 }; /* text and tree together, in sizes of the text, for usual documents */

static struct br_error *read_with_values(struct br_reading *reading, struct br_json_scan *scan) {
    struct br_error *err = br__reading_hold_whole(reading, TREE_COST);
    if (err)
        return err;
    const char *end = reading->origin + reading->window.length;
    br__json_parse(scan, reading->origin, end, &reading->scratch->tree);
    if (scan->fault)
        br__json_explain(scan, reading, end, false);
    else
        reading->visitor->visit(reading->visitor, reading, reading->scratch->tree.values);
    return NULL;
}

/* Lets go of everything before the last comma, noting the lines of the brackets still open. */
static void advance_to_comma(struct br_reading *reading, struct br_json_scan *scan) {
    const char *start = reading->origin;
    for (struct br_json_level *level = &scan->levels[1]; level <= &scan->levels[scan->comma_depth];
         level++) {
        if (level->offset == BR_JSON_GONE)
            continue;
        br__reading_advance(reading, (size_t)(start + level->offset - reading->origin));
        *level = (struct br_json_level){.offset = BR_JSON_GONE, .line = reading->position.line};
    }
    br__reading_advance(reading, (size_t)(scan->comma - reading->origin));
}

/* Without values to keep, a document of any size streams, from comma to comma. */
struct br_error *br__json_read(struct br_reading *reading) {
    struct br_json_scan scan;
    if (reading->visitor)
        return read_with_values(reading, &scan);

    struct br_window *window = &reading->window;
    size_t limit = br__reading_document_limit(reading);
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
        if (scan.comma) {
            advance_to_comma(reading, &scan);
            resume = true;
        }
        if (window->length > limit + BR_JSON_LOOKAHEAD) {
            br__reading_too_long(reading, 0, "one value", limit);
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
    else if (reading->visitor)
        reading->visitor->visit(reading->visitor, reading, reading->scratch->tree.values);
    br__reading_end_record(reading, reading->origin, length > limit ? 0 : length);
}

static size_t scan_lines(const struct br_record_format *format, struct br_reading *reading,
                         const struct br_block *block) {
    (void)format;
    struct br_json_scan scan;
    const char *line = block->text, *end = line + block->length;
    size_t limit = br__reading_record_limit(reading);
    while (line < block->text + block->stop) {
        reading->origin = line;
        if (reading->visitor)
            br__json_parse_line(&scan, line, end, &reading->scratch->tree);
        else
            br__json_scan_line(&scan, line, end);
        const char *line_end = scan.at;
        line = BR_LIKELY(*line_end == '\n')
                   ? line_end + 1
                   : line_end + br__records_line_after(line_end, (size_t)(end - line_end));
        if (scan.fault)
            for (line_end = line;
                 line_end > scan.at && (line_end[-1] == '\n' || line_end[-1] == '\r');)
                line_end--;
        take_line(reading, &scan, line_end, limit);
        reading->position.line++;
    }
    return (size_t)(line - block->text);
}

struct br_error *br__jsonl_read(struct br_reading *reading) {
    static const struct br_record_format lines = {.scan = scan_lines, .noun = "the line"};
    return br__records_read(&lines, reading);
}
