#include "format/table/header.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "format/key.h"
#include "format/table/ending.h"

/* What is known only while a header is being bound. */
struct binder {
    struct br_header *header;
    const struct br_outline *outline;
    struct br_reading *reading;
    const struct br_visitor *schema;
    struct br_sample *sample;
    bool *is_taken;  /* for each of the schema's columns */
    bool *is_filled; /* for each field, in the sample; NULL until it is needed */
};

static void *allocate(struct binder *binder, size_t count, size_t size) {
    void *bytes = br__arena_alloc(&binder->header->memory, count * size);
    if (!bytes)
        br__findings_add(&binder->reading->findings, br_error_no_memory());
    return bytes ? memset(bytes, 0, count * size) : NULL;
}

static struct br_cell name_of(const struct br_field *field) {
    return (struct br_cell){field->key.text, field->key.length, field->key.offset};
}

static bool set_name(struct binder *binder, struct br_field *field, struct br_cell name) {
    const char *text = br__arena_copy(&binder->header->memory, name.text, name.length);
    field->key = (struct br_value){text, name.length, 1, name.offset, BR_STRING, 0};
    if (!text)
        br__findings_add(&binder->reading->findings, br_error_no_memory());
    return text;
}

static bool read_names(struct binder *binder) {
    struct br_row row;
    if (!binder->sample->next(binder->sample, &row))
        return false;
    for (uint32_t i = 0; i < row.width; i++) {
        struct br_cell name = row.cells[i];
        if (!br__cell_is_filled(name))
            name.length = 0;
        if (!set_name(binder, &binder->header->fields[i], name))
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
        struct br_cell cell = {name, (uint32_t)strlen(name),
                               (uint32_t)binder->outline->header.offset};
        if (!set_name(binder, &binder->header->fields[i], cell))
            return false;
    }
    return true;
}

/* Exact names go first, so that "ID" stays a column of its own beside "id". */
static void match_names(struct binder *binder) {
    const struct br_column *columns = binder->schema->columns;
    BR_EACH_FIELD (field, binder->header)
        if ((field->column = br__column_find_exact(binder->schema, name_of(field))))
            binder->is_taken[field->column - columns] = true;
    BR_EACH_FIELD (field, binder->header) {
        const struct br_column *column =
            field->column ? NULL : br__column_find(binder->schema, name_of(field));
        if (column && !binder->is_taken[column - columns])
            field->column = column;
    }
}

static bool allows(const struct br_column *column, enum br_type type) {
    return column->types >> type & 1;
}

static void set_type(struct br_field *field, const struct br_read_options *options) {
    const struct br_column *column = field->column;
    field->takes_text = allows(column, BR_STRING);
    bool is_untyped = field->takes_text && allows(column, BR_ARRAY) && allows(column, BR_OBJECT);
    /* A column that is only required must not be satisfied by an empty cell. */
    if (allows(column, BR_NULL) && !(is_untyped && column->required))
        field->empty = BR_EMPTY_IS_NULL;
    field->takes_number = !is_untyped && allows(column, BR_NUMBER);
    field->takes_boolean = !is_untyped && allows(column, BR_BOOLEAN);
    field->takes_date =
        field->takes_text && column->date != BR_COLUMN_NO_DATE && !options->strict_cells;
}

static enum br_conversion conversion_of(const struct br_field *field,
                                        const struct br_read_options *options) {
    bool is_scalar = field->takes_number || field->takes_boolean;
    if (field->must_be_empty || options->missing.count ||
        (is_scalar && (field->takes_date || options->strict_cells)))
        return BR_CONVERT_ANY;
    if (is_scalar)
        return BR_CONVERT_SCALAR;
    return field->takes_date ? BR_CONVERT_DATE : BR_CONVERT_NOTHING;
}

/* A name that is no property may still have a type, through a pattern or as an additional one. */
static bool type_other(struct binder *binder, struct br_field *field) {
    struct br_column *column = allocate(binder, 1, sizeof *column);
    if (!column)
        return false;
    *column = (struct br_column){.name = field->key.text};
    const struct br_other_columns *others = binder->schema->other_columns;
    struct br_error *err = others->describe(others, column);
    br__findings_add(&binder->reading->findings, err);
    if (column->types)
        field->column = column;
    return !err;
}

static bool bind_field(struct binder *binder, struct br_field *field) {
    const struct br_read_options *options = binder->reading->options;
    const struct br_visitor *schema = binder->schema;
    if (field->column) {
        binder->is_taken[field->column - schema->columns] = field->is_property = true;
        field->key.text = field->column->name;
        field->key.length = (uint32_t)strlen(field->column->name);
    } else if (schema->other_columns && field->key.length && !type_other(binder, field)) {
        return false;
    }
    if (field->column)
        set_type(field, options);
    else if (!schema->column_count && field->key.length)
        field->empty = BR_EMPTY_IS_TEXT;
    /* Only the first column may lack a name: it holds the row labels that pandas and R write. */
    field->must_be_empty = !field->key.length && field != binder->header->fields;
    field->conversion = conversion_of(field, options);
    return true;
}

static size_t typo_distance(const struct br_field *field, const char *name) {
    return br_text_typo_distance(field->key.text, field->key.length, name, strlen(name));
}

static const struct br_field *nearest_unbound(const struct br_header *header, const char *name) {
    const struct br_field *nearest = NULL;
    size_t least = SIZE_MAX;
    BR_EACH_FIELD (field, header) {
        size_t distance = typo_distance(field, name);
        if (!field->is_property && distance < least) {
            nearest = field;
            least = distance;
        }
    }
    return nearest;
}

static void refuse_missing(struct binder *binder, const char *name) {
    const struct br_field *near = nearest_unbound(binder->header, name);
    struct br_excerpt wanted = br__text_excerpt(name, strlen(name));
    if (near)
        br__reading_problem(binder->reading, near->key.offset, BR_SCHEMA, "",
                            "required column '%s' is missing; the header has '%s'", wanted.text,
                            br__text_excerpt(near->key.text, near->key.length).text);
    else
        br__reading_problem(binder->reading, binder->outline->header.offset, BR_SCHEMA, "",
                            "required column '%s' is missing", wanted.text);
}

static bool check_columns(struct binder *binder) {
    const struct br_visitor *schema = binder->schema;
    /* With no name in common, every row would pass without a single cell being checked. */
    if (schema->column_count && !memchr(binder->is_taken, true, schema->column_count)) {
        const char *example = schema->columns[0].name;
        for (size_t i = schema->column_count; i--;)
            example = schema->columns[i].required ? schema->columns[i].name : example;
        br__reading_problem(binder->reading, binder->outline->header.offset, BR_SCHEMA, "",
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
    if (!(binder->is_filled = allocate(binder, binder->header->count, sizeof(bool))))
        return false;
    size_t first_row = binder->sample->offset;
    for (struct br_row row; binder->sample->next(binder->sample, &row);)
        for (uint32_t i = 0; i < BR_MIN(row.width, binder->header->count); i++)
            binder->is_filled[i] |= br__cell_is_filled(row.cells[i]);
    binder->sample->offset = first_row;
    return true;
}

void br__header_refuse_repeat(const struct br_header *header, struct br_reading *reading,
                              size_t offset, const struct br_field *field) {
    if (field->key.length)
        br__reading_problem(reading, offset, BR_SYNTAX, NULL,
                            "the header has '%s' over more than one filled column",
                            br__text_excerpt(field->key.text, field->key.length).text);
    else
        br__ending_refuse_unnamed(reading, offset, (uint32_t)(field - header->fields));
}

static int compare_names(const struct br_field *a, const struct br_field *b) {
    if (a->key.length != b->key.length)
        return a->key.length < b->key.length ? -1 : 1;
    return memcmp(a->key.text, b->key.text, a->key.length);
}

static int by_name_then_place(const void *left, const void *right) {
    const struct br_field *a = *(void *const *)left, *b = *(void *const *)right;
    int order = compare_names(a, b);
    return order ? order : (a > b) - (a < b);
}

/* Of the fields that share a name, the one that is filled keeps it. */
static bool check_repeats(struct binder *binder) {
    struct br_header *header = binder->header;
    struct br_field **sorted = allocate(binder, header->count, sizeof *sorted);
    if (!sorted)
        return false;
    for (uint32_t i = 0; i < header->count; i++)
        sorted[i] = &header->fields[i];
    qsort(sorted, header->count, sizeof *sorted, by_name_then_place);
    struct br_field *keeper = sorted[0];
    for (uint32_t i = 1; i < header->count; i++) {
        struct br_field *field = sorted[i];
        if (compare_names(keeper, field) != 0) {
            keeper = field;
            continue;
        }
        if (!field->key.length) {
            field->is_repeat = true;
            continue;
        }
        if (!binder->is_filled && !find_filled(binder))
            return false;
        bool is_filled = binder->is_filled[field - header->fields];
        if (is_filled && binder->is_filled[keeper - header->fields]) {
            br__header_refuse_repeat(header, binder->reading, field->key.offset, field);
            return false;
        }
        struct br_field *repeat = is_filled ? keeper : field;
        keeper = is_filled ? field : keeper;
        *repeat = (struct br_field){.key = repeat->key,
                                    .conversion = BR_CONVERT_ANY,
                                    .is_repeat = true,
                                    .must_be_empty = true};
    }
    return true;
}

static void mark_unwanted(struct br_header *header, const struct br_key_fields *wanted) {
    for (uint32_t i = 0; wanted && i < header->count; i++) {
        struct br_field *field = &header->fields[i];
        field->is_unwanted = !field->must_be_empty && !br__key_may_use(wanted, &field->key);
        header->unwanted_tail = field->is_unwanted ? header->unwanted_tail + 1 : 0;
    }
}

bool br__header_bind(struct br_header *header, const struct br_outline *outline,
                     struct br_sample *sample, struct br_reading *reading) {
    struct binder binder = {header, outline, reading, reading->visitor, .sample = sample};
    sample->offset = outline->header.offset;
    header->fields = allocate(&binder, outline->widths.header, sizeof *header->fields);
    binder.is_taken = allocate(&binder, binder.schema->column_count, sizeof(bool));
    if (!header->fields || !binder.is_taken)
        return false;
    header->count = outline->widths.header;
    if (!(reading->options->no_header ? invent_names(&binder) : read_names(&binder)))
        return false;
    match_names(&binder);
    BR_EACH_FIELD (field, header)
        if (!bind_field(&binder, field))
            return false;
    br__header_take_options(header, reading->options);
    if (!check_columns(&binder) || !check_repeats(&binder))
        return false;
    mark_unwanted(header, binder.schema->only_fields);
    return true;
}

size_t br__header_count_named(const struct br_header *header, const struct br_visitor *schema) {
    size_t count = 0;
    BR_EACH_FIELD (field, header) {
        bool is_named = field->is_property;
        for (size_t i = 0; !is_named && field->key.length && i < schema->column_count; i++)
            is_named = typo_distance(field, schema->columns[i].name) != SIZE_MAX;
        count += is_named;
    }
    return count;
}

void br__header_release(struct br_header *header) {
    br__arena_release(&header->memory);
    *header = (struct br_header){0};
}
