#include "step/worker/protocol.h"

#include <ctype.h>

#include "base/text.h"
#include "base/utf8.h"
#include "format/json/json_buffer.h"
#include "format/json/json_write.h"
#include "item/pick.h"
#include "step/secrets.h"

enum { LONGEST_MESSAGE = 1024 };

/* Some readers of lines, such as Node's, also end one at U+2028 and U+2029. */
static void escape_separators(struct br_buf *line, size_t start) {
    if (line->failed || !memmem(line->data + start, line->length - start, "\xE2\x80", 2))
        return;
    struct br_buf escaped = {0};
    const char *end = br__buf_text(line) + line->length;
    for (const char *p = line->data + start; p < end; p++) {
        if (strncmp(p, "\xE2\x80\xA8", 3) != 0 && strncmp(p, "\xE2\x80\xA9", 3) != 0) {
            br__buf_add_char(&escaped, *p);
            continue;
        }
        p += 2;
        br__buf_add_text(&escaped, *p == '\xA8' ? "\\u2028" : "\\u2029");
    }
    line->length = start;
    br__buf_add_buf(line, &escaped);
    br__buf_release(&escaped);
}

void br__worker_request_add(struct br_buf *out, uint64_t id, const struct br_item *item) {
    size_t start = out->length;
    br__buf_add_text(out, "{\"id\": ");
    br__buf_add_number(out, id);
    br__buf_add_text(out, ", \"item\": ");
    if (!br__text_add_json(out, item->name, item->length)) {
        br__buf_add_text(out, ", \"item_base64\": \"");
        br__text_add_base64(out, item->name, item->length);
        br__buf_add_char(out, '"');
    }
    if (item->kind == BR_ITEM_RECORD) {
        br__buf_add_text(out, ", \"record\": ");
        br__item_add_json_line(out, item);
    }
    br__buf_add_text(out, "}\n");
    escape_separators(out, start);
}

/* A script that handles only text may give the number back as a string. */
static bool is_id(const struct br_value *value, uint64_t id) {
    if (!br__value_has_text(value) || value->length > 18)
        return false;
    uint64_t number = 0;
    for (size_t i = 0; i < value->length; i++) {
        if (!isdigit((unsigned char)value->text[i]))
            return false;
        number = number * 10 + (uint64_t)(value->text[i] - '0');
    }
    return number == id;
}

/* Such as JSON that is spread over lines or follows other text, and Python's own notation. */
static bool names_an_id(const char *line, size_t length) {
    return memmem(line, length, "\"id\"", 4) || memmem(line, length, "'id'", 4) ||
           memmem(line, length, " id: ", 5);
}

enum br_worker_line br__worker_line_read(struct br_worker_answer *answer, const char *line,
                                         size_t length, uint64_t id) {
    if (!memchr(line, '{', length))
        return names_an_id(line, length) ? BR_WORKER_NEAR_MISS : BR_WORKER_OUTPUT;
    br__buf_clear(&answer->text);
    br__buf_add(&answer->text, line, length);
    enum br_json_fault fault = br__json_parse_buffer(&answer->text, &answer->tree, NULL);
    if (fault == BR_JSON_NO_MEMORY)
        return BR_WORKER_NO_MEMORY;
    if (fault)
        return names_an_id(line, length) ? BR_WORKER_NEAR_MISS : BR_WORKER_OUTPUT;
    const struct br_value *given = br__value_member(answer->tree.values, "id");
    return given && is_id(given, id) ? BR_WORKER_ANSWER : BR_WORKER_NEAR_MISS;
}

static bool is_true(const struct br_value *value) {
    return value && value->type == BR_BOOLEAN && value->flags & BR_TRUE;
}

/* An empty message counts too, since many an exception has no other. */
static bool is_error(const struct br_value *value) {
    return value && value->type != BR_NULL && (value->type != BR_BOOLEAN || is_true(value));
}

static struct br_error *rejection(const struct br_value *why, const struct br_item *item) {
    struct br_buf text = {0};
    if (why->type == BR_STRING)
        br__buf_add(&text, why->text, why->length);
    else if (why->type != BR_BOOLEAN)
        br__json_write(&text, why);
    if (item->kind == BR_ITEM_URL)
        br__secrets_hide_url(&text, item->name);
    if (text.length > LONGEST_MESSAGE) {
        text.length = LONGEST_MESSAGE;
        while (text.length && br__utf8_continues(text.data[text.length]))
            text.length--;
        br__buf_add_text(&text, "...");
    }
    const char *message = br__buf_text(&text);
    struct br_error *err =
        br_error_new(BR_REJECTED_ITEM, "%s", *message ? message : "the worker gave no reason");
    br__buf_release(&text);
    return err;
}

static struct br_error *take_record(const struct br_value *record, struct br_attempt *attempt) {
    if (attempt->items[0]->kind != BR_ITEM_RECORD)
        return br_error_new(BR_UNSUPPORTED, "the worker gave a \"record\", but a file is sent as "
                                            "it is; to send records, add --records");
    if (record->type == BR_NULL)
        return br_error_new(BR_REJECTED_ITEM, "the worker gave a \"record\" of null; to send the "
                                              "record as it is, leave that member out");
    br__json_write(&attempt->record, record);
    return NULL;
}

void br__worker_answer_apply(const struct br_worker_answer *answer,
                             const struct br_code_settings *settings, struct br_attempt *attempt) {
    const struct br_value *root = answer->tree.values;
    const struct br_value *why = br__value_member(root, "error");
    const struct br_value *record = br__value_member(root, "record");
    br__picks_write(&attempt->picked, &settings->picks, root);
    if (is_error(why)) {
        attempt->error = rejection(why, attempt->items[0]);
        attempt->may_repeat = is_true(br__value_member(root, "retryable"));
        if (attempt->may_repeat)
            attempt->error = br_error_retryable(attempt->error);
    } else if (record && settings->feeds_post) {
        attempt->error = take_record(record, attempt);
    }
}

void br__worker_answer_release(struct br_worker_answer *answer) {
    br__buf_release(&answer->text);
    br__tree_release(&answer->tree);
}
