/* An outcome as one line of JSON. The journal stores these bytes, and the report copies them. */
#include <openssl/evp.h>

#include "base/text.h"
#include "item/item.h"

static void add_string(struct br_buf *out, const char *key, const char *text) {
    if (!text)
        return;
    br__buf_add_text(out, key);
    br__text_add_json(out, text, strlen(text));
}

static void add_number(struct br_buf *out, const char *key, int64_t number) {
    if (number == BR_ABSENT)
        return;
    br__buf_add_text(out, key);
    br__buf_add_number(out, (uint64_t)number);
}

/* A name that is not UTF-8 is also given exactly, under `exact_key`. */
static void add_name(struct br_buf *out, const char *key, const char *exact_key, const char *name) {
    if (!name)
        return;
    size_t length = strlen(name);
    br__buf_add_text(out, key);
    if (br__text_add_json(out, name, length))
        return;
    br__buf_add_text(out, exact_key);
    br__buf_add_char(out, '"');
    if (br__buf_reserve(out, length / 3 * 4 + 4))
        out->length += (size_t)EVP_EncodeBlock((unsigned char *)out->data + out->length,
                                               (const unsigned char *)name, (int)length);
    br__buf_add_char(out, '"');
}

static void add_error(struct br_buf *out, const struct br_error *error) {
    add_string(out, "{\"code\": ", br_code_name(error->code));
    add_string(out, ", \"message\": ", error->message);
    br__buf_add_text(out, error->retryable ? ", \"retryable\": true" : ", \"retryable\": false");
    add_number(out, ", \"line\": ", error->line ? (int64_t)error->line : BR_ABSENT);
    add_number(out, ", \"column\": ", error->column ? (int64_t)error->column : BR_ABSENT);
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
    add_number(out, ", \"problem_count\": ", (int64_t)outcome->problem_count);
    if (outcome->kept_problems < 2)
        return;
    for (size_t i = 0; i < outcome->kept_problems; i++) {
        br__buf_add_text(out, i ? ", " : ", \"problems\": [");
        add_error(out, outcome->problems[i]);
    }
    br__buf_add_char(out, ']');
}

bool br__item_render(struct br_item *item) {
    struct br_outcome *outcome = &item->outcome;
    if (outcome->json)
        return true;
    struct br_buf out = {0};
    add_number(&out, "{\"index\": ", (int64_t)outcome->index);
    add_name(&out, ", \"item\": ", ", \"item_base64\": ", outcome->item);
    add_number(&out, ", \"attempts\": ", outcome->attempts);
    br__buf_add_text(&out, ", \"ms\": ");
    br__buf_add_thousandths(&out, outcome->elapsed_ns / 1000);
    add_number(&out, ", \"exit\": ", outcome->exit);
    add_number(&out, ", \"signal\": ", outcome->signal);
    add_number(&out, ", \"status\": ", outcome->status);
    add_string(&out, ", \"format\": ", outcome->format);
    add_number(&out, ", \"bytes\": ", outcome->bytes);
    add_number(&out, ", \"records\": ", outcome->records);
    add_string(&out,
               ", \"delimiter\": ", outcome->delimiter ? (char[]){outcome->delimiter, 0} : NULL);
    add_number(&out, ", \"header_line\": ", outcome->header_line);
    add_string(&out, ", \"digest\": ", outcome->digest);
    add_name(&out, ", \"saved\": ", ", \"saved_base64\": ", outcome->saved);
    add_name(&out, ", \"moved\": ", ", \"moved_base64\": ", outcome->moved);
    if (outcome->error)
        add_problems(&out, outcome);
    br__buf_add_char(&out, '}');
    outcome->json_length = out.length;
    return (outcome->json = br__buf_take(&out));
}
