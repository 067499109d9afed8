/* An outcome as one line of JSON, and back. Journals store these bytes, and reports copy them. */
#include "item/entry.h"

#include <openssl/evp.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"
#include "format/format.h"
#include "format/json/json_write.h"
#include "http/url.h"
#include "item/members.h"

struct key {
    const char *text; /* as it is written: , "name":  */
    size_t length;
};

#define KEY(name)                                                                                  \
    { ", \"" name "\": ", sizeof(name) + 5 }
#define MEMBER(name, type) {KEY(#name), offsetof(struct br_outcome, name), type},
#define AS_NUMBER(name) MEMBER(name, NUMBER)
#define AS_TEXT(name) MEMBER(name, TEXT)
#define AS_PATH(name) MEMBER(name, NAME)
#define AS_FORMAT(name) MEMBER(name, FORMAT)
#define AS_CHARACTER(name) MEMBER(name, CHARACTER)
#define AS_JSON(name) MEMBER(name, JSON)

static const struct member {
    struct key key;
    size_t offset;
    enum { NUMBER, FORMAT, CHARACTER, TEXT, NAME, JSON } type;
} members[] = {BR_OUTCOME_MEMBERS(AS_NUMBER, AS_TEXT, AS_PATH, AS_FORMAT, AS_CHARACTER, AS_JSON)};

static const struct member item_member = {KEY("item"), offsetof(struct br_outcome, item), NAME};

#define EXACT_SUFFIX "_base64"

static const char *name_of(const struct member *member, size_t *length) {
    *length = member->key.length - 6;
    return member->key.text + 3;
}

static void add_string(struct br_buf *out, const char *key, const char *text) {
    br__buf_add_text(out, key);
    br__text_add_json(out, text, strlen(text));
}

static inline void add_number(struct br_buf *out, const char *key, uint64_t number) {
    br__buf_add_text(out, key);
    br__buf_add_number(out, number);
}

static void add_exact_name(struct br_buf *out, const struct member *member, const char *text) {
    size_t name_length;
    const char *name = name_of(member, &name_length);
    br__buf_printf(out, ", \"%.*s" EXACT_SUFFIX "\": \"", (int)name_length, name);
    br__text_add_base64(out, text, strlen(text));
    br__buf_add_char(out, '"');
}

static bool is_present(const struct br_outcome *outcome, const struct member *member) {
    const void *place = (const char *)outcome + member->offset;
    if (member->type == NUMBER)
        return *(const int64_t *)place != BR_ABSENT;
    return member->type == CHARACTER ? *(const char *)place != '\0'
                                     : *(const char *const *)place != NULL;
}

static void add_member(struct br_buf *out, const struct br_outcome *outcome,
                       const struct member *member) {
    const void *place = (const char *)outcome + member->offset;
    if (member->type == NUMBER) {
        add_number(out, member->key.text, *(const uint64_t *)place);
        return;
    }
    const char *text = member->type == CHARACTER ? place : *(const char *const *)place;
    br__buf_add(out, member->key.text, member->key.length);
    if (member->type == JSON)
        br__buf_add_text(out, text);
    else if (!br__text_add_json(out, text, member->type == CHARACTER ? 1 : strlen(text)) &&
             member->type == NAME)
        add_exact_name(out, member, text);
}

static void add_error(struct br_buf *out, const struct br_error *error) {
    add_string(out, "{\"code\": ", br_code_name(error->code));
    add_string(out, ", \"message\": ", error->message);
    br__buf_add_text(out, error->retryable ? ", \"retryable\": true" : ", \"retryable\": false");
    if (error->member)
        add_string(out, ", \"member\": ", error->member);
    if (error->line)
        add_number(out, ", \"line\": ", error->line);
    if (error->column)
        add_number(out, ", \"column\": ", error->column);
    if (error->pointer)
        add_string(out, ", \"pointer\": ", error->pointer);
    if (error->cause) {
        br__buf_add_text(out, ", \"cause\": ");
        add_error(out, error->cause);
    }
    br__buf_add_char(out, '}');
}

static void add_problems(struct br_buf *out, const struct br_outcome *outcome) {
    br__buf_add_text(out, ", \"error\": ");
    add_error(out, outcome->error);
    add_number(out, ", \"problem_count\": ", outcome->problem_count);
    if (outcome->kept_problems < 2)
        return;
    for (size_t i = 0; i < outcome->kept_problems; i++) {
        br__buf_add_text(out, i ? ", " : ", \"problems\": [");
        add_error(out, outcome->problems[i]);
    }
    br__buf_add_char(out, ']');
}

void br__entry_write(struct br_buf *out, const struct br_outcome *outcome) {
    add_number(out, "{\"index\": ", outcome->index);
    add_member(out, outcome, &item_member);
    if (outcome->resumed)
        br__buf_add_text(out, ", \"resumed\": true");
    if (outcome->unchanged)
        br__buf_add_text(out, ", \"unchanged\": true");
    if (outcome->unchecked && !outcome->error)
        br__buf_add_text(out, ", \"checked\": false");
    add_number(out, ", \"attempts\": ", outcome->attempts);
    br__buf_add_text(out, ", \"ms\": ");
    br__buf_add_thousandths(out, outcome->elapsed_ns / 1000);

    /* Unrolled, each absent member costs one comparison. */
#pragma GCC unroll 32
    for (size_t i = 0; i < BR_COUNT(members); i++)
        if (is_present(outcome, &members[i]))
            add_member(out, outcome, &members[i]);
    if (outcome->error)
        add_problems(out, outcome);
    br__buf_add_char(out, '}');
}

bool br__item_render(struct br_item *item) {
    struct br_outcome *outcome = &item->outcome;
    if (outcome->json)
        return true;
    struct br_buf out = {0};
    br__entry_write(&out, outcome);
    outcome->json_length = out.length;
    return (outcome->json = br__buf_take(&out));
}

uint64_t br__entry_amount(const struct br_value *number, uint64_t scale) {
    if (!number || number->type != BR_NUMBER)
        return 0;
    uint64_t amount = 0;
    const char *p = number->text, *end = p + number->length;
    for (; p < end && *p >= '0' && *p <= '9'; p++)
        amount = amount * 10 + (uint64_t)(*p - '0') * scale;
    if (p < end && *p == '.')
        while (++p < end && *p >= '0' && *p <= '9')
            amount += (uint64_t)(*p - '0') * (scale /= 10);
    return amount;
}

static char *copy_text(const struct br_value *value) {
    return value && value->type == BR_STRING ? strndup(value->text, value->length) : NULL;
}

/* `key` is the member's. The exact bytes, if there are any, follow it. */
static char *copy_name(const struct br_value *entry, const struct br_value *key) {
    char exact_key[32];
    snprintf(exact_key, sizeof exact_key, "%.*s" EXACT_SUFFIX, (int)key->length, key->text);
    const struct br_value *exact = br__value_member(entry, exact_key);
    if (!exact || exact->type != BR_STRING)
        return copy_text(key + 1);
    /* Padding decodes to zeros, which end the string in the right place. */
    unsigned char *name = calloc(1, exact->length + 1);
    if (name)
        EVP_DecodeBlock(name, (const unsigned char *)exact->text, (int)exact->length);
    return (char *)name;
}

static bool is_key(const struct br_value *key, const char *name, size_t length) {
    return key->length == length && memcmp(key->text, name, length) == 0;
}

#define IS_KEY(key, name) is_key(key, name, sizeof(name) - 1)

static enum br_code code_named(const struct br_value *name) {
    for (enum br_code code = 0; name && name->type == BR_STRING && code < BR_USAGE; code++)
        if (br__value_is_text(name, br_code_name(code)))
            return code;
    return BR_UNSUPPORTED;
}

static struct br_error *read_error(const struct br_value *object) {
    enum br_code code = code_named(br__value_member(object, "code"));
    const struct br_value *cause = br__value_member(object, "cause");
    const struct br_value *retryable = br__value_member(object, "retryable");
    char *message = copy_text(br__value_member(object, "message"));
    char *pointer = copy_text(br__value_member(object, "pointer"));
    struct br_error *error = br__error_pointing(code, pointer, "%s", message ? message : "");
    free(message);
    free(pointer);
    char *member = copy_text(br__value_member(object, "member"));
    if (member)
        error = br__error_in_member(error, member);
    free(member);
    if (error == br_error_no_memory())
        return error;
    error->retryable = retryable && retryable->type == BR_BOOLEAN && retryable->flags & BR_TRUE;
    error->cause = cause ? read_error(cause) : NULL;
    return br__error_at(error, br__entry_amount(br__value_member(object, "line"), 1),
                        br__entry_amount(br__value_member(object, "column"), 1));
}

static void read_problems(struct br_item *item, const struct br_value *entry,
                          const struct br_value *first) {
    const struct br_value *all = br__value_member(entry, "problems");
    if (all && all->type == BR_ARRAY && all->length)
        BR_EACH_ELEMENT (problem, all)
            br__item_fail(item, read_error(problem));
    else
        br__item_fail(item, read_error(first));
    uint64_t count = br__entry_amount(br__value_member(entry, "problem_count"), 1);
    item->outcome.problem_count = BR_MAX(count, item->outcome.problem_count);
}

static const char *format_named(const struct br_value *name) {
    for (size_t i = 0; br_format_name(i); i++)
        if (is_key(name, br_format_name(i), strlen(br_format_name(i))))
            return br_format_name(i);
    return NULL;
}

static enum br_type written_type(const struct member *member) {
    if (member->type == JSON)
        return BR_OBJECT;
    return member->type == NUMBER ? BR_NUMBER : BR_STRING;
}

static char *copy_json(const struct br_value *value) {
    struct br_buf json = {0};
    br__json_write(&json, value);
    return br__buf_take(&json);
}

static void read_member(struct br_item *item, const struct br_value *entry,
                        const struct br_value *key) {
    const struct br_value *value = key + 1;
    for (const struct member *member = members; member < members + BR_COUNT(members); member++) {
        size_t length;
        const char *name = name_of(member, &length);
        if (!is_key(key, name, length) || value->type != written_type(member))
            continue;
        void *place = (char *)&item->outcome + member->offset;
        if (member->type == NUMBER)
            *(int64_t *)place = (int64_t)(br__entry_amount(value, 1) & INT64_MAX);
        else if (member->type == FORMAT)
            *(const char **)place = format_named(value);
        else if (member->type == CHARACTER)
            *(char *)place = (char)(value->length ? *value->text : 0);
        else if (member->type == JSON)
            br__item_set_text(item, place, copy_json(value));
        else
            br__item_set_text(item, place,
                              member->type == NAME ? copy_name(entry, key) : copy_text(value));
        return;
    }
}

void br__entry_read(struct br_item *item, const struct br_value *entry) {
    struct br_outcome *outcome = &item->outcome;
    BR_EACH_KEY (key, entry) {
        const struct br_value *value = key + 1;
        if (IS_KEY(key, "attempts"))
            outcome->attempts = (unsigned)br__entry_amount(value, 1);
        else if (IS_KEY(key, "ms"))
            outcome->elapsed_ns = br__entry_amount(value, BR_NS_PER_MS);
        else if (IS_KEY(key, "resumed"))
            outcome->resumed = value->type == BR_BOOLEAN && value->flags & BR_TRUE;
        else if (IS_KEY(key, "unchanged"))
            outcome->unchanged = value->type == BR_BOOLEAN && value->flags & BR_TRUE;
        else if (IS_KEY(key, "checked"))
            outcome->unchecked = value->type == BR_BOOLEAN && !(value->flags & BR_TRUE);
        else if (IS_KEY(key, "error"))
            read_problems(item, entry, value);
        else if (!IS_KEY(key, "index") && !IS_KEY(key, "item"))
            read_member(item, entry, key);
    }
}

struct br_error *br__entry_to_item(const struct br_value *entry, struct br_item **out) {
    const struct br_value *name = br__value_member(entry, "item"),
                          *index = br__value_member(entry, "index");
    *out = NULL;
    if (!name || name->type != BR_STRING || !index || index->type != BR_NUMBER)
        return br_error_new(BR_SYNTAX, "an outcome lacks its \"item\" or its \"index\"");
    char *exact = copy_name(entry, name - 1);
    /* As a URL, it has any secret masked that the report shows. */
    enum br_item_kind kind = exact && br__url_has_scheme(exact) ? BR_ITEM_URL : BR_ITEM_FILE;
    *out = exact ? br__item_new(kind, exact, strlen(exact)) : NULL;
    free(exact);
    if (!*out)
        return br_error_no_memory();
    (*out)->outcome.index = br__entry_amount(index, 1);
    br__entry_read(*out, entry);
    return NULL;
}
