#include "step/request/envelope.h"

#include "base/utf8.h"
#include "format/json/json_buffer.h"
#include "item/payload.h"
#include "item/template.h"

#define RECORDS "\"{records}\""

static struct br_error *refuse_placeholder(const struct br_value *string) {
    struct br_buf text = {0};
    br__buf_add(&text, string->text, string->length);
    bool has_placeholder = br__template_has_placeholder(br__buf_text(&text), true);
    struct br_error *err = br__buf_error(&text);
    if (has_placeholder)
        err = br_error_new(BR_USAGE,
                           "a batch has no fields, so \"%s\" cannot be filled in; shape "
                           "each record with --body",
                           text.data);
    br__buf_release(&text);
    return err;
}

/* Counts the places for the records, and sets *place to the last. */
static struct br_error *find_places(const struct br_value *value, const char *template,
                                    unsigned *count, const char **place) {
    struct br_error *err = NULL;
    if (value->type == BR_OBJECT) {
        BR_EACH_KEY (key, value)
            err = err ? err : find_places(key + 1, template, count, place);
    } else if (value->type == BR_ARRAY) {
        BR_EACH_ELEMENT (element, value)
            err = err ? err : find_places(element, template, count, place);
    } else if (strncmp(template + value->offset, RECORDS, strlen(RECORDS)) == 0) {
        *place = template + value->offset;
        ++*count;
    } else if (value->type == BR_STRING) {
        err = refuse_placeholder(value);
    }
    return err;
}

struct br_error *br__envelope_compile(struct br_envelope *envelope, const char *template) {
    *envelope = (struct br_envelope){.before = "", .after = ""};
    envelope->is_lines = template && strcmp(template, "lines") == 0;
    if (!template || envelope->is_lines)
        return NULL;
    template += br__utf8_bom_length(template, strlen(template));
    struct br_buf text = {0};
    struct br_tree tree = {0};
    unsigned count = 0;
    const char *place = NULL;
    br__buf_add_text(&text, template);
    enum br_json_fault fault = br__json_parse_buffer(&text, &tree, NULL);
    struct br_error *err = fault ? NULL : find_places(tree.values, template, &count, &place);
    br__tree_release(&tree);
    br__buf_release(&text);
    if (err || fault == BR_JSON_NO_MEMORY)
        return err ? err : br_error_no_memory();
    if (count != 1)
        return br_error_new(BR_USAGE, "takes 'lines', or JSON that holds " RECORDS
                                      " once, such as {\"docs\": " RECORDS "}");
    envelope->before = template;
    envelope->before_length = (size_t)(place - template);
    envelope->after = place + strlen(RECORDS);
    return NULL;
}

size_t br__envelope_size(const struct br_envelope *envelope) {
    return envelope->before_length + 1 + strlen(envelope->after);
}

/* The line breaks of a payload are meant. */
static void add_line(struct br_buf *out, const struct br_item *item) {
    if (item->payload)
        br__buf_add(out, item->payload->bytes, item->payload->length);
    else
        br__item_add_json_line(out, item);
    br__buf_add_char(out, '\n');
}

void br__envelope_fill(struct br_buf *out, const struct br_envelope *envelope,
                       struct br_item *const *items, size_t count) {
    if (envelope->is_lines) {
        for (size_t i = 0; i < count; i++)
            add_line(out, items[i]);
        return;
    }
    br__buf_add(out, envelope->before, envelope->before_length);
    for (size_t i = 0; i < count; i++) {
        size_t length;
        const char *text = br__item_sent_text(items[i], &length);
        br__buf_add_char(out, i ? ',' : '[');
        br__buf_add(out, text, length);
    }
    br__buf_add_char(out, ']');
    br__buf_add_text(out, envelope->after);
}
