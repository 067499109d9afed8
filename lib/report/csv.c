/* CSV: a row for each outcome, always under the same header. */
#include "report/csv.h"

#include "report/rows.h"

/* A spreadsheet would run such a cell. The last four are the first four at full width. */
static bool looks_like_formula(const struct br_value *text) {
    static const char *const starts[] = {"=",  "+",      "-",      "@",      "\t",    "\r",
                                         "\n", "\uff1d", "\uff0b", "\uff0d", "\uff20"};
    for (size_t i = 0; text->length && i < BR_COUNT(starts); i++)
        if (*text->text == *starts[i] && text->length >= strlen(starts[i]) &&
            memcmp(text->text, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

/* Where the comma is the decimal mark, spreadsheets split at semicolons or tabs. */
static bool needs_quotes(const struct br_value *text) {
    for (const char *at = text->text; at < text->text + text->length; at++)
        if (*at == ',' || *at == '"' || *at == ';' || (unsigned char)*at < ' ')
            return true;
    return false;
}

static void add_text(struct br_buf *out, const struct br_value *text) {
    bool formula = looks_like_formula(text);
    if (!formula && !needs_quotes(text)) {
        br__buf_add(out, text->text, text->length);
        return;
    }
    br__buf_add_text(out, formula ? "\"'" : "\"");
    for (size_t i = 0; i < text->length; i++) {
        if (text->text[i] == '"')
            br__buf_add_char(out, '"');
        br__buf_add_char(out, text->text[i]);
    }
    br__buf_add_char(out, '"');
}

void br__csv_add_cell(struct br_buf *out, const struct br_value *value) {
    if (value->type == BR_BOOLEAN)
        br__buf_add_text(out, value->flags & BR_TRUE ? "true" : "false");
    else if (value->type == BR_NUMBER)
        br__buf_add(out, value->text, value->length);
    else
        add_text(out, value);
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
