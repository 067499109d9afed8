#include "format/xlsx/sheet_table.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* The first rows lie within this many, so that the offsets of their cells fit 32 bits. */
enum { SAMPLE_SPAN = UINT32_MAX / BR_SHEET_COLUMNS };

struct br_row br__sheet_table_spread(struct br_sheet_table *table, const struct br_sheet_row *row) {
    const struct br_sheet_columns *columns = table->columns;
    uint32_t offset = (uint32_t)br__sheet_offset(table->reading, row, columns->margin);
    for (uint32_t i = 0; i < columns->width; i++)
        table->cells[i] = (struct br_cell){"", 0, offset + i};
    BR_EACH_CELL (cell, row) {
        uint32_t index = cell->column - columns->margin;
        if (index < columns->width)
            table->cells[index] = (struct br_cell){cell->text, cell->length, offset + index};
    }
    return (struct br_row){table->cells, columns->width};
}

struct br_shape br__sheet_table_shape(const struct br_sheet_table *table,
                                      const struct br_sheet_row *row) {
    uint32_t margin = table->columns->margin;
    struct br_shape shape = {.offset = br__sheet_offset(table->reading, row, margin),
                             .line = row->number,
                             .follows_blank = row->follows_blank,
                             .first.text = ""};
    BR_EACH_CELL (cell, row) {
        if (cell->column < margin || !br__sheet_cell_is_filled(cell))
            continue;
        const struct br_cell text = br__sheet_cell_text(cell);
        if (cell->column == margin)
            shape.first = text;
        br__shape_add(&shape, cell->column - margin, text);
    }
    shape.width = BR_MAX(shape.extent, table->outline.widths.header);
    return shape;
}

/* The row after `row`, or else the first, as long as it is among the first rows. */
static struct br_sheet_row *next_sampled(struct br_sheet_table *table,
                                         const struct br_sheet_row *row) {
    if (row && row->number >= table->last_number)
        return NULL;
    struct br_sheet_row *next = br__sheet_next(table->sheet, row);
    return next && next->number <= table->last_number ? next : NULL;
}

static bool give_sampled(struct br_sample *sample, struct br_row *cells) {
    struct br_sheet_table *table = BR_CONTAINER(sample, struct br_sheet_table, sample);
    const struct br_sheet_row *row = next_sampled(table, NULL);
    while (row && row->number < table->first_number + sample->offset / BR_SHEET_COLUMNS)
        row = next_sampled(table, row);
    if (!row)
        return false;
    *cells = br__sheet_table_spread(table, row);
    sample->offset = br__sheet_offset(table->reading, row, BR_SHEET_COLUMNS);
    return true;
}

/* Drops the rows above `number`, and gives the next. */
static struct br_sheet_row *skip_to(struct br_sheet *sheet, uint64_t number) {
    struct br_sheet_row *row;
    while ((row = br__sheet_next(sheet, NULL)) && row->number < number)
        free(br__sheet_take(sheet));
    return row;
}

/* Finds the columns that the first rows fill. Without a header, they count from A. */
static void measure(struct br_sheet_table *table, const struct br_sheet_row *row) {
    uint32_t left = table->reading->options->no_header ? 0 : BR_SHEET_COLUMNS, right = 0;
    table->first_number = row->number;
    for (size_t count = 0; row && row->number - table->first_number < SAMPLE_SPAN;) {
        BR_EACH_CELL (cell, row) {
            if (br__sheet_cell_is_filled(cell)) {
                left = BR_MIN(left, cell->column);
                right = BR_MAX(right, cell->column);
            }
        }
        table->last_number = row->number;
        row = ++count < BR_SURVEY_ROWS ? br__sheet_next(table->sheet, row) : NULL;
    }
    table->columns->margin = left;
    table->columns->width = table->outline.widths.header = right + 1 - left;
}

static void find_outline(struct br_sheet_table *table) {
    struct br_survey survey;
    br__survey_start(&survey, table->reading);
    survey.sample = &table->sample;
    for (const struct br_sheet_row *row = NULL; (row = next_sampled(table, row));) {
        struct br_shape shape = br__sheet_table_shape(table, row);
        br__survey_add(&survey, &shape);
    }
    table->outline = br__outline_find(&survey);
    table->columns->width = table->outline.widths.named;
}

/* Takes `problem`, whose line is a row or 0. Always false. */
static bool refuse(struct br_sheet_table *table, struct br_error *problem) {
    br__findings_add(&table->reading->findings,
                     br__error_in_sheet(problem, table->tab->name, problem->line, 1));
    return false;
}

/* False if there is no table. The findings or the sheet's fault then say why, if that is wrong. */
static bool find_header(struct br_sheet_table *table) {
    struct br_reading *reading = table->reading;
    uint64_t wanted = reading->options->header_line;
    const struct br_sheet_row *row = skip_to(table->sheet, wanted);
    if (!row && (br__sheet_has_failed(table->sheet) || !table->checks_shape))
        return false;
    if (wanted && (!row || row->number != wanted) && table->checks_shape)
        return refuse(table,
                      br_error_new(BR_SYNTAX,
                                   "row %" PRIu64 " holds no header; check --header-line", wanted));
    if (!row)
        return refuse(table, br_error_new(BR_SYNTAX, "it has no cells"));
    reading->position = (struct br_position){.line = row->number, .column = 1};
    measure(table, row);
    table->cells = malloc(table->columns->width * sizeof *table->cells);
    table->is_unnamed = calloc(table->columns->width, sizeof(bool));
    if (!table->cells || !table->is_unnamed)
        return refuse(table, br_error_no_memory());
    find_outline(table);
    struct br_error *err =
        table->checks_shape ? br__outline_check(&table->outline, reading->options) : NULL;
    return err ? refuse(table, err) : true;
}

static bool bind_header(struct br_sheet_table *table) {
    struct br_outline outline = table->outline;
    outline.widths.header = table->columns->width;
    return br__header_bind(&table->columns->header, &outline, &table->sample, table->reading);
}

/* As in CSV, columns before the first name may lack one. */
static void note_unnamed(struct br_sheet_table *table) {
    struct br_row names = br__sheet_table_spread(table, table->header);
    for (uint32_t i = 1; i < names.width; i++) {
        bool follows_name = table->is_unnamed[i - 1] || br__cell_is_filled(names.cells[i - 1]);
        table->is_unnamed[i] = follows_name && !br__cell_is_filled(names.cells[i]);
    }
}

/* Checks and drops the rows above the first that is data, and keeps the header. */
static void take_header(struct br_sheet_table *table) {
    struct br_reading *reading = table->reading;
    uint64_t first_row = table->outline.header.line + !reading->options->no_header;
    for (struct br_sheet_row *row;
         (row = br__sheet_next(table->sheet, NULL)) && row->number < first_row;) {
        br__sheet_refuse_faults(reading, row);
        free(table->header);
        table->header = br__sheet_take(table->sheet);
    }
    if (reading->options->no_header) {
        free(table->header);
        table->header = NULL;
        return;
    }
    note_unnamed(table);
    if (table->checks_shape)
        reading->findings.header_line = table->outline.header.line;
}

/*
 * Shows the header a row. A stored number says nothing about how numbers are spelled in text, so
 * it is left out. Sets *has_text if there is text where a number or a date is wanted.
 */
static bool observe(struct br_sheet_table *table, const struct br_sheet_row *row, bool *has_text) {
    struct br_header *header = &table->columns->header;
    struct br_row cells = br__sheet_table_spread(table, row);
    BR_EACH_CELL (cell, row) {
        uint32_t index = cell->column - table->columns->margin;
        if (index >= cells.width)
            continue;
        if (cell->kind == BR_CELL_NUMBER)
            table->cells[index].length = 0;
        if (cell->kind == BR_CELL_TEXT)
            *has_text |= header->fields[index].takes_number || header->fields[index].takes_date;
    }
    return br__header_observe(header, &cells) || refuse(table, br_error_no_memory());
}

/* Shows the header later rows while it wants them, and then opens the sheet again. */
static bool search_spelling(struct br_sheet_table *table) {
    struct br_header *header = &table->columns->header;
    bool fine = true, has_text = true;
    skip_to(table->sheet, table->last_number + 1);
    for (struct br_sheet_row *row; fine && br__header_wants_rows(header, BR_SEARCH_LIKELY) &&
                                   (row = br__sheet_take(table->sheet));) {
        fine = observe(table, row, &has_text);
        br__header_conclude(header);
        free(row);
    }
    if (!fine || br__sheet_has_failed(table->sheet))
        return false;
    br_error_free(br__sheet_close(table->sheet));
    if ((table->sheet = br__sheet_open(table->workbook, table->tab)))
        skip_to(table->sheet, table->outline.header.line + (table->header != NULL));
    return table->sheet;
}

/* False if no row can be read. */
static bool settle_spelling(struct br_sheet_table *table) {
    struct br_header *header = &table->columns->header;
    bool has_text = false;
    /* The text "1.234" is in doubt in a sheet, though a stored 1.234 is not. */
    header->reads_fractions = header->decimal_is_known;
    for (const struct br_sheet_row *row = NULL; (row = next_sampled(table, row));)
        if (!observe(table, row, &has_text))
            return false;
    br__header_conclude(header);
    header->reads_fractions = true;
    if (has_text && br__header_wants_rows(header, BR_SEARCH_LIKELY) && !search_spelling(table))
        return false;
    table->has_objects = br__header_settle(header, table->reading);
    return true;
}

/* Only blank lines stand above the header, so that the rejects of many workbooks fit one list. */
static bool hand_to_cutter(struct br_sheet_table *table) {
    struct br_reading *reading = table->reading;
    struct br_buf *head = &table->record;
    for (uint64_t line = 1; line < reading->options->header_line; line++)
        br__buf_add_char(head, '\n');
    if (table->header)
        br__sheet_record_write(head, table->columns, table->header);
    const struct br_frame frame = {br__buf_text(head),      head->length,
                                   table->columns,          br__sheet_columns_free,
                                   &table->columns->header, &table->columns->dialect};
    if (head->failed)
        return refuse(table, br_error_no_memory());
    table->owns_columns = false;
    return reading->cutter->begin(reading->cutter, reading, frame);
}

/* False if no row can be read. */
static bool prepare_rows(struct br_sheet_table *table) {
    struct br_reading *reading = table->reading;
    bool is_bound = reading->visitor && bind_header(table);
    take_header(table);
    /* No record of a table that is known to be at fault should be acted on. */
    if (reading->cutter && (!br__sheet_check_sample(table) || br__sheet_has_failed(table->sheet)))
        return false;
    if (is_bound && !settle_spelling(table))
        return false;
    return !reading->cutter || hand_to_cutter(table);
}

static bool open_table(struct br_sheet_table *table) {
    table->sample.next = give_sampled;
    table->owns_columns = true;
    table->columns = br__sheet_columns_new(table->tab->name, table->reading->options);
    table->sheet = table->columns ? br__sheet_open(table->workbook, table->tab) : NULL;
    table->reading->sheet = table->tab->name;
    return table->sheet && find_header(table);
}

static struct br_error *close_table(struct br_sheet_table *table) {
    if (table->columns && table->owns_columns)
        br__sheet_columns_free(table->columns);
    free(table->header);
    free(table->cells);
    free(table->is_unnamed);
    br__buf_release(&table->record);
    table->reading->sheet = NULL;
    return br__sheet_close(table->sheet);
}

void br__sheet_table_read(struct br_workbook *workbook, struct br_tab *tab, bool checks_shape) {
    struct br_findings *findings = &workbook->reading->findings;
    struct br_sheet_table table = {.workbook = workbook,
                                   .tab = tab,
                                   .reading = workbook->reading,
                                   .checks_shape = checks_shape};
    if (checks_shape)
        snprintf(findings->table.sheet, sizeof findings->table.sheet, "%s", tab->name);
    if (open_table(&table) && prepare_rows(&table))
        br__sheet_scan(&table);
    br__findings_add(findings, close_table(&table));
}

struct br_error *br__sheet_table_try(struct br_workbook *workbook, struct br_tab *tab) {
    struct br_reading trial = *workbook->reading;
    trial.findings = (struct br_findings){0};
    struct br_sheet_table table = {
        .workbook = workbook, .tab = tab, .reading = &trial, .checks_shape = true};
    if (open_table(&table)) {
        tab->fits = bind_header(&table);
        tab->named_columns = br__header_count_named(&table.columns->header, trial.visitor);
    }
    tab->named_columns = BR_MAX(tab->named_columns, table.outline.matches);
    struct br_error *err = close_table(&table);
    /* A lack of memory must not make another sheet the only one that fits. */
    if (!err && trial.findings.problem_count && trial.findings.problems[0]->retryable)
        err = br_error_ref(trial.findings.problems[0]);
    br__findings_release(&trial.findings);
    return err;
}
