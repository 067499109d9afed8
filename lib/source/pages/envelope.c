#include "source/pages/envelope.h"

#include <ctype.h>
#include <stdio.h>

#include "base/hash.h"
#include "base/text.h"
#include "format/json/json_stream.h"
#include "format/pointer.h"

enum { DEEPEST_SIGN = 3, LONGEST_NAME = 24 };

/* In lower case, and with only their letters. */
static const char *const link_names[] = {"next",
                                         "nexturl",
                                         "nextlink",
                                         "odatanextlink",
                                         "nextpage",
                                         "nextpageurl",
                                         "nextpageuri",
                                         "nextrecordsurl",
                                         "nextpagetoken",
                                         "nexttoken",
                                         "nextcursor",
                                         "nextoffset",
                                         "continuationtoken",
                                         NULL};
static const char *const flag_names[] = {"hasmore", "hasnext", "hasnextpage", "istruncated", NULL};

static void add_taken(struct br_envelope *envelope, const struct br_json_stream *stream) {
    br__buf_add(&envelope->text, stream->reading->origin, stream->length);
}

static void copy_last_record(struct br_envelope *envelope, struct br_json_stream *stream) {
    br__json_stream_enter(stream);
    br__buf_add_char(&envelope->text, '[');
    size_t start = envelope->text.length;
    while (br__json_stream_next(stream)) {
        envelope->hash =
            XXH3_64bits_withSeed(stream->reading->origin, stream->length, envelope->hash);
        envelope->text.length = start;
        add_taken(envelope, stream);
    }
    br__buf_add_char(&envelope->text, ']');
}

static void copy_value(struct br_envelope *envelope, struct br_json_stream *stream, const char *at);

/* Copies an object or an array that has the records somewhere inside it. */
static void copy_container(struct br_envelope *envelope, struct br_json_stream *stream,
                           const char *at) {
    bool is_array = br__json_stream_peek(stream) == '[';
    size_t step = br__pointer_step(at, strlen(at));
    br__buf_add_char(&envelope->text, is_array ? '[' : '{');
    br__json_stream_enter(stream);
    for (unsigned index = 0; br__json_stream_has_more(stream); index++) {
        bool is_on_way = false;
        if (index)
            br__buf_add_char(&envelope->text, ',');
        if (!br__json_stream_pass_key(stream, index, at, step, &is_on_way, &envelope->text))
            return;
        copy_value(envelope, stream, is_on_way ? at + step : NULL);
    }
    br__buf_add_char(&envelope->text, is_array ? ']' : '}');
}

/* `at` leads from the value to the records, and is NULL if they are elsewhere. */
static void copy_value(struct br_envelope *envelope, struct br_json_stream *stream,
                       const char *at) {
    char first = br__json_stream_peek(stream);
    if (at && !*at && first == '[')
        copy_last_record(envelope, stream);
    else if (at && *at && (first == '[' || first == '{'))
        copy_container(envelope, stream, at);
    else if (br__json_stream_value(stream))
        add_taken(envelope, stream);
}

struct br_error *br__envelope_read(struct br_envelope *envelope, struct br_reading *reading,
                                   const char *at) {
    struct br_json_stream stream = {.reading = reading};
    copy_value(envelope, &stream, at);
    if (stream.failed)
        return br_error_ref(reading->findings.problems[0]);
    size_t length = envelope->text.length;
    if (!br__buf_extend(&envelope->text, length + BR_PADDING))
        return br_error_no_memory();
    br__json_parse(&stream.scan, envelope->text.data, envelope->text.data + length,
                   &envelope->tree);
    if (stream.scan.fault == BR_JSON_NO_MEMORY)
        return br_error_no_memory();
    if (stream.scan.fault)
        return br_error_new(BR_TOO_LARGE, "it is nested too deeply");
    envelope->root = envelope->tree.values;
    envelope->records = br__pointer_find(envelope->root, at, strlen(at));
    return NULL;
}

struct br_error *br__envelope_hash(struct br_envelope *envelope, struct br_reading *reading) {
    struct br_window *window = &reading->window;
    struct br_error *err = NULL;
    while (!err && (window->length || !window->ended)) {
        envelope->hash = XXH3_64bits_withSeed(window->text, window->length, envelope->hash);
        br__window_drop(window, window->length);
        err = br__window_fill(window, 1);
    }
    return err;
}

static bool is_named(const struct br_value *key, const char *const *names) {
    char letters[LONGEST_NAME + 1] = "";
    for (size_t i = 0, count = 0; i < key->length && count < LONGEST_NAME; i++)
        if (isalpha((unsigned char)key->text[i]))
            letters[count++] = (char)tolower((unsigned char)key->text[i]);
    while (*names && strcmp(*names, letters) != 0)
        names++;
    return *names;
}

static bool is_sign(const struct br_value *key, bool is_in_link, bool only_flags) {
    const struct br_value *value = key + 1;
    if (value->type == BR_BOOLEAN)
        return value->flags & BR_TRUE && is_named(key, flag_names);
    bool is_set = br__value_has_text(value) && value->length && !br__value_is_text(value, "0") &&
                  !br__value_is_text(value, "-1");
    return !only_flags && is_set && (is_in_link || is_named(key, link_names));
}

static void add_step(struct br_buf *pointer, const struct br_value *key) {
    br__buf_add_char(pointer, '/');
    for (size_t i = 0; i < key->length; i++) {
        if (key->text[i] == '~' || key->text[i] == '/')
            br__buf_add_text(pointer, key->text[i] == '~' ? "~0" : "~1");
        else
            br__buf_add_char(pointer, key->text[i]);
    }
}

struct search {
    struct br_sign_of_more sign;
    bool only_flags;
};

/* A link may be an object, as in "next": {"href": "..."}. */
static bool search_object(struct search *search, const struct br_value *object, unsigned depth,
                          bool is_link) {
    if (object->type != BR_OBJECT || depth > DEEPEST_SIGN)
        return false;
    size_t length = search->sign.pointer.length;
    BR_EACH_KEY (key, object) {
        add_step(&search->sign.pointer, key);
        if (is_sign(key, is_link, search->only_flags)) {
            search->sign.value = key + 1;
            return true;
        }
        if (search_object(search, key + 1, depth + 1, is_named(key, link_names)))
            return true;
        search->sign.pointer.length = length;
    }
    return false;
}

struct br_sign_of_more br__envelope_find_more(const struct br_envelope *envelope, bool only_flags) {
    struct search search = {.only_flags = only_flags};
    if (envelope->root)
        search_object(&search, envelope->root, 1, false);
    return search.sign;
}

void br__envelope_release(struct br_envelope *envelope) {
    br__buf_release(&envelope->text);
    br__tree_release(&envelope->tree);
    *envelope = (struct br_envelope){0};
}
