/* JSON (RFC 8259). json.c only finds where a text stops being JSON; json_fault.c says why. */
#ifndef BR_FORMAT_JSON_JSON_H
#define BR_FORMAT_JSON_JSON_H

#include "format/json/json_stops.h"
#include "format/reading.h"

enum br_json_fault {
    BR_JSON_FINE,
    BR_JSON_WANT_VALUE,
    BR_JSON_WANT_KEY,
    BR_JSON_WANT_COLON,
    BR_JSON_WANT_COMMA, /* or the closing bracket */
    BR_JSON_WANT_END,
    BR_JSON_IN_STRING,
    BR_JSON_IN_NUMBER,
    BR_JSON_TOO_DEEP,
    BR_JSON_NO_MEMORY,
};

/** What an explanation may read past the fault. */
enum { BR_JSON_LOOKAHEAD = 48 };

/** Marks a level whose bracket has left the window, and whose `line` is set instead. */
#define BR_JSON_GONE UINT32_MAX

/** Large, and needs no zeroing. */
struct br_json_scan {
    enum br_json_fault fault;
    const char *at;    /**< The byte at fault; when fine, where the text or the line ends. */
    const char *token; /**< The start of the string or number at fault. */
    unsigned depth;
    /** The last comma, from where a scan can go on once more text is in; NULL if none. */
    const char *comma;
    unsigned comma_depth;
    char closers[BR_MAX_DEPTH + 1]; /**< By depth, from 1. */
    struct br_json_level {
        uint32_t offset, node;
        uint64_t line;
    } levels[BR_MAX_DEPTH + 1];
    struct br_json_stops stops;
};

/* Each text is followed by BR_PADDING bytes that may be read; a document's are zero. */

/** Checks one document. With `resume`, `text` starts at a comma or a value, at `comma_depth`. */
void br__json_scan(struct br_json_scan *scan, const char *text, const char *end, bool resume);

/** Checks one document and builds its tree. */
void br__json_parse(struct br_json_scan *scan, const char *text, const char *end,
                    struct br_tree *tree);

/**
 * The same two for one line, which ends at an LF, a CR or `end`. With `resume`, it follows the line
 * that `scan` has just found to be fine.
 */
void br__json_scan_line(struct br_json_scan *scan, const char *text, const char *end, bool resume);
void br__json_parse_line(struct br_json_scan *scan, const char *text, const char *end,
                         struct br_tree *tree, bool resume);

/** Adds the problem for a failed scan of the text from the reading's `origin` to `end`. */
void br__json_explain(const struct br_json_scan *scan, struct br_reading *reading, const char *end,
                      bool is_line);

/** The `parse` of every format whose records are JSON. */
br_parse_fn br__json_parse_record;

#endif
