/* Pulls values out of JSON of any size: the elements of one array, or one root after another. */
#ifndef BR_FORMAT_JSON_JSON_STREAM_H
#define BR_FORMAT_JSON_JSON_STREAM_H

#include "format/format.h"
#include "format/json/json.h"

/**
 * Set `reading`, which br__format_begin() has prepared, and zero the rest. Whatever returns false
 * or NULL for a fault has added it to the findings, and the stream is then of no more use.
 */
struct br_json_stream {
    struct br_reading *reading;
    size_t length; /**< Of the last value, whose text is at the reading's `origin`. */
    size_t taken;  /* of the window, by that value */
    unsigned depth;
    bool failed, at_first;
    char closers[BR_MAX_DEPTH + 1];
    struct br_json_scan scan;
};

/** Goes to the value at `pointer`. False, without a fault, if there is none. */
bool br__json_stream_seek(struct br_json_stream *stream, const char *pointer);

/** The first character of the next value; 0 at the end or after a fault. */
char br__json_stream_peek(struct br_json_stream *stream);

/** Takes the next value whole. It is valid until the next call. */
const struct br_value *br__json_stream_value(struct br_json_stream *stream);

/** Goes into the array or object that is next. */
bool br__json_stream_enter(struct br_json_stream *stream);

/** Goes to the next element or key of what was entered. False once that has closed. */
bool br__json_stream_has_more(struct br_json_stream *stream);

/**
 * Passes the key of member `index`, if this is an object, and adds it with its colon to `copy`,
 * which may be NULL. *matches tells whether the pointer's `step` names the member.
 */
bool br__json_stream_pass_key(struct br_json_stream *stream, unsigned index, const char *step,
                              size_t length, bool *matches, struct br_buf *copy);

/** The next element of the array that was entered; NULL after the last. */
const struct br_value *br__json_stream_next(struct br_json_stream *stream);

/** The next of several values that follow each other with no array around them; NULL at the end. */
const struct br_value *br__json_stream_next_root(struct br_json_stream *stream);

/** After a value, checks the rest of the document. */
bool br__json_stream_finish(struct br_json_stream *stream);

#endif
