#include "step/request/expect.h"

#include <stdlib.h>

#include "format/json/json_write.h"
#include "format/pointer.h"
#include "item/pick.h"

enum { MOST_REASONS = 3, DEEPEST_REASON = 4 };

bool br__value_is_empty(const struct br_value *value) {
    if (!value || value->type == BR_NULL)
        return true;
    if (value->type == BR_BOOLEAN)
        return !(value->flags & BR_TRUE);
    return value->type != BR_NUMBER && !value->length;
}

/* The wanted value is JSON, or else the text of a string. */
static bool is_wanted(const struct br_value *value, const char *wanted, bool *lacks_memory) {
    if (!value)
        return false;
    if (value->type == BR_STRING && br__value_is_text(value, wanted))
        return true;
    if (value->type == BR_BOOLEAN)
        return strcmp(wanted, value->flags & BR_TRUE ? "true" : "false") == 0;
    struct br_buf json = {0};
    br__json_write(&json, value);
    bool is_equal = strcmp(br__buf_text(&json), wanted) == 0 && !json.failed;
    *lacks_memory = json.failed;
    br__buf_release(&json);
    return is_equal;
}

struct br_miss br__expect_test(const struct br_strings *tests, const struct br_value *value) {
    struct br_miss first = {0};
    for (size_t i = 0; i < tests->count; i++) {
        const char *test = tests->items[i];
        if (*test == '!') {
            const struct br_value *found = br__pointer_find(value, test + 1, strlen(test + 1));
            if (!br__value_is_empty(found))
                return (struct br_miss){test, found, .is_denial = true};
        } else if (!first.test) {
            size_t length = strcspn(test, "=");
            const struct br_value *found = br__pointer_find(value, test, length);
            bool lacks_memory = false;
            if (!is_wanted(found, test + length + 1, &lacks_memory))
                first = (struct br_miss){test, found, .lacks_memory = lacks_memory};
        }
    }
    return first;
}

static void add_words(struct br_buf *out, const char *separator, const struct br_buf *words) {
    if (!words->length)
        return;
    if (out->length && memmem(out->data, out->length, words->data, words->length))
        return;
    br__buf_add_text(out, out->length ? separator : "");
    br__buf_add_buf(out, words);
}

static void add_reason(struct br_buf *out, const char *separator, const struct br_value *value,
                       unsigned depth);

/* Under the names that APIs commonly give their reasons. */
static void add_named_reasons(struct br_buf *out, const struct br_value *object, unsigned depth) {
    static const char *const names[] = {"error", "errors", "title",   "reason",           "message",
                                        "msg",   "detail", "details", "error_description"};
    for (size_t i = 0; i < BR_COUNT(names); i++)
        add_reason(out, ": ", br__value_member(object, names[i]), depth + 1);
}

static void add_reason(struct br_buf *out, const char *separator, const struct br_value *value,
                       unsigned depth) {
    if (br__value_is_empty(value) || value->type == BR_BOOLEAN || depth > DEEPEST_REASON)
        return;
    struct br_buf words = {0};
    unsigned count = 0;
    if (value->type == BR_STRING)
        br__buf_add(&words, value->text, value->length);
    if (value->type == BR_OBJECT)
        add_named_reasons(&words, value, depth);
    if (value->type == BR_ARRAY)
        BR_EACH_ELEMENT (element, value)
            if (count++ < MOST_REASONS)
                add_reason(&words, "; ", element, depth + 1);
    if (!words.length)
        br__json_write(&words, value);
    add_words(out, separator, &words);
    br__buf_release(&words);
}

/* Takes `error` and releases `reason`. */
static struct br_error *with_cause(struct br_error *error, const struct br_reply *reply,
                                   struct br_buf *reason) {
    for (size_t i = 0; i < reason->length; i++)
        if ((unsigned char)reason->data[i] < ' ')
            reason->data[i] = ' ';
    char *words = reason->length ? br__reply_excerpt(reply, reason) : NULL;
    br__buf_release(reason);
    if (!words)
        return error;
    struct br_error *cause = br_error_new(error->code, "%s", words);
    free(words);
    if (cause == br_error_no_memory())
        return error;
    if (error->retryable)
        br_error_retryable(cause);
    struct br_error *explained = br_error_wrap(cause, "%s", error->message);
    br_error_free(error);
    return explained;
}

struct br_error *br__expect_add_reason(struct br_error *error, const struct br_reply *reply,
                                       const struct br_value *value) {
    struct br_buf reason = {0};
    if (value && value->type == BR_ARRAY)
        add_reason(&reason, ": ", value, 0);
    else if (value)
        add_named_reasons(&reason, value, 0);
    return with_cause(error, reply, &reason);
}

struct br_error *br__expect_explain(const struct br_reply *reply, const struct br_value *value,
                                    struct br_miss miss, enum br_code code, const char *noun) {
    if (miss.lacks_memory)
        return br_error_no_memory();
    int length = (int)strcspn(miss.test, "=");
    struct br_buf reason = {0};
    struct br_error *error;
    if (miss.is_denial) {
        error = br_error_new(code, "the %s has %s", noun, miss.test + 1);
        add_reason(&reason, ": ", miss.found, 0);
    } else if (miss.found) {
        error = br_error_new(code, "the %s's %.*s is not %s", noun, length, miss.test,
                             miss.test + length + 1);
    } else {
        error = br_error_new(code, "the %s has no %.*s, which should be %s", noun, length,
                             miss.test, miss.test + length + 1);
    }
    add_named_reasons(&reason, value, 0);
    return with_cause(error, reply, &reason);
}

void br__expect_apply(struct br_item *item, const struct br_reply *reply) {
    const struct br_post_settings *settings = reply->settings;
    if (!reply->root) {
        if (settings->expect.count)
            br__item_fail(item, br_error_new(BR_EXPECTATION, "the reply is not JSON"));
        return;
    }
    struct br_miss miss = br__expect_test(&settings->expect, reply->root);
    if (miss.test)
        br__item_fail(item, br__expect_explain(reply, reply->root, miss, BR_EXPECTATION, "reply"));
    br__item_pick(item, &settings->picks, reply->root);
}
