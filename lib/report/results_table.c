#include "report/results_table.h"

#include <stdlib.h>
#include <xxhash.h>

#include "base/text.h"
#include "base/utf8.h"
#include "format/json/json_write.h"
#include "report/csv.h"

enum { MOST_COLUMNS = 16384 }; /* as many as a spreadsheet has */

struct column {
    size_t name, name_length; /* in `names` */
    bool is_ours;
    uint64_t first_row;
    size_t first_offset; /* in that row */
    size_t number;
};

/* What stands before each cell of a spooled row. */
struct cell_head {
    uint32_t column, length;
};

struct cell {
    const char *text;
    size_t length;
};

struct lookup {
    const struct br_results_table *table;
    const struct br_results_field *field;
};

static size_t column_count(const struct br_results_table *table) {
    return table->columns.length / sizeof(struct column);
}

static struct column *column_at(const struct br_results_table *table, size_t number) {
    return (struct column *)(void *)table->columns.data + number;
}

static bool is_column_of(uint64_t number, const void *user) {
    const struct lookup *lookup = user;
    const struct br_results_field *field = lookup->field;
    const struct column *column = column_at(lookup->table, number);
    return column->is_ours == field->is_ours && column->name_length == field->length &&
           memcmp(lookup->table->names.data + column->name, field->name, field->length) == 0;
}

/* Adds the column if it is new. NULL if there is no room for it. */
static struct column *find_column(struct br_results_table *table,
                                  const struct br_results_field *field) {
    const struct lookup lookup = {table, field};
    if (table->expected < column_count(table) && is_column_of(table->expected, &lookup))
        return column_at(table, table->expected);
    const struct br_hash_key key = {XXH3_64bits(field->name, field->length), is_column_of, &lookup};
    const uint64_t *known = br__hash_table_find(&table->by_name, key);
    if (known)
        return column_at(table, *known);
    const struct column column = {.name = table->names.length,
                                  .name_length = field->length,
                                  .is_ours = field->is_ours,
                                  .first_row = UINT64_MAX,
                                  .number = column_count(table)};
    table->is_too_wide = column.number == MOST_COLUMNS;
    if (table->is_too_wide || !br__buf_reserve(&table->names, field->length) ||
        !br__buf_reserve(&table->columns, sizeof column) ||
        !br__hash_table_add(&table->by_name, key, column.number))
        return NULL;
    br__buf_add(&table->names, field->name, field->length);
    br__buf_add(&table->columns, &column, sizeof column);
    return column_at(table, column.number);
}

/* Such as "-5" and "+1.234,50", which a spreadsheet takes as a number and not as a formula. */
static bool is_signed_number(const char *text, size_t length) {
    const char *at = text, *end = at + length;
    if (length < 2 || (*at != '-' && *at != '+'))
        return false;
    while (++at < end && ((*at >= '0' && *at <= '9') || *at == '.' || *at == ','))
        continue;
    if (at == text + 1 || at == end || (*at | 0x20) != 'e' || ++at == end)
        return at == end;
    at += *at == '-' || *at == '+';
    while (at < end && *at >= '0' && *at <= '9')
        at++;
    return at == end;
}

static void add_text(struct br_buf *out, struct br_buf *scratch, const char *text, size_t length) {
    if (is_signed_number(text, length)) {
        const char *quote = memchr(text, ',', length) ? "\"" : "";
        br__buf_printf(out, "%s%.*s%s", quote, (int)length, text, quote);
        return;
    }
    /* A file's name may hold any bytes, and a JSON string half a surrogate pair. */
    if (br__utf8_valid_prefix(text, length) < length) {
        br__buf_clear(scratch);
        br__text_add_as_utf8(scratch, text, length);
        out->failed |= scratch->failed;
        text = scratch->data;
        length = scratch->length;
    }
    br__csv_add_text(out, text, length);
}

static void add_value(struct br_buf *out, struct br_buf *scratch, const struct br_value *cell) {
    if (cell->type == BR_NULL)
        return;
    if (br__value_has_text(cell)) {
        add_text(out, scratch, cell->text, cell->length);
    } else if (cell->type == BR_ARRAY || cell->type == BR_OBJECT) {
        br__buf_clear(scratch);
        br__json_write(scratch, cell);
        out->failed |= scratch->failed;
        br__csv_add_text(out, scratch->data, scratch->length);
    } else {
        br__csv_add_cell(out, cell);
    }
}

void br__results_table_add(struct br_results_table *table, struct br_buf *row,
                           const struct br_results_field *field, const struct br_value *cell) {
    struct column *column = find_column(table, field);
    if (!column) {
        row->failed |= !table->is_too_wide;
        return;
    }
    table->expected = column->number + 1;
    size_t start = row->length;
    if (field->row < column->first_row) {
        column->first_row = field->row;
        column->first_offset = start;
    }
    struct cell_head head = {.column = (uint32_t)column->number};
    br__buf_add(row, &head, sizeof head);
    add_value(row, &table->text, cell);
    if (row->failed)
        return;
    head.length = (uint32_t)(row->length - start - sizeof head);
    memcpy(row->data + start, &head, sizeof head);
}

static int compare_columns(const void *left, const void *right) {
    const struct column *a = left, *b = right;
    if (a->is_ours != b->is_ours)
        return a->is_ours ? 1 : -1;
    if (a->first_row != b->first_row)
        return a->first_row > b->first_row ? 1 : -1;
    return (a->first_offset > b->first_offset) - (a->first_offset < b->first_offset);
}

static void add_header(struct br_buf *out, const struct br_results_table *table,
                       const struct column *columns, struct br_buf *scratch) {
    for (size_t i = 0, count = column_count(table); i < count; i++) {
        add_text(out, scratch, table->names.data + columns[i].name, columns[i].name_length);
        br__buf_add_char(out, i + 1 < count ? ',' : '\n');
    }
}

/* Of two cells under one name, the first that is not empty counts. */
static void split_row(const struct br_buf *row, struct cell *cells) {
    struct cell_head head;
    for (size_t at = 0; at < row->length; at += sizeof head + head.length) {
        memcpy(&head, row->data + at, sizeof head);
        if (!cells[head.column].length)
            cells[head.column] = (struct cell){row->data + at + sizeof head, head.length};
    }
}

/* Leaves `cells` empty for the next row. */
static void add_line(struct br_buf *out, const struct column *columns, struct cell *cells,
                     size_t count) {
    for (size_t i = 0; i < count; i++) {
        struct cell *cell = &cells[columns[i].number];
        br__buf_add(out, cell->text, cell->length);
        br__buf_add_char(out, i + 1 < count ? ',' : '\n');
        cell->length = 0;
    }
}

static struct br_error *write_rows(const struct br_results_table *table, struct br_draft *draft,
                                   struct br_spool *rows, const struct column *columns,
                                   struct cell *cells) {
    struct br_buf row = {0};
    struct br_error *err = NULL;
    add_header(&draft->pending, table, columns, &row);
    struct br_spool_cursor cursor = {0};
    while (br__draft_spill(draft) && br__spool_next(rows, &cursor)) {
        br__buf_clear(&row);
        if ((err = br__spool_copy(rows, &cursor, &row)))
            break;
        split_row(&row, cells);
        add_line(&draft->pending, columns, cells, column_count(table));
    }
    br__buf_release(&row);
    return err;
}

struct br_error *br__results_table_write(const struct br_results_table *table,
                                         struct br_draft *draft, struct br_spool *rows) {
    if (table->is_too_wide)
        return br_error_new(BR_TOO_LARGE,
                            "the records have over %d fields between them; end its name in .jsonl",
                            MOST_COLUMNS);
    size_t count = column_count(table);
    struct column *columns = malloc(table->columns.length);
    struct cell *cells = calloc(count, sizeof *cells);
    struct br_error *err = br_error_no_memory();
    if (columns && cells) {
        memcpy(columns, table->columns.data, table->columns.length);
        qsort(columns, count, sizeof *columns, compare_columns);
        err = write_rows(table, draft, rows, columns, cells);
    }
    free(cells);
    free(columns);
    return err;
}

void br__results_table_release(struct br_results_table *table) {
    br__buf_release(&table->columns);
    br__buf_release(&table->names);
    br__buf_release(&table->text);
    br__hash_table_release(&table->by_name);
}
