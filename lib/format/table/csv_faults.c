#include <inttypes.h>

#include "format/table/csv_table.h"
#include "format/table/ending.h"

static const char *quote_advice(const struct br_csv_dialect *dialect, const struct br_csv_row *row,
                                const struct br_read_options *options) {
    if (options->quote)
        return "";
    if (memmem(row->text, row->length, "\\\"", 2))
        return "; if \\\" stands for a quote, use --quote backslash";
    return dialect->delimiter == '\t' ? "; if quotes are text in this file, use --quote none" : "";
}

void br__csv_refuse_quote(const struct br_csv_dialect *dialect, const struct br_csv_row *row,
                          struct br_reading *reading, size_t start) {
    size_t quote = start + br__csv_row_fault_offset(row);
    const char *advice = quote_advice(dialect, row, reading->options);
    /* Not a line number, which a part of a split file does not know yet. */
    uint64_t lines =
        br__reading_line_at(reading, start + row->length) - br__reading_line_at(reading, quote);
    if (row->fault == BR_CSV_NEVER_CLOSED)
        br__reading_problem(reading, quote, BR_SYNTAX, NULL, "this quote is never closed%s",
                            advice);
    else if (row->fault == BR_CSV_MARKED)
        br__reading_problem(reading, quote, BR_SYNTAX, NULL,
                            "this cell was marked when the list was written; correct its value, "
                            "and delete " BR_CSV_FAULT_MARK);
    else if (!lines)
        br__reading_problem(reading, quote, BR_SYNTAX, NULL,
                            "text follows the closing quote of this cell; write a quote inside "
                            "quotes as \"\"%s",
                            advice);
    else
        br__reading_problem(reading, quote, BR_SYNTAX, NULL,
                            "this quote is not closed; text follows the next one, %" PRIu64
                            " line%s down%s",
                            lines, lines == 1 ? "" : "s", advice);
}

static void add_width_advice(struct br_buf *words, const struct br_csv_layout *layout,
                             const struct br_csv_row *row, const struct br_read_options *options) {
    uint64_t likelier_line = layout->outline.likelier_line;
    if (row->lines > 1)
        br__buf_printf(words, "; quotes join %" PRIu32 " lines into this row", row->lines);
    if (memchr(row->text, '"', row->length))
        br__buf_add_text(words, quote_advice(&layout->dialect, row, options));
    if (row->lines > 1)
        return;
    if (layout->lacks_delimiter)
        br__buf_printf(words, "; if the separator is not %s, use --delimiter",
                       br__csv_symbol(layout->dialect.delimiter).text);
    if (likelier_line)
        br__buf_printf(words,
                       "; if the table starts on line %" PRIu64 ", use --header-line %" PRIu64,
                       likelier_line, likelier_line);
    else if (row->width < layout->dialect.widths.named && row->width <= 2 &&
             !layout->lacks_delimiter)
        br__buf_add_text(words, "; if it is a note below the table, use --footer");
}

static void add_widths(struct br_buf *words, const struct br_widths *widths, uint32_t width,
                       const struct br_read_options *options) {
    br__buf_printf(words, "row has %" PRIu32 " cell%s, but ", width, width == 1 ? "" : "s");
    if (width == widths->header)
        br__buf_printf(words, "most rows have %" PRIu32, widths->rows);
    else
        br__buf_printf(words, "the %s has %" PRIu32, options->no_header ? "first row" : "header",
                       widths->header);
}

void br__csv_refuse_width(const struct br_csv_layout *layout, const struct br_csv_row *row,
                          struct br_reading *reading) {
    if (br__findings_full(&reading->findings)) {
        reading->findings.problem_count++;
        return;
    }
    struct br_buf words = {0};
    add_widths(&words, &layout->dialect.widths, row->width, reading->options);
    add_width_advice(&words, layout, row, reading->options);
    const char *text = br__buf_text(&words);
    if (words.failed)
        br__findings_add(&reading->findings, br_error_no_memory());
    else
        br__reading_problem(reading, 0, BR_SYNTAX, NULL, "%s", text);
    br__buf_release(&words);
}

/* Most tables with unnamed columns only end each line with a separator. */
static bool has_only_bare_ends(const struct br_csv_table *table, const struct br_csv_row *row) {
    const struct br_csv_dialect *dialect = &table->layout.dialect;
    if (table->layout.outline.header.filled < dialect->widths.named || row->has_escapes)
        return false;
    const char *end = row->text + row->length;
    for (uint32_t i = dialect->widths.named; i < row->width; i++)
        if (*--end != dialect->delimiter)
            return false;
    return true;
}

bool br__csv_check_names(const struct br_csv_table *table, const struct br_csv_row *row,
                         struct br_reading *reading) {
    if (has_only_bare_ends(table, row))
        return true;
    struct br_csv_cells cells = br__csv_cells(row);
    for (uint32_t i = 0; i < BR_MIN(row->width, table->layout.dialect.widths.header); i++) {
        struct br_csv_cell cell = br__csv_cells_next(&cells);
        if (table->is_unnamed[i] && br__csv_cell_is_filled(cell, row->quote)) {
            br__ending_refuse_unnamed(reading, (size_t)(cell.text - reading->origin), i);
            return false;
        }
    }
    return true;
}

static uint32_t count_cells(const char *line, const char *end) {
    uint32_t count = 1;
    for (; line < end && *line != '\n' && *line != '\r'; line++)
        count += *line == '\t';
    return count;
}

/* Two quotes that are text look like a cell of several lines, if those lines are whole rows. */
bool br__csv_check_joined_lines(const struct br_csv_row *row, struct br_reading *reading) {
    const char *end = row->text + row->length, *last_line = end;
    while (last_line[-1] != '\n' && last_line[-1] != '\r')
        last_line--;
    if (count_cells(row->text, end) != row->width || count_cells(last_line, end) != row->width)
        return true;
    br__reading_problem(reading, 0, BR_SYNTAX, NULL,
                        "quotes join %" PRIu32
                        " lines that could be rows of their own; use --quote "
                        "none if they are, or else --quote double",
                        row->lines);
    return false;
}
