#include "format/xlsx/record.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/formula.h"
#include "format/table/object.h"

struct br_sheet_columns *br__sheet_columns_new(const char *sheet,
                                               const struct br_read_options *options) {
    struct br_sheet_columns *columns = calloc(1, sizeof *columns);
    if (!columns)
        return NULL;
    snprintf(columns->sheet, sizeof columns->sheet, "%s", sheet);
    columns->dialect.delimiter = (char)(options->delimiter ? options->delimiter : ',');
    columns->dialect.quote =
        options->quote == BR_QUOTE_BACKSLASH ? options->quote : BR_QUOTE_DOUBLE;
    /* Numbers must be read as they will be among rejects, which is between commas. */
    columns->header.delimiter = ',';
    return columns;
}

void br__sheet_columns_free(void *columns) {
    br__header_release(&((struct br_sheet_columns *)columns)->header);
    free(columns);
}

/* Any separator needs them, since whoever reads the line has to find out which one it has. */
static bool needs_quotes(const struct br_sheet_cell *cell, char delimiter) {
    static const bool is_special[256] = {[','] = true, [';'] = true,  ['|'] = true,  ['\t'] = true,
                                         ['"'] = true, ['\\'] = true, ['\r'] = true, ['\n'] = true};
    for (uint32_t i = 0; i < cell->length; i++)
        if (is_special[(unsigned char)cell->text[i]] || cell->text[i] == delimiter)
            return true;
    return *cell->text == ' ' || cell->kind >= BR_CELL_ERROR;
}

static char escape_of(const struct br_csv_dialect *dialect) {
    return dialect->quote == BR_QUOTE_BACKSLASH ? '\\' : '"';
}

static void write_cell(struct br_buf *out, const struct br_sheet_cell *cell,
                       const struct br_csv_dialect *dialect) {
    if (!needs_quotes(cell, dialect->delimiter)) {
        br__buf_add(out, cell->text, cell->length);
        return;
    }
    char escape = escape_of(dialect);
    br__buf_add_char(out, '"');
    for (uint32_t i = 0; i < cell->length; i++) {
        if (cell->text[i] == '"' || cell->text[i] == escape)
            br__buf_add_char(out, escape);
        br__buf_add_char(out, cell->text[i]);
    }
    br__buf_add_char(out, '"');
    if (cell->kind >= BR_CELL_ERROR)
        br__buf_add_text(out, BR_CSV_FAULT_MARK);
}

static bool is_in_table(const struct br_sheet_columns *columns, const struct br_sheet_cell *cell) {
    return cell->column >= columns->margin && cell->column < columns->margin + columns->width;
}

void br__sheet_record_write(struct br_buf *out, const struct br_sheet_columns *columns,
                            const struct br_sheet_row *row) {
    uint32_t column = columns->margin;
    BR_EACH_CELL (cell, row) {
        if (!is_in_table(columns, cell))
            continue;
        for (; column < cell->column; column++)
            br__buf_add_char(out, columns->dialect.delimiter);
        write_cell(out, cell, &columns->dialect);
    }
    for (; column + 1 < columns->margin + columns->width; column++)
        br__buf_add_char(out, columns->dialect.delimiter);
    /* Cells beside the table are kept, and make the line too wide. */
    BR_EACH_CELL (cell, row) {
        if (!is_in_table(columns, cell) && br__sheet_cell_is_filled(cell)) {
            br__buf_add_char(out, columns->dialect.delimiter);
            write_cell(out, cell, &columns->dialect);
        }
    }
    br__buf_add_char(out, '\n');
}

/* The CSV reader stops at a marked cell, so these two find the cells that write_cell() wrote. */
static const char *find_closing_quote(const char *at, const char *end, char escape) {
    for (; at + 1 < end; at++) {
        if (*at == escape && (at[1] == '"' || escape != '"'))
            at++;
        else if (*at == '"')
            break;
    }
    return at;
}

static const char *find_cell_end(const char *at, const char *end, char delimiter) {
    while (at < end && *at != delimiter && *at != '\n')
        at++;
    return at;
}

void br__sheet_record_add_reject(struct br_buf *out, const struct br_frame *frame, const char *text,
                                 size_t length) {
    const struct br_csv_dialect *dialect = frame->dialect;
    for (const char *cell = text, *end = text + length; cell < end;) {
        bool is_quoted = *cell == '"';
        const char *inside = cell + is_quoted;
        const char *quote = is_quoted ? find_closing_quote(inside, end, escape_of(dialect)) : cell;
        const char *stop = find_cell_end(quote, end, dialect->delimiter);
        size_t inside_length = (size_t)((is_quoted ? quote : stop) - inside);
        if (br__is_live_formula(inside, inside_length)) {
            /* The apostrophe alters the value, which is why the cell must not pass as it is. */
            br__buf_add_text(out, "\"'");
            br__buf_add(out, inside, inside_length);
            br__buf_add_text(out, "\"" BR_CSV_FAULT_MARK);
        } else {
            br__buf_add(out, cell, (size_t)(stop - cell));
        }
        if (stop == end)
            return;
        br__buf_add_char(out, *stop);
        cell = stop + 1;
    }
}

static void visit_line(const struct br_sheet_columns *columns, const struct br_csv_row *line,
                       struct br_reading *reading) {
    const struct br_header *header = &columns->header;
    uint32_t count = BR_MIN(line->width, header->count);
    struct br_value *place = br__object_begin(reading, count);
    struct br_csv_cells cells = br__csv_cells(line);
    for (uint32_t i = 0; place && i < count; i++) {
        struct br_cell cell = br__csv_cell_decode(br__csv_cells_next(&cells), line->quote,
                                                  line->text, &reading->scratch->tree.strings);
        if (!cell.text) {
            br__findings_add(&reading->findings, br_error_no_memory());
            return;
        }
        cell.offset = columns->margin + i;
        place = br__object_add(place, header, &header->fields[i], cell, reading);
    }
    if (place)
        reading->visitor->visit(reading->visitor, reading, br__object_end(place, reading));
}

void br__sheet_record_parse(const struct br_frame *frame, struct br_reading *reading,
                            size_t length) {
    const struct br_sheet_columns *columns = frame->columns;
    const struct br_block block = {reading->origin, length, length, true};
    struct br_csv_rows lines;
    struct br_csv_row line;
    if (!br__csv_rows_open(&lines, &block, reading->scratch) ||
        !br__csv_rows_next(&lines, &columns->dialect, &line)) {
        br__findings_add(&reading->findings, br_error_no_memory());
        return;
    }
    reading->sheet = columns->sheet;
    visit_line(columns, &line, reading);
    reading->sheet = NULL;
}
