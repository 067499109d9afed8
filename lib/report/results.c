#include "report/results.h"

#include <inttypes.h>
#include <strings.h>

#include "base/draft.h"
#include "base/path.h"
#include "base/text.h"
#include "format/json/json_write.h"
#include "item/cells.h"
#include "report/results_table.h"

static bool is_named(const char *text, size_t length, const char *name, size_t name_length) {
    return length == name_length && memcmp(text, name, length) == 0;
}

static bool is_verdict_column(const char *name, size_t length) {
    return is_named(name, length, "ok", 2) || is_named(name, length, "error", 5);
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
    return NULL;
}

static bool is_taken(const struct br_results_file *results, const char *name, size_t length) {
    const struct br_strings *picks = &results->settings->picks;
    for (size_t i = 0; i < picks->count; i++)
        if (is_named(name, length, picks->items[i], strcspn(picks->items[i], "=")))
            return true;
    return is_verdict_column(name, length);
}

/* A field of the item steps aside for a column of ours, so that neither is lost. */
static void add_own_name(struct br_results_file *results, const char *name, size_t length) {
    struct br_buf *text = &results->text;
    br__buf_clear(text);
    br__buf_add_text(text, is_taken(results, name, length) ? "input_" : "");
    br__buf_add(text, name, length);
    br__text_add_json(&results->row, br__buf_text(text), text->length);
    br__buf_add_char(&results->row, ':');
    results->row.failed |= text->failed;
}

static void add_own_text(struct br_results_file *results, const char *name, size_t name_length,
                         const char *text, size_t length) {
    add_own_name(results, name, name_length);
    br__text_add_json(&results->row, text, length);
    br__buf_add_char(&results->row, ',');
}

static void see_cell(const struct br_value *name, const char *text, size_t length, void *user) {
    add_own_text(user, name->text, name->length, text, length);
}

static void add_own_value(struct br_results_file *results, const char *name, size_t length,
                          const struct br_value *value) {
    struct br_buf *row = &results->row;
    add_own_name(results, name, length);
    size_t start = row->length;
    /* YAML has numbers that JSON lacks. */
    if (!br__json_write(row, value) && value->type != BR_STRING) {
        row->length = start;
        br__buf_add_text(row, "null");
    }
    br__buf_add_char(row, ',');
}

/* A table keeps the cells as they were written. JSON Lines get the values, with their types. */
static void see_value(const struct br_value *root, void *user) {
    struct br_results_file *results = user;
    if (results->is_table && results->row.length > 1)
        return;
    results->row.length = BR_MIN(results->row.length, 1);
    if (root->type != BR_OBJECT)
        add_own_value(results, "value", strlen("value"), root);
    else
        BR_EACH_KEY (key, root)
            add_own_value(results, key->text, key->length, key + 1);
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

static void add_verdict(struct br_results_file *results, const struct br_outcome *outcome) {
    struct br_buf *row = &results->row, *text = &results->text;
    if (!outcome->error) {
        br__buf_add_text(row, "\"ok\":true,\"error\":null");
        return;
    }
    br__buf_clear(text);
    describe(text, outcome->error);
    for (size_t i = 1; i < outcome->kept_problems; i++) {
        br__buf_add_text(text, "; ");
        describe(text, outcome->problems[i]);
    }
    if (outcome->kept_problems && outcome->problem_count > outcome->kept_problems)
        br__buf_printf(text, "; and %" PRIu64 " more",
                       outcome->problem_count - outcome->kept_problems);
    br__buf_add_text(row, "\"ok\":false,\"error\":");
    br__text_add_json(row, br__buf_text(text), text->length);
    row->failed |= text->failed;
}

struct br_error *br__results_add(struct br_results_file *results, struct br_spool *rows,
                                 const struct br_item *item) {
    const struct br_outcome *outcome = &item->outcome;
    struct br_buf *row = &results->row;
    br__buf_clear(row);
    br__buf_add_char(row, '{');
    const struct br_record_viewer viewer = {see_cell, see_value, results};
    struct br_error *err = NULL;
    if (is_readable_record(item))
        err = br__record_view(&item->record, &results->settings->reader->options, &results->scratch,
                              &viewer);
    else
        add_own_text(results, "item", strlen("item"), outcome->item, strlen(outcome->item));
    add_verdict(results, outcome);
    bool has_picks = outcome->picked && strcmp(outcome->picked, "{}") != 0;
    br__buf_add_char(row, has_picks ? ',' : '}');
    br__buf_add_text(row, has_picks ? outcome->picked + 1 : "");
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
        err = br__results_write_table(&draft, rows, &results->settings->picks);
    else if (!err)
        err = write_lines(&draft, rows);
    if (!err)
        err = br__draft_publish(&draft);
    br__draft_release(&draft);
    return err;
}

void br__results_release(struct br_results_file *results) {
    br__scratch_release(&results->scratch);
    br__buf_release(&results->row);
    br__buf_release(&results->text);
}
