/* CSV: a row for each outcome, always under the same header. */
#include "report/csv.h"

#include "base/formula.h"
#include "report/rows.h"

/* Where the comma is the decimal mark, spreadsheets split at semicolons or tabs. */
static bool needs_quotes(const char *text, size_t length) {
    for (const char *at = text; at < text + length; at++)
        if (*at == ',' || *at == '"' || *at == ';' || (unsigned char)*at < ' ')
            return true;
    return false;
}

static void add_with_quotes_doubled(struct br_buf *out, const char *text, size_t length) {
    if (!br__buf_reserve(out, 2 * length))
        return;
    char *to = out->data + out->length;
    /* Each byte is written twice, and the second stays only for a quote. That needs no branch. */
    for (size_t i = 0; i < length; i++) {
        char byte = text[i];
        to[0] = to[1] = byte;
        to += byte == '"' ? 2 : 1;
    }
    out->length = (size_t)(to - out->data);
}

void br__csv_add_text(struct br_buf *out, const char *text, size_t length) {
    if (!length)
        return;
    bool formula = br__looks_like_formula(text, length);
    if (!formula && !needs_quotes(text, length)) {
        br__buf_add(out, text, length);
        return;
    }
    br__buf_add_text(out, formula ? "\"'" : "\"");
    add_with_quotes_doubled(out, text, length);
    br__buf_add_char(out, '"');
}

void br__csv_add_cell(struct br_buf *out, const struct br_value *value) {
    if (value->type == BR_BOOLEAN)
        br__buf_add_text(out, value->flags & BR_TRUE ? "true" : "false");
    else if (value->type == BR_NUMBER)
        br__buf_add(out, value->text, value->length);
    else
        br__csv_add_text(out, value->text, value->length);
}

static char after(enum br_field field) {
    return field + 1 < BR_FLAT_FIELD_COUNT ? ',' : '\n';
}

static void add_row(struct br_buf *out, const struct br_row *row, void *user) {
    (void)user;
    for (enum br_field field = 0; field < BR_FLAT_FIELD_COUNT; field++) {
        if (row->fields[field])
            br__csv_add_cell(out, row->fields[field]);
        br__buf_add_char(out, after(field));
    }
}

struct br_error *br__csv_report(struct br_draft *draft, struct br_run_record *run) {
    for (enum br_field field = 0; field < BR_FLAT_FIELD_COUNT; field++)
        br__buf_printf(&draft->pending, "%s%c", br__field_name(field), after(field));
    return br__rows_each(draft, run, add_row, NULL);
}
