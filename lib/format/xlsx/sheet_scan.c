/* The walk over the rows of a sheet, below its header. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "format/table/ending.h"
#include "format/table/number.h"
#include "format/table/object.h"
#include "format/xlsx/sheet_table.h"

static void refuse_cell(struct br_reading *reading, size_t offset,
                        const struct br_sheet_cell *cell) {
    struct br_excerpt text = br__text_excerpt(cell->text, cell->length);
    if (cell->kind == BR_CELL_ERROR)
        br__reading_problem(reading, offset, BR_SYNTAX, NULL,
                            "the cell holds the error %s; if that stands for an empty cell, add "
                            "--missing '%s'",
                            text.text, text.text);
    else if (cell->kind == BR_CELL_NO_VALUE)
        br__reading_problem(reading, offset, BR_SYNTAX, NULL,
                            "the formula has no stored value; open the workbook in a spreadsheet "
                            "program, and save it again");
    else if (cell->kind == BR_CELL_ROUNDED)
        br__reading_problem(reading, offset, BR_SYNTAX, NULL,
                            "%s has over 15 digits, so Excel has rounded it; enter it as text, or "
                            "give it a scientific format if it is a quantity",
                            text.text);
    else
        br__reading_problem(reading, offset, BR_SYNTAX, NULL,
                            "the cell is corrupt: '%s' is no value of its type", text.text);
}

void br__sheet_refuse_faults(struct br_reading *reading, const struct br_sheet_row *row) {
    BR_EACH_CELL (cell, row)
        if (cell->kind >= BR_CELL_ERROR)
            refuse_cell(reading, br__sheet_offset(reading, row, cell->column), cell);
}

/* False, with a problem, if a second table starts at `row` or just below it. */
static bool check_same_table(struct br_sheet_table *table, const struct br_sheet_row *row) {
    if (!row->follows_blank || !br__ending_watches_blanks(&table->outline, table->reading->options))
        return true;
    struct br_shape shapes[BR_SECOND_TABLE_ROWS];
    size_t count = 0;
    for (; row && count < BR_COUNT(shapes); row = br__sheet_next(table->sheet, row))
        shapes[count++] = br__sheet_table_shape(table, row);
    const struct br_shape *header = br__ending_find_table(&table->outline, shapes, count);
    if (header)
        br__ending_refuse_table(table->reading, header->offset);
    return !header;
}

/* False, with a problem, if a filled cell has no name above it. */
static bool check_names(const struct br_sheet_table *table, const struct br_sheet_row *row) {
    const struct br_sheet_columns *columns = table->columns;
    struct br_reading *reading = table->reading;
    BR_EACH_CELL (cell, row) {
        uint32_t index = cell->column - columns->margin;
        if ((index < columns->width && !table->is_unnamed[index]) ||
            !br__sheet_cell_is_filled(cell))
            continue;
        size_t offset = br__sheet_offset(reading, row, cell->column);
        if (table->header)
            br__ending_refuse_unnamed(reading, offset, cell->column);
        else
            br__reading_problem(reading, offset, BR_SYNTAX, NULL,
                                "this cell lies beyond the %" PRIu32 " columns that the first rows "
                                "fill; give the sheet a header, and drop --no-header",
                                columns->width);
        return false;
    }
    return true;
}

bool br__sheet_check_sample(struct br_sheet_table *table) {
    if (table->reading->options->footer)
        return true;
    for (const struct br_sheet_row *row = NULL;
         (row = br__sheet_next(table->sheet, row)) && row->number <= table->last_number;)
        if (!check_same_table(table, row) || !check_names(table, row))
            return false;
    return true;
}

static bool repeats_header(const struct br_sheet_table *table, const struct br_sheet_row *row) {
    const struct br_sheet_row *header = table->header;
    if (!header || row->length != header->length || row->count != header->count || row->count < 2)
        return false;
    for (uint32_t i = 0; i < row->count; i++)
        if (row->cells[i].length != header->cells[i].length ||
            memcmp(row->cells[i].text, header->cells[i].text, row->cells[i].length) != 0)
            return false;
    return !br__ending_takes_all(table->reading->options);
}

static struct br_cell label_of(const struct br_sheet_row *row) {
    const struct br_sheet_cell *cell = row->cells;
    while (!br__sheet_cell_is_filled(cell))
        cell++;
    return br__cell_trim(br__sheet_cell_text(cell));
}

/* How many rows the footer has, if all from `row` to the end are one; else 0. */
static size_t measure_footer(struct br_sheet_table *table, const struct br_sheet_row *row) {
    struct br_cell label = label_of(row);
    if (!row->follows_blank && !br__ending_may_be_label(label))
        return 0;
    struct br_shape shape = br__sheet_table_shape(table, row);
    if (!br__ending_starts_footer(&table->outline, &shape, label))
        return 0;
    size_t count = 1;
    while ((row = br__sheet_next(table->sheet, row))) {
        shape = br__sheet_table_shape(table, row);
        if (!br__ending_continues_footer(&table->outline, &shape, label_of(row)) ||
            ++count > BR_FOOTER_ROWS)
            return 0;
    }
    return count;
}

/*
 * Gives stored numbers the decimal mark that the table's text has. False, with a problem, for text
 * such as "1.234" while no mark is known.
 */
static bool unify_numbers(const struct br_sheet_table *table, const struct br_sheet_row *row) {
    const struct br_header *header = &table->columns->header;
    BR_EACH_CELL (cell, row) {
        uint32_t index = cell->column - table->columns->margin;
        if (index >= header->count || !header->fields[index].takes_number)
            continue;
        if (cell->kind == BR_CELL_NUMBER && header->decimal == ',') {
            char *point = memchr(cell->text, '.', cell->length);
            if (point)
                *point = ',';
        }
        if (cell->kind != BR_CELL_TEXT || header->decimal_is_known ||
            header->fields[index].takes_text)
            continue;
        struct br_cell text =
            br__cell_trim((struct br_cell){cell->text, cell->length, cell->column});
        if (br__number_form(text) == BR_NUMBER_IN_DOUBT) {
            br__header_refuse_number(table->reading, text);
            return false;
        }
    }
    return true;
}

static void visit_row(struct br_sheet_table *table, const struct br_sheet_row *row) {
    struct br_reading *reading = table->reading;
    const struct br_header *header = &table->columns->header;
    struct br_row cells = br__sheet_table_spread(table, row);
    struct br_value *place = br__object_begin(reading, cells.width);
    for (uint32_t i = 0; place && i < cells.width; i++)
        place = br__object_add(place, header, &header->fields[i], cells.cells[i], reading);
    if (place)
        reading->visitor->visit(reading->visitor, reading, br__object_end(place, reading));
}

static void check_row(struct br_sheet_table *table, const struct br_sheet_row *row,
                      size_t footer_rows) {
    struct br_reading *reading = table->reading;
    bool has_values = table->has_objects && unify_numbers(table, row);
    if (footer_rows)
        br__ending_refuse_footer(reading, footer_rows);
    else if (row->has_faults)
        br__sheet_refuse_faults(reading, row);
    else if (table->checks_shape && repeats_header(table, row))
        br__ending_refuse_repeat(reading);
    else if (table->checks_shape && check_names(table, row) && has_values &&
             br__reading_wants_values(reading))
        visit_row(table, row);
}

static void take_row(struct br_sheet_table *table, const struct br_sheet_row *row,
                     size_t footer_rows) {
    struct br_reading *reading = table->reading;
    struct br_buf *record = &table->record;
    size_t limit = br__reading_record_limit(reading);
    br__buf_clear(record);
    if (row->length > limit) {
        br__reading_too_long(reading, 0, "the row", limit);
    } else {
        check_row(table, row, footer_rows);
        if (reading->cutter)
            br__sheet_record_write(record, table->columns, row);
    }
    if (reading->cutter) {
        reading->origin = br__buf_text(record);
        br__findings_add(&reading->findings, br__buf_error(record));
    }
    br__reading_end_record(reading, record->failed ? 0 : record->length);
}

/* Gives the row `count` below the first. If there is none, all that are left are the footer. */
static const struct br_sheet_row *look_past_footer(struct br_sheet_table *table, uint64_t count) {
    struct br_findings *findings = &table->reading->findings;
    const struct br_sheet_row *row = br__sheet_next(table->sheet, NULL);
    uint64_t seen = 0;
    for (; row && seen < count; seen++)
        row = br__sheet_next(table->sheet, row);
    if (!table->checks_shape || br__sheet_has_failed(table->sheet))
        return row;
    findings->table.footer_rows = seen;
    if (seen && seen < count)
        br__findings_add(findings,
                         br__error_in_sheet(br__ending_short_error(count), table->tab->name, 0, 0));
    return row;
}

void br__sheet_scan(struct br_sheet_table *table) {
    struct br_reading *reading = table->reading;
    const struct br_read_options *options = reading->options;
    bool finds_footer = reading->cutter && br__ending_seeks_footer(options);
    size_t footer_rows = 0;
    for (const struct br_sheet_row *ahead = look_past_footer(table, options->footer); ahead;) {
        const struct br_sheet_row *row = br__sheet_next(table->sheet, NULL);
        reading->position.line = row->number;
        if (table->checks_shape && !check_same_table(table, row) && reading->cutter)
            return;
        if (finds_footer && !footer_rows)
            footer_rows = measure_footer(table, row);
        take_row(table, row, footer_rows);
        ahead = br__sheet_next(table->sheet, ahead);
        free(br__sheet_take(table->sheet));
    }
}
