/*
 * Only brackets and commas are walked here. Each value goes to the scanner as if it were a whole
 * document, and "something follows it" then counts as success.
 */
#include "format/json/json_stream.h"

#include "base/utf8.h"
#include "format/pointer.h"

static bool fail(struct br_json_stream *stream, struct br_error *error) {
    br__findings_add(&stream->reading->findings, error);
    stream->failed = true;
    return false;
}

static bool refuse(struct br_json_stream *stream, const char *expected) {
    if (!stream->failed && stream->reading->window.length)
        br__reading_problem(stream->reading, 0, BR_SYNTAX, NULL, "expected %s", expected);
    else if (!stream->failed)
        br__reading_problem(stream->reading, 0, BR_SYNTAX, NULL, "file ends where %s should follow",
                            expected);
    return fail(stream, NULL);
}

char br__json_stream_peek(struct br_json_stream *stream) {
    struct br_reading *reading = stream->reading;
    struct br_window *window = &reading->window;
    while (!stream->failed) {
        br__reading_advance(reading,
                            stream->taken + strspn(window->text + stream->taken, " \t\r\n"));
        stream->taken = 0;
        if (window->length || window->ended)
            return *window->text;
        struct br_error *err = br__window_fill(window, 1);
        if (err)
            fail(stream, err);
    }
    return 0;
}

static bool take(struct br_json_stream *stream, char wanted) {
    bool found = br__json_stream_peek(stream) == wanted;
    stream->taken = found;
    return found;
}

static bool is_one_of(char byte, const char *bytes) {
    return byte && strchr(bytes, byte);
}

/* "12" may be half of "12x" or, where the file was cut, of "123". It must not become a record. */
static bool is_whole(const struct br_json_stream *stream) {
    const struct br_json_scan *scan = &stream->scan;
    if (scan->fault && scan->fault != BR_JSON_WANT_END)
        return false;
    if (is_one_of(scan->at[-1], "]} \t\r\n"))
        return true;
    if (scan->fault)
        return is_one_of(*scan->at, stream->depth ? ",:]}" : "\"[{") ||
               (!stream->depth && strncmp(scan->at, BR_UTF8_BOM, strlen(BR_UTF8_BOM)) == 0);
    return stream->reading->window.ended &&
           !(stream->depth && scan->at[-1] >= '0' && scan->at[-1] <= '9');
}

/* False if the value is broken, or is not whole in the window. */
static bool scan_in_window(struct br_json_stream *stream, struct br_tree *tree) {
    struct br_json_scan *scan = &stream->scan;
    const struct br_window *window = &stream->reading->window;
    const char *end = window->text + window->length;
    stream->reading->origin = window->text;
    if (tree)
        br__json_parse(scan, window->text, end, tree);
    else
        br__json_scan(scan, window->text, end, false);
    if (is_whole(stream)) {
        stream->length = stream->taken = (size_t)(scan->at - window->text);
        while (strchr(" \t\r\n", window->text[stream->length - 1]))
            stream->length--;
        return true;
    }
    if (window->ended || end - scan->at > BR_JSON_LOOKAHEAD) {
        if (scan->fault)
            br__json_explain(scan, stream->reading, end, false);
        else
            br__reading_problem(stream->reading, 0, BR_SYNTAX, NULL, "file ends inside a number");
        fail(stream, NULL);
    }
    return false;
}

const struct br_value *br__json_stream_value(struct br_json_stream *stream) {
    struct br_reading *reading = stream->reading;
    size_t limit = br__reading_record_limit(reading);
    br__json_stream_peek(stream);
    if (!reading->window.length)
        refuse(stream, "a value");
    while (!stream->failed) {
        bool is_taken = scan_in_window(stream, &reading->scratch->tree);
        if (!stream->failed && (is_taken ? stream->length : reading->window.length) > limit) {
            br__reading_too_long(reading, 0, "the record", limit);
            fail(stream, NULL);
        } else if (is_taken) {
            return reading->scratch->tree.values;
        }
        struct br_error *err = stream->failed ? NULL : br__window_extend(&reading->window, limit);
        if (err)
            fail(stream, err);
    }
    return NULL;
}

bool br__json_stream_enter(struct br_json_stream *stream) {
    if (stream->depth == BR_MAX_DEPTH) {
        br__reading_too_deep(stream->reading, 0, BR_MAX_DEPTH);
        return fail(stream, NULL);
    }
    stream->closers[++stream->depth] = br__json_stream_peek(stream) == '[' ? ']' : '}';
    stream->taken = 1;
    stream->at_first = !stream->failed;
    return !stream->failed;
}

bool br__json_stream_has_more(struct br_json_stream *stream) {
    char closer = stream->closers[stream->depth];
    bool at_first = stream->at_first;
    stream->at_first = false;
    if (take(stream, closer)) {
        stream->depth--;
        return false;
    }
    if (!at_first && !take(stream, ','))
        return refuse(stream, closer == ']' ? "',' or ']'" : "',' or '}'");
    if (br__json_stream_peek(stream) != closer)
        return !stream->failed;
    br__reading_problem(stream->reading, 0, BR_SYNTAX, NULL, "trailing comma before '%c'", closer);
    return fail(stream, NULL);
}

bool br__json_stream_pass_key(struct br_json_stream *stream, unsigned index, const char *step,
                              size_t length, bool *matches, struct br_buf *copy) {
    if (stream->closers[stream->depth] == ']') {
        *matches = br__pointer_index(step, length) == index;
        return true;
    }
    const struct br_value *key =
        br__json_stream_peek(stream) == '"' ? br__json_stream_value(stream) : NULL;
    if (!key)
        return refuse(stream, "a key in double quotes");
    *matches = length && br__pointer_names(step, length, key->text, key->length);
    if (copy) {
        br__buf_add(copy, stream->reading->origin, stream->length);
        br__buf_add_char(copy, ':');
    }
    return take(stream, ':') || refuse(stream, "':' after the key");
}

static bool is_container_next(struct br_json_stream *stream) {
    return (br__json_stream_peek(stream) | 0x20) == '{';
}

static void skip_value(struct br_json_stream *stream);

/* Goes to the member that `step` names; with no step, or no such member, out of the container. */
static bool find_member(struct br_json_stream *stream, const char *step, size_t length) {
    bool matches = false;
    for (unsigned index = 0; br__json_stream_has_more(stream) &&
                             br__json_stream_pass_key(stream, index, step, length, &matches, NULL);
         index++) {
        if (matches)
            return true;
        skip_value(stream);
    }
    return false;
}

static void skip_value(struct br_json_stream *stream) {
    if (!is_container_next(stream))
        br__json_stream_value(stream);
    else if (!scan_in_window(stream, NULL) && !stream->failed && br__json_stream_enter(stream))
        find_member(stream, NULL, 0);
}

bool br__json_stream_seek(struct br_json_stream *stream, const char *pointer) {
    for (size_t length = strlen(pointer), step; length; pointer += step, length -= step) {
        step = br__pointer_step(pointer, length);
        if (!is_container_next(stream)) {
            skip_value(stream);
            return false;
        }
        if (!br__json_stream_enter(stream) || !find_member(stream, pointer, step))
            return false;
    }
    return true;
}

const struct br_value *br__json_stream_next(struct br_json_stream *stream) {
    return br__json_stream_has_more(stream) ? br__json_stream_value(stream) : NULL;
}

/* Files that were joined leave their byte order marks between the values. */
static bool take_mark(struct br_json_stream *stream) {
    struct br_window *window = &stream->reading->window;
    if (br__json_stream_peek(stream) != BR_UTF8_BOM[0])
        return false;
    struct br_error *err = br__window_fill(window, strlen(BR_UTF8_BOM));
    if (err)
        return fail(stream, err);
    size_t length = br__utf8_bom_length(window->text, window->length);
    br__window_drop(window, length);
    return length > 0;
}

const struct br_value *br__json_stream_next_root(struct br_json_stream *stream) {
    while (take_mark(stream))
        continue;
    return stream->reading->window.length ? br__json_stream_value(stream) : NULL;
}

bool br__json_stream_finish(struct br_json_stream *stream) {
    while (stream->depth && !stream->failed)
        find_member(stream, NULL, 0);
    br__json_stream_peek(stream);
    return !stream->failed &&
           (!stream->reading->window.length || refuse(stream, "the end of the file"));
}
