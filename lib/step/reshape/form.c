#include "step/reshape/form.h"

#include "base/path.h"
#include "base/text.h"
#include "item/content.h"

struct br_error *br__form_compile(struct br_form *form, struct br_shape *shape,
                                  const struct br_reshape_settings *settings) {
    form->settings = settings;
    form->fields = br__arena_alloc(&shape->memory, settings->form.count * sizeof *form->fields);
    if (!form->fields)
        return br_error_no_memory();
    struct br_error *err = NULL;
    unsigned attachments = 0;
    for (size_t i = 0; !err && i < settings->form.count; i++) {
        const char *name = settings->form.items[i], *value = strchr(name, '=') + 1;
        form->fields[i] = (struct br_form_field){name, (size_t)(value - 1 - name), NULL};
        if (strcmp(value, "@{}") == 0)
            attachments++;
        else if (*value == '@' && value[1] != '@')
            err = br_error_new(BR_USAGE, "only the item itself can be attached, as @{}; for "
                                         "text that starts with @, write @@");
        else
            err = br__shape_compile_text(shape, value + (*value == '@'), &form->fields[i].value);
    }
    if (!err && attachments > 1)
        err = br_error_new(BR_USAGE, "only one value can be @{}");
    return err;
}

static void add_encoded(struct br_buf *out, const char *text, size_t length) {
    size_t start = out->length;
    br__text_add_percent_encoded(out, text, length, "-._* ");
    for (size_t i = start; i < out->length; i++)
        if (out->data[i] == ' ')
            out->data[i] = '+';
}

static void add_pair(struct br_buf *out, const struct br_form_field *field,
                     const struct br_buf *value) {
    if (out->length)
        br__buf_add_char(out, '&');
    add_encoded(out, field->name, field->name_length);
    br__buf_add_char(out, '=');
    add_encoded(out, value->data, value->length);
}

/* Servers differ on what a backslash in quotes means, so it is escaped like the quote. */
static void add_quoted(struct br_buf *out, const char *text, size_t length) {
    br__buf_add_char(out, '"');
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '"' || text[i] == '\\' || (unsigned char)text[i] < ' ')
            br__buf_printf(out, "%%%02X", (unsigned char)text[i]);
        else
            br__buf_add_char(out, text[i]);
    }
    br__buf_add_char(out, '"');
}

static void open_part(struct br_buf *out, const struct br_form *form,
                      const struct br_form_field *field) {
    br__buf_printf(out, "--%s\r\nContent-Disposition: form-data; name=", form->settings->boundary);
    add_quoted(out, field->name, field->name_length);
}

static void add_part(struct br_buf *out, const struct br_form *form,
                     const struct br_form_field *field, const struct br_buf *value) {
    open_part(out, form, field);
    br__buf_add_text(out, "\r\n\r\n");
    br__buf_add_buf(out, value);
    br__buf_add_text(out, "\r\n");
}

static void add_attachment(struct br_buf *out, const struct br_form *form,
                           const struct br_form_field *field, const struct br_item *item,
                           size_t *file_at) {
    bool is_record = item->kind == BR_ITEM_RECORD;
    const char *name = is_record ? "record.json" : br__path_base(item->name);
    open_part(out, form, field);
    br__buf_add_text(out, "; filename=");
    add_quoted(out, name, strlen(name));
    br__buf_printf(out, "\r\nContent-Type: %s\r\n\r\n",
                   br__item_media_type(item, form->settings->reader));
    if (is_record)
        br__buf_add_text(out, br__item_json(item, &(size_t){0}));
    else
        *file_at = out->length;
    br__buf_add_text(out, "\r\n");
}

struct br_error *br__form_add(struct br_buf *out, const struct br_form *form,
                              struct br_subject *subject, size_t *file_at) {
    const char *boundary = form->settings->boundary;
    struct br_buf value = {0};
    struct br_error *err = NULL;
    for (size_t i = 0; !err && i < form->settings->form.count; i++) {
        const struct br_form_field *field = &form->fields[i];
        if (!field->value) {
            add_attachment(out, form, field, subject->item, file_at);
            continue;
        }
        bool is_absent = false;
        br__buf_clear(&value);
        err = br__shape_add_text(&value, field->value, subject, &is_absent);
        out->failed |= value.failed;
        if (!is_absent && boundary)
            add_part(out, form, field, &value);
        else if (!is_absent)
            add_pair(out, field, &value);
    }
    if (boundary)
        br__buf_printf(out, "--%s--\r\n", boundary);
    br__buf_release(&value);
    return err;
}
