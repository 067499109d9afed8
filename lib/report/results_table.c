#include "report/results_table.h"

#include "format/json/json_buffer.h"
#include "format/json/json_write.h"
#include "report/csv.h"

enum { MOST_COLUMNS = 16384 }; /* as many as a spreadsheet has */

struct column {
    struct br_value name;
    const struct br_value *cell; /* of the row at hand */
};

struct columns {
    struct br_buf all;
    size_t next; /* where the search starts, since rows mostly have their fields in one order */
};

struct table {
    struct columns own, ours;
    struct br_arena names;
    struct br_buf row, json;
    struct br_tree tree;
};

static size_t count_of(const struct columns *columns) {
    return columns->all.length / sizeof(struct column);
}

static struct column *column_at(const struct columns *columns, size_t index) {
    return (struct column *)(void *)columns->all.data + index;
}

/* Adds the column if it is new. */
static struct br_error *put(struct table *table, struct columns *columns, const char *name,
                            size_t length, const struct br_value *cell) {
    size_t count = count_of(columns);
    for (size_t tried = 0; tried < count; tried++) {
        struct column *column = column_at(columns, columns->next++ % count);
        if (column->name.length != length || memcmp(column->name.text, name, length) != 0)
            continue;
        /* Of two cells under one name, one is empty. */
        if (!column->cell || (column->cell->type == BR_STRING && !column->cell->length))
            column->cell = cell;
        return NULL;
    }
    if (count == MOST_COLUMNS)
        return br_error_new(BR_TOO_LARGE,
                            "the records have over %d fields between them; end "
                            "its name in .jsonl",
                            MOST_COLUMNS);
    const struct column column = {{.text = br__arena_copy(&table->names, name, length),
                                   .length = (uint32_t)length,
                                   .type = BR_STRING},
                                  cell};
    br__buf_add(&columns->all, &column, sizeof column);
    return column.name.text ? br__buf_error(&columns->all) : br_error_no_memory();
}

static void empty_cells(struct columns *columns) {
    for (size_t i = 0; i < count_of(columns); i++)
        column_at(columns, i)->cell = NULL;
    columns->next = 0;
}

static struct br_error *read_row(struct table *table, struct br_spool *rows,
                                 const struct br_spool_cursor *cursor) {
    empty_cells(&table->own);
    empty_cells(&table->ours);
    br__buf_clear(&table->row);
    struct br_error *err = br__spool_copy(rows, cursor, &table->row);
    if (err)
        return err;
    enum br_json_fault fault = br__json_parse_buffer(&table->row, &table->tree, NULL);
    if (fault == BR_JSON_TOO_DEEP)
        return br_error_new(BR_TOO_LARGE, "a row is nested too deeply; end its name in .jsonl");
    if (fault)
        return br_error_no_memory();
    struct columns *columns = &table->own;
    BR_EACH_KEY (key, table->tree.values) {
        if (br__value_is_text(key, "ok"))
            columns = &table->ours;
        if (!err)
            err = put(table, columns, key->text, key->length, key + 1);
    }
    return err;
}

/* Such as "-5" and "+1.234,50", which a spreadsheet takes as a number and not as a formula. */
static bool is_signed_number(const struct br_value *text) {
    const char *at = text->text, *end = at + text->length;
    if (text->length < 2 || (*at != '-' && *at != '+'))
        return false;
    while (++at < end && ((*at >= '0' && *at <= '9') || *at == '.' || *at == ','))
        continue;
    if (at == text->text + 1 || at == end || (*at | 0x20) != 'e' || ++at == end)
        return at == end;
    at += *at == '-' || *at == '+';
    while (at < end && *at >= '0' && *at <= '9')
        at++;
    return at == end;
}

static void add_cell(struct br_buf *out, struct table *table, const struct br_value *cell) {
    if (!cell || cell->type == BR_NULL)
        return;
    if (cell->type == BR_STRING && is_signed_number(cell)) {
        const char *quote = memchr(cell->text, ',', cell->length) ? "\"" : "";
        br__buf_printf(out, "%s%.*s%s", quote, (int)cell->length, cell->text, quote);
    } else if (cell->type == BR_ARRAY || cell->type == BR_OBJECT) {
        br__buf_clear(&table->json);
        br__json_write(&table->json, cell);
        out->failed |= table->json.failed;
        br__csv_add_cell(out, &(struct br_value){.text = table->json.data,
                                                 .length = (uint32_t)table->json.length,
                                                 .type = BR_STRING});
    } else {
        br__csv_add_cell(out, cell);
    }
}

static void add_line(struct br_buf *out, struct table *table, bool is_header) {
    size_t own = count_of(&table->own), count = own + count_of(&table->ours);
    for (size_t i = 0; i < count; i++) {
        const struct column *column =
            i < own ? column_at(&table->own, i) : column_at(&table->ours, i - own);
        add_cell(out, table, is_header ? &column->name : column->cell);
        br__buf_add_char(out, i + 1 < count ? ',' : '\n');
    }
}

static struct br_error *find_columns(struct table *table, struct br_spool *rows,
                                     const struct br_strings *picks) {
    struct br_error *err = put(table, &table->ours, "ok", strlen("ok"), NULL);
    if (!err)
        err = put(table, &table->ours, "error", strlen("error"), NULL);
    for (size_t i = 0; !err && i < picks->count; i++)
        err = put(table, &table->ours, picks->items[i], strcspn(picks->items[i], "="), NULL);
    for (struct br_spool_cursor cursor = {0}; !err && br__spool_next(rows, &cursor);)
        err = read_row(table, rows, &cursor);
    return err;
}

struct br_error *br__results_write_table(struct br_draft *draft, struct br_spool *rows,
                                         const struct br_strings *picks) {
    struct table table = {0};
    struct br_error *err = find_columns(&table, rows, picks);
    if (!err)
        add_line(&draft->pending, &table, true);
    struct br_spool_cursor cursor = {0};
    while (!err && br__draft_spill(draft) && br__spool_next(rows, &cursor))
        if (!(err = read_row(&table, rows, &cursor)))
            add_line(&draft->pending, &table, false);
    br__buf_release(&table.own.all);
    br__buf_release(&table.ours.all);
    br__arena_release(&table.names);
    br__buf_release(&table.row);
    br__buf_release(&table.json);
    br__tree_release(&table.tree);
    return err;
}
