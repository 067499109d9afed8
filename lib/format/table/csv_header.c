#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "format/table/csv_name.h"
#include "format/table/csv_object.h"

/* What is known only while a header is being bound. */
struct binder {
    struct br_csv_header *header;
    const struct br_csv_layout *layout;
    struct br_reading *reading;
    const struct br_visitor *schema;
    struct br_csv_rows rows; /* the first ones below the header */
    bool *is_taken;          /* for each of the schema's columns */
    bool *is_filled;         /* for each field, in those rows; NULL until it is needed */
};

static void *allocate(struct binder *binder, size_t count, size_t size) {
    void *bytes = br__arena_alloc(&binder->header->memory, count * size);
    if (!bytes)
        br__findings_add(&binder->reading->findings, br_error_no_memory());
    return bytes ? memset(bytes, 0, count * size) : NULL;
}

static struct br_csv_cell name_of(const struct br_csv_field *field) {
    return (struct br_csv_cell){field->key.text, field->key.length};
}

static bool set_name(struct binder *binder, struct br_csv_field *field, struct br_csv_cell name,
                     size_t offset) {
    const char *text =
        name.text ? br__arena_copy(&binder->header->memory, name.text, name.length) : NULL;
    field->key = (struct br_value){text, (uint32_t)name.length, 1, (uint32_t)offset, BR_STRING, 0};
    if (!text)
        br__findings_add(&binder->reading->findings, br_error_no_memory());
    return text;
}

static bool read_names(struct binder *binder) {
    struct br_csv_row row;
    if (!br__csv_rows_next(&binder->rows, &binder->layout->dialect, &row))
        return false;
    struct br_csv_cells cells = br__csv_cells(&row);
    for (uint32_t i = 0; i < row.width; i++) {
        struct br_csv_cell cell = br__csv_cells_next(&cells);
        cell.length = br__csv_cell_is_filled(cell) ? cell.length : 0;
        if (!set_name(binder, &binder->header->fields[i],
                      br__csv_cell_decode(cell, &binder->header->memory),
                      (size_t)(cell.text - binder->reading->origin)))
            return false;
    }
    return true;
}

/* Without a header, columns take the schema's properties in their order, and then numbers. */
static bool invent_names(struct binder *binder) {
    for (uint32_t i = 0; i < binder->header->count; i++) {
        char number[16];
        snprintf(number, sizeof number, "%u", i + 1);
        const char *name =
            i < binder->schema->column_count ? binder->schema->columns[i].name : number;
        if (!set_name(binder, &binder->header->fields[i], (struct br_csv_cell){name, strlen(name)},
                      binder->layout->offset))
            return false;
    }
    return true;
}

/* Exact names go first, so that "ID" stays a column of its own beside "id". */
static void match_names(struct binder *binder) {
    struct br_csv_field *fields = binder->header->fields, *end = fields + binder->header->count;
    const struct br_column *columns = binder->schema->columns;
    for (struct br_csv_field *field = fields; field < end; field++)
        if ((field->column = br__csv_name_find_exact(binder->schema, name_of(field))))
            binder->is_taken[field->column - columns] = true;
    for (struct br_csv_field *field = fields; field < end; field++) {
        const struct br_column *column =
            field->column ? NULL : br__csv_name_find(binder->schema, name_of(field));
        if (column && !binder->is_taken[column - columns])
            field->column = column;
    }
}

static bool allows(const struct br_column *column, enum br_type type) {
    return column->types >> type & 1;
}

static void set_type(struct binder *binder, struct br_csv_field *field) {
    const struct br_column *column = field->column;
    if (!column) {
        bool has_schema = binder->schema->column_count;
        field->empty =
            has_schema || !field->key.length ? BR_CSV_EMPTY_IS_ABSENT : BR_CSV_EMPTY_IS_TEXT;
        return;
    }
    binder->is_taken[column - binder->schema->columns] = true;
    field->key.text = column->name;
    field->key.length = (uint32_t)strlen(column->name);
    field->takes_text = allows(column, BR_STRING);
    bool is_untyped = field->takes_text && allows(column, BR_ARRAY) && allows(column, BR_OBJECT);
    /* A column that is only required must not be satisfied by an empty cell. */
    field->empty = allows(column, BR_NULL) && !(is_untyped && column->required)
                       ? BR_CSV_EMPTY_IS_NULL
                       : BR_CSV_EMPTY_IS_ABSENT;
    field->takes_number = !is_untyped && allows(column, BR_NUMBER);
    field->takes_boolean = !is_untyped && allows(column, BR_BOOLEAN);
}

static const struct br_csv_field *nearest_unbound(const struct br_csv_header *header,
                                                  const char *name) {
    const struct br_csv_field *nearest = NULL;
    size_t least = SIZE_MAX;
    for (const struct br_csv_field *field = header->fields; field < header->fields + header->count;
         field++) {
        size_t distance =
            br_text_typo_distance(field->key.text, field->key.length, name, strlen(name));
        if (!field->column && distance < least) {
            nearest = field;
            least = distance;
        }
    }
    return nearest;
}

static void refuse_missing(struct binder *binder, const char *name) {
    const struct br_csv_field *near = nearest_unbound(binder->header, name);
    struct br_excerpt wanted = br__text_excerpt(name, strlen(name));
    if (near)
        br__reading_problem(binder->reading, near->key.offset, BR_SCHEMA, "",
                            "required column '%s' is missing; the header has '%s'", wanted.text,
                            br__text_excerpt(near->key.text, near->key.length).text);
    else
        br__reading_problem(binder->reading, binder->layout->offset, BR_SCHEMA, "",
                            "required column '%s' is missing", wanted.text);
}

static bool check_columns(struct binder *binder) {
    const struct br_visitor *schema = binder->schema;
    /* With no name in common, every row would pass without a single cell being checked. */
    if (schema->column_count && !memchr(binder->is_taken, true, schema->column_count)) {
        const char *example = schema->columns[0].name;
        for (size_t i = schema->column_count; i--;)
            example = schema->columns[i].required ? schema->columns[i].name : example;
        br__reading_problem(binder->reading, binder->layout->offset, BR_SCHEMA, "",
                            "no column is named after a property of the schema, such as '%s'; if "
                            "this is not the header, use --header-line or --no-header",
                            br__text_excerpt(example, strlen(example)).text);
        return false;
    }
    bool is_complete = true;
    for (size_t i = 0; i < schema->column_count; i++) {
        if (schema->columns[i].required && !binder->is_taken[i]) {
            refuse_missing(binder, schema->columns[i].name);
            is_complete = false;
        }
    }
    return is_complete;
}

static bool find_filled(struct binder *binder) {
    const struct br_csv_dialect *dialect = &binder->layout->dialect;
    if (!(binder->is_filled = allocate(binder, binder->header->count, sizeof(bool))))
        return false;
    struct br_csv_row row;
    for (struct br_csv_rows rows = binder->rows; br__csv_rows_next(&rows, dialect, &row);) {
        if (row.fault || !br__csv_row_fits(&row, dialect))
            continue;
        struct br_csv_cells cells = br__csv_cells(&row);
        for (uint32_t i = 0; i < BR_MIN(row.width, binder->header->count); i++)
            binder->is_filled[i] |= br__csv_cell_is_filled(br__csv_cells_next(&cells));
    }
    return true;
}

void br__csv_refuse_repeat(struct br_reading *reading, size_t offset,
                           const struct br_csv_field *field) {
    if (field->key.length)
        br__reading_problem(reading, offset, BR_SYNTAX, NULL,
                            "the header has '%s' over more than one filled column",
                            br__text_excerpt(field->key.text, field->key.length).text);
    else
        br__reading_problem(reading, offset, BR_SYNTAX, NULL,
                            "more than one filled column has no name in the header; if that is "
                            "not the header, use --header-line");
}

static int compare_names(const struct br_csv_field *a, const struct br_csv_field *b) {
    if (a->key.length != b->key.length)
        return a->key.length < b->key.length ? -1 : 1;
    return memcmp(a->key.text, b->key.text, a->key.length);
}

static int by_name_then_place(const void *left, const void *right) {
    const struct br_csv_field *a = *(void *const *)left, *b = *(void *const *)right;
    int order = compare_names(a, b);
    return order ? order : (a > b) - (a < b);
}

/* Of the fields that share a name, the one that is filled keeps it. */
static bool check_repeats(struct binder *binder) {
    struct br_csv_header *header = binder->header;
    struct br_csv_field **sorted = allocate(binder, header->count, sizeof *sorted);
    if (!sorted)
        return false;
    for (uint32_t i = 0; i < header->count; i++)
        sorted[i] = &header->fields[i];
    qsort(sorted, header->count, sizeof *sorted, by_name_then_place);
    struct br_csv_field *keeper = sorted[0];
    for (uint32_t i = 1; i < header->count; i++) {
        struct br_csv_field *field = sorted[i];
        if (compare_names(keeper, field) != 0) {
            keeper = field;
            continue;
        }
        if (!binder->is_filled && !find_filled(binder))
            return false;
        bool is_filled = binder->is_filled[field - header->fields];
        if (is_filled && binder->is_filled[keeper - header->fields]) {
            br__csv_refuse_repeat(binder->reading, field->key.offset, field);
            return false;
        }
        struct br_csv_field *repeat = is_filled ? keeper : field;
        keeper = is_filled ? field : keeper;
        *repeat = (struct br_csv_field){.key = repeat->key, .is_repeat = true};
    }
    return true;
}

bool br__csv_header_bind(struct br_csv_header *header, const struct br_csv_layout *layout,
                         struct br_reading *reading) {
    *header = (struct br_csv_header){.count = layout->dialect.width,
                                     .delimiter = layout->dialect.delimiter};
    struct binder binder = {header, layout, reading, reading->visitor, .rows = layout->sample};
    if (!(header->fields = allocate(&binder, header->count, sizeof *header->fields)) ||
        !(binder.is_taken = allocate(&binder, binder.schema->column_count, sizeof(bool))) ||
        !(reading->options->no_header ? invent_names(&binder) : read_names(&binder)))
        return false;
    match_names(&binder);
    for (uint32_t i = 0; i < header->count; i++)
        set_type(&binder, &header->fields[i]);
    return check_columns(&binder) && check_repeats(&binder) &&
           br__csv_decimal_settle(header, &layout->dialect, binder.rows, reading);
}

void br__csv_header_release(struct br_csv_header *header) {
    br__arena_release(&header->memory);
    *header = (struct br_csv_header){0};
}
