/* Input: a template of --body, --form or --batch-as, a form feed and a record. */
#include "format/json/json_buffer.h"
#include "fuzz/fuzz.h"
#include "item/payload.h"
#include "step/request/envelope.h"
#include "step/reshape/form.h"

/* A template around a deep record may be deeper than our own reader goes. */
static bool is_json(struct bytes text) {
    struct br_buf copy = {0};
    struct br_tree tree = {0};
    br__buf_add(&copy, text.text, text.length);
    enum br_json_fault fault = br__json_parse_buffer(&copy, &tree, NULL);
    br__tree_release(&tree);
    br__buf_release(&copy);
    return !fault || fault == BR_JSON_TOO_DEEP;
}

static bool succeeds(struct br_error *err, enum br_code only_failure) {
    require(!err || err->code == only_failure);
    br_error_free(err);
    return !err;
}

static void check_body(const char *template, struct br_subject *subject) {
    struct br_shape shape = {.has_fields = true};
    struct br_shape_node *values;
    struct br_buf out = {0};
    if (succeeds(br__shape_compile_json(&shape, template, 2, &values), BR_USAGE) &&
        succeeds(br__shape_add_json(&out, values, subject), BR_TEMPLATE)) {
        struct bytes lines = {out.data, out.length};
        for (const struct br_shape_node *value = values; value; value = value->next)
            require(is_json(take_until(&lines, '\n')));
        require(!lines.length);
    }
    br__buf_release(&out);
    br__shape_release(&shape);
}

static void check_form(const char *template, struct br_subject *subject) {
    struct br_buf field = {0}, out = {0};
    br__buf_printf(&field, "n=%s", template);
    const char *given = br__buf_text(&field);
    const struct br_reshape_settings settings = {.form = {&given, 1}, .has_fields = true};
    struct br_shape shape = {.has_fields = true};
    struct br_form form;
    if (strcmp(template, "@{}") != 0 &&
        succeeds(br__form_compile(&form, &shape, &settings), BR_USAGE) &&
        succeeds(br__form_add(&out, &form, subject, &(size_t){0}), BR_TEMPLATE) && out.length)
        require(strcspn(br__buf_text(&out) + 2, "&= \r\n") == out.length - 2);
    br__shape_release(&shape);
    br__buf_release(&field);
    br__buf_release(&out);
}

static void check_envelope(const char *template, struct br_item *item) {
    struct br_envelope envelope;
    if (!succeeds(br__envelope_compile(&envelope, template), BR_USAGE) || envelope.is_lines)
        return;
    struct br_buf out = {0};
    br__envelope_fill(&out, &envelope, (struct br_item *[]){item, item}, 2);
    require(is_json((struct bytes){out.data, out.length}));
    require(out.length == br__envelope_size(&envelope) + 2 * (item->record.json_length + 1));
    br__buf_release(&out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct bytes input = {(const char *)data, size};
    char *template = take_text(&input), *json = take_text(&input);
    struct br_buf text = {0};
    bool is_record = *json != '\xef' && !read_content((struct bytes){json, strlen(json)},
                                                      &(struct way){.format = "json"}, NULL);
    br__buf_add_text(&text, is_record ? json : "{}");
    struct br_item *item = br__item_new(BR_ITEM_RECORD, "a.json#1", strlen("a.json#1"));
    br__item_replace_json(item, &text);
    struct br_subject subject = {.item = item};
    check_body(template, &subject);
    check_form(template, &subject);
    check_envelope(template, item);
    br__subject_release(&subject);
    br__item_free(item);
    br__buf_release(&text);
    free(template);
    free(json);
    return 0;
}
