#include "report/results.h"

#include <inttypes.h>
#include <strings.h>

#include "base/draft.h"
#include "base/path.h"
#include "base/text.h"
#include "format/json/json_buffer.h"
#include "format/json/json_write.h"
#include "item/cells.h"

static bool is_named(const char *text, size_t length, const char *name, size_t name_length) {
    return length == name_length && memcmp(text, name, length) == 0;
}

static bool is_verdict_column(const char *name, size_t length) {
    return is_named(name, length, "ok", 2) || is_named(name, length, "error", 5);
}

static struct br_value string_of(const char *text, size_t length) {
    return (struct br_value){
        .text = text, .length = (uint32_t)length, .span = 1, .type = BR_STRING};
}

static void add_member(struct br_buf *row, const struct br_results_field *field,
                       const struct br_value *value) {
    br__buf_add_char(row, row->length ? ',' : '{');
    br__text_add_json(row, field->name, field->length);
    br__buf_add_char(row, ':');
    br__json_write(row, value);
}

static void add_field(struct br_results_file *results, struct br_results_field field,
                      const struct br_value *value) {
    field.row = results->index;
    if (results->is_table)
        br__results_table_add(&results->table, &results->row, &field, value);
    else
        add_member(&results->row, &field, value);
}

static void add_ours(struct br_results_file *results, const char *name, size_t length,
                     const struct br_value *value) {
    add_field(results, (struct br_results_field){name, length, .is_ours = true}, value);
}

/* They stand in the header even if no row has them. */
static struct br_error *declare_our_columns(struct br_results_file *results) {
    const struct br_strings *picks = &results->settings->picks;
    const struct br_value nothing = {.type = BR_NULL};
    add_ours(results, "ok", strlen("ok"), &nothing);
    add_ours(results, "error", strlen("error"), &nothing);
    for (size_t i = 0; i < picks->count; i++)
        add_ours(results, picks->items[i], strcspn(picks->items[i], "="), &nothing);
    return br__buf_error(&results->row);
}

struct br_error *br__results_init(struct br_results_file *results, const char *path,
                                  const struct br_list_settings *settings) {
    const char *extension = br__path_extension(path);
    results->settings = settings;
    results->is_table = strcasecmp(extension, ".csv") == 0;
    if (!results->is_table && strcasecmp(extension, ".jsonl") != 0 &&
        strcasecmp(extension, ".ndjson") != 0 && !br__draft_is_stream(path))
        return br_error_new(BR_USAGE, "its name must end in .csv or .jsonl");
    for (size_t i = 0; i < settings->picks.count; i++) {
        const char *pick = settings->picks.items[i];
        size_t length = strcspn(pick, "=");
        if (is_verdict_column(pick, length))
            return br_error_new(BR_USAGE,
                                "it has a column '%.*s' already; give that --pick "
                                "another name",
                                (int)length, pick);
    }
    return results->is_table ? declare_our_columns(results) : NULL;
}

static bool is_taken(const struct br_results_file *results, const char *name, size_t length) {
    const struct br_strings *picks = &results->settings->picks;
    for (size_t i = 0; i < picks->count; i++)
        if (is_named(name, length, picks->items[i], strcspn(picks->items[i], "=")))
            return true;
    return is_verdict_column(name, length);
}

/* A field of the item steps aside for a column of ours, so that neither is lost. */
static void add_own(struct br_results_file *results, const char *name, size_t length,
                    const struct br_value *value) {
    struct br_results_field field = {.name = name, .length = length};
    if (is_taken(results, name, length)) {
        struct br_buf *text = &results->text;
        br__buf_clear(text);
        br__buf_printf(text, "input_%.*s", (int)length, name);
        results->row.failed |= text->failed;
        field.name = br__buf_text(text);
        field.length = strlen(field.name);
    }
    add_field(results, field, value);
}

static void see_cell(const struct br_value *name, const char *text, size_t length, void *user) {
    const struct br_value cell = string_of(text, length);
    add_own(user, name->text, name->length, &cell);
}

/* A table keeps the cells as they were written. JSON Lines get the values, with their types. */
static void see_value(const struct br_value *root, void *user) {
    struct br_results_file *results = user;
    if (results->is_table && results->row.length)
        return;
    results->row.length = 0;
    if (root->type != BR_OBJECT)
        add_own(results, "value", strlen("value"), root);
    else
        BR_EACH_KEY (key, root)
            add_own(results, key->text, key->length, key + 1);
}

static bool is_readable_record(const struct br_item *item) {
    const struct br_error *error = item->outcome.error;
    bool is_broken =
        error && error->line &&
        (error->code == BR_SYNTAX || error->code == BR_ENCODING || error->code == BR_TOO_LARGE);
    return item->kind == BR_ITEM_RECORD && !is_broken;
}

static void describe(struct br_buf *out, const struct br_error *problem) {
    if (problem->line && (problem->code == BR_SYNTAX || problem->code == BR_ENCODING))
        br__buf_printf(out, "line %" PRIu64 ": ", problem->line);
    if (problem->pointer && *problem->pointer)
        br__buf_printf(out, "%s: ", problem->pointer);
    for (; problem; problem = problem->cause)
        br__buf_printf(out, "%s%s", problem->message, problem->cause ? ": " : "");
}

static void describe_all(struct br_buf *out, const struct br_outcome *outcome) {
    describe(out, outcome->error);
    for (size_t i = 1; i < outcome->kept_problems; i++) {
        br__buf_add_text(out, "; ");
        describe(out, outcome->problems[i]);
    }
    if (outcome->kept_problems && outcome->problem_count > outcome->kept_problems)
        br__buf_printf(out, "; and %" PRIu64 " more",
                       outcome->problem_count - outcome->kept_problems);
}

static void add_verdict(struct br_results_file *results, const struct br_outcome *outcome) {
    const struct br_value ok = {.type = BR_BOOLEAN, .flags = outcome->error ? 0 : BR_TRUE};
    struct br_value error = {.type = BR_NULL};
    if (outcome->error) {
        struct br_buf *text = &results->text;
        br__buf_clear(text);
        describe_all(text, outcome);
        results->row.failed |= text->failed;
        error = string_of(text->data, text->length);
    }
    add_ours(results, "ok", strlen("ok"), &ok);
    add_ours(results, "error", strlen("error"), &error);
}

static void add_picked_cells(struct br_results_file *results, const char *picked) {
    br__buf_clear(&results->text);
    br__buf_add_text(&results->text, picked);
    if (br__json_parse_buffer(&results->text, &results->picked, NULL))
        results->row.failed = true;
    else
        BR_EACH_KEY (key, results->picked.values)
            add_ours(results, key->text, key->length, key + 1);
}

/* `picked` is a JSON object, or NULL. */
static void end_row(struct br_results_file *results, const char *picked) {
    bool has_picks = picked && strcmp(picked, "{}") != 0;
    if (!results->is_table) {
        br__buf_add_char(&results->row, has_picks ? ',' : '}');
        br__buf_add_text(&results->row, has_picks ? picked + 1 : "");
    } else if (has_picks) {
        add_picked_cells(results, picked);
    }
}

struct br_error *br__results_add(struct br_results_file *results, struct br_spool *rows,
                                 const struct br_item *item) {
    const struct br_outcome *outcome = &item->outcome;
    struct br_buf *row = &results->row;
    br__buf_clear(row);
    results->index = outcome->index;
    const struct br_record_viewer viewer = {see_cell, see_value, results};
    struct br_error *err = NULL;
    if (is_readable_record(item)) {
        err = br__record_view(&item->record, &results->settings->reader->options, &results->scratch,
                              &viewer);
    } else {
        const struct br_value name = string_of(outcome->item, strlen(outcome->item));
        add_own(results, "item", strlen("item"), &name);
    }
    add_verdict(results, outcome);
    end_row(results, outcome->picked);
    if (err || (err = br__buf_error(row)))
        return err;
    return br__spool_add(rows, outcome->index, false, row->data, row->length);
}

static struct br_error *write_lines(struct br_draft *draft, struct br_spool *rows) {
    struct br_error *err = NULL;
    struct br_spool_cursor cursor = {0};
    while (!err && br__draft_spill(draft) && br__spool_next(rows, &cursor)) {
        err = br__spool_copy(rows, &cursor, &draft->pending);
        br__buf_add_char(&draft->pending, '\n');
    }
    return err;
}

struct br_error *br__results_save(const struct br_results_file *results, const char *path,
                                  struct br_spool *rows, const struct br_readers *readers) {
    struct br_draft draft = {0};
    struct br_error *err = br__draft_open_for(&draft, path, readers);
    if (!err && results->is_table)
        err = br__results_table_write(&results->table, &draft, rows);
    else if (!err)
        err = write_lines(&draft, rows);
    if (!err)
        err = br__draft_publish(&draft);
    br__draft_release(&draft);
    return err;
}

void br__results_release(struct br_results_file *results) {
    br__results_table_release(&results->table);
    br__scratch_release(&results->scratch);
    br__tree_release(&results->picked);
    br__buf_release(&results->row);
    br__buf_release(&results->text);
}
