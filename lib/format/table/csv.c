/*
 * CSV and TSV. csv_layout.h finds the dialect and the header, csv_row.h the rows and cells, and
 * csv_object.h makes objects of them. This is what joins the three and words the problems.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "base/error.h"
#include "base/utf8.h"
#include "format/format.h"
#include "format/table/csv_object.h"

#define ROW_NOUN "the row, or a quote left open in it,"

/* Only read once it is open, so that threads can share it. */
struct table {
    struct br_record_format format;
    struct br_csv_layout layout; /* its sample is gone once the window moves */
    struct br_csv_header header;
    bool has_objects; /* there is a visitor, and the header is bound to it */
};

/* `start` is the offset of the row. */
static void refuse_quote(const struct br_csv_row *row, struct br_reading *reading, size_t start) {
    size_t quote = start + br__csv_row_fault_offset(row);
    /* Not a line number, which a part of a split file does not know yet. */
    uint64_t lines =
        br__reading_line_at(reading, start + row->length) - br__reading_line_at(reading, quote);
    if (row->fault == BR_CSV_NEVER_CLOSED)
        br__reading_problem(reading, quote, BR_SYNTAX, NULL, "this quote is never closed");
    else if (!lines)
        br__reading_problem(reading, quote, BR_SYNTAX, NULL,
                            "text follows the closing quote of this cell; write a quote inside "
                            "quotes as \"\"");
    else
        br__reading_problem(reading, quote, BR_SYNTAX, NULL,
                            "this quote is not closed; text follows the next one, %" PRIu64
                            " line%s down",
                            lines, lines == 1 ? "" : "s");
}

static void add_width_advice(struct br_buf *words, const struct br_csv_layout *layout,
                             const struct br_csv_row *row) {
    if (row->lines > 1) {
        br__buf_printf(words, "; quotes join %" PRIu32 " lines into this row", row->lines);
        return;
    }
    if (layout->lacks_delimiter)
        br__buf_printf(words, "; if the separator is not %s, use --delimiter",
                       br__csv_symbol(layout->dialect.delimiter).text);
    if (layout->likelier_line)
        br__buf_printf(words,
                       "; if the table starts on line %" PRIu64 ", use --header-line %" PRIu64,
                       layout->likelier_line, layout->likelier_line);
}

BR_COLD static void refuse_width(const struct br_csv_layout *layout, const struct br_csv_row *row,
                                 struct br_reading *reading) {
    const struct br_csv_dialect *dialect = &layout->dialect;
    struct br_buf words = {0};
    if (!br__findings_full(&reading->findings)) {
        bool by_header = row->width != dialect->width;
        br__buf_printf(&words, "row has %" PRIu32 " cell%s, but %s %" PRIu32, row->width,
                       row->width == 1 ? "" : "s",
                       !by_header                    ? "most rows have"
                       : reading->options->no_header ? "the first row has"
                                                     : "the header has",
                       by_header ? dialect->width : dialect->row_width);
        add_width_advice(&words, layout, row);
    }
    if (words.failed)
        br__findings_add(&reading->findings, br_error_no_memory());
    else
        br__reading_problem(reading, 0, BR_SYNTAX, NULL, "%s", words.data ? words.data : "");
    br__buf_release(&words);
}

/* A fault is judged by its whole line, since a reader with small blocks may never see less. */
static bool is_too_long(const struct br_csv_row *row, const char *end, size_t limit) {
    const char *reach = row->text + row->length;
    if (BR_UNLIKELY(row->fault))
        while (reach < end && *reach != '\n' && *reach != '\r')
            reach++;
    return (size_t)(reach - row->text) > limit;
}

static void take_row(const struct table *table, const struct br_csv_row *row,
                     struct br_reading *reading) {
    if (BR_UNLIKELY(row->fault)) {
        refuse_quote(row, reading, 0);
    } else if (!br__csv_row_fits(row, &table->layout.dialect)) {
        refuse_width(&table->layout, row, reading);
    } else if (table->has_objects && br__reading_wants_values(reading)) {
        const struct br_value *object = br__csv_object_build(&table->header, row, reading);
        if (object)
            reading->visitor->visit(reading->visitor, reading, object);
    }
}

static const char *first_bad_byte(const char *text, const char *end) {
    return text + br__utf8_valid_prefix(text, (size_t)(end - text));
}

/*
 * A broken cell may span lines that look like rows, and those must not become records. So the row
 * goes on to the line where its quotes pair up, if one is near. False if more text is needed to
 * tell.
 */
static bool take_in_lines(struct br_csv_row *row, struct br_csv_rows *rows, bool is_last) {
    const size_t near = BR_MIB;
    size_t length = (size_t)(rows->end - row->text), at = 0, quotes = 0;
    for (uint32_t lines = 1; at < BR_MIN(length, near); lines++) {
        for (size_t end = at + br__records_line_after(row->text + at, length - at); at < end; at++)
            quotes += row->text[at] == '"';
        if (quotes % 2 == 0 && row->text + at >= rows->at) {
            rows->at = row->text + at;
            row->lines = lines;
            return true;
        }
    }
    return is_last || at >= near;
}

static size_t scan_rows(const struct br_record_format *format, struct br_reading *reading,
                        const struct br_block *block) {
    const struct table *table = BR_CONTAINER(format, struct table, format);
    const struct br_csv_dialect *dialect = &table->layout.dialect;
    struct br_csv_rows rows;
    if (!br__csv_rows_open(&rows, block, reading->scratch)) {
        br__findings_add(&reading->findings, br_error_no_memory());
        return block->length;
    }
    size_t limit = br__reading_record_limit(reading);
    const char *bad = first_bad_byte(rows.at, rows.end), *stop = block->text + block->stop;
    for (struct br_csv_row row; rows.at < stop && br__csv_rows_next(&rows, dialect, &row);
         reading->position.line += row.lines) {
        reading->origin = row.text;
        if (BR_UNLIKELY(row.fault) && reading->cutter && !take_in_lines(&row, &rows, block->last))
            return (size_t)(row.text - block->text);
        if (BR_UNLIKELY(is_too_long(&row, rows.end, limit))) {
            br__reading_too_long(reading, 0, format->noun, limit);
            rows.at = row.text + br__records_line_after(row.text, (size_t)(rows.end - row.text));
            row.lines = 1;
        } else if (BR_UNLIKELY(bad < rows.at)) {
            br__reading_bad_byte(reading, (size_t)(bad - row.text));
        } else if (br__csv_row_is_blank(&row, dialect)) {
            continue;
        } else {
            take_row(table, &row, reading);
        }
        if (BR_UNLIKELY(bad < rows.at))
            bad = first_bad_byte(rows.at, rows.end);
        br__reading_end_record(reading, (size_t)(rows.at - row.text));
    }
    return (size_t)(rows.at - block->text);
}

/* A line in mid-file is inside a quoted cell if it can be, and what that cell holds are no rows. */
static size_t guess_start(const struct br_record_format *format, const struct br_block *block,
                          struct br_scratch *scratch) {
    const struct br_csv_layout *layout = &BR_CONTAINER(format, struct table, format)->layout;
    const struct br_csv_dialect *dialect = &layout->dialect;
    struct br_csv_rows rows;
    const char *after_cell =
        br__csv_rows_open(&rows, block, scratch) ? br__csv_rows_resync(rows, dialect) : NULL;
    if (!after_cell)
        return 0;
    long good_ahead = 0;
    for (struct br_csv_row row; rows.at < after_cell && br__csv_rows_next(&rows, dialect, &row);) {
        /* A closing quote that is read from outside its cell looks like a stray one. */
        bool is_odd = row.fault || (row.has_strays && !layout->has_strays);
        if (!br__csv_row_is_blank(&row, dialect))
            good_ahead += !is_odd && br__csv_row_fits(&row, dialect) ? 1 : -1;
    }
    return good_ahead > 0 ? 0 : (size_t)(after_cell - block->text);
}

/* Any text is a table of one column, so what a failed export leaves behind needs its own test. */
static bool check_is_table(struct br_reading *reading, size_t length) {
    static const char *const markup[] = {"<!doctype", "<html", "<?xml"};
    const char *text = reading->origin, *zero = memchr(text, 0, length);
    const char *bad = first_bad_byte(text, zero ? zero : text + length);
    if (bad == zero) {
        br__reading_problem(reading, (size_t)(zero - text), BR_ENCODING, NULL,
                            "a zero byte is not text; if this is UTF-16, use --encoding UTF-16LE "
                            "or UTF-16BE");
    } else if (bad < text + length) {
        br__reading_bad_byte(reading, (size_t)(bad - text));
    }
    size_t start = strspn(text, " \t\r\n");
    for (size_t i = 0; i < BR_COUNT(markup) && bad == text + length; i++) {
        if (strncasecmp(text + start, markup[i], strlen(markup[i])) == 0) {
            br__reading_problem(reading, start, BR_SYNTAX, NULL,
                                "this is HTML or XML, not a table");
            return false;
        }
    }
    return bad == text + length;
}

/* Checks the header and all above it, and gives the offset of the first row; SIZE_MAX if broken. */
static size_t check_header(const struct br_csv_layout *layout, struct br_reading *reading) {
    struct br_csv_rows rows = layout->sample;
    struct br_csv_row row = {0};
    if (!reading->options->no_header)
        br__csv_rows_next(&rows, &layout->dialect, &row);
    size_t end = (size_t)(rows.at - reading->origin), limit = br__reading_record_limit(reading);
    if (!check_is_table(reading, end))
        return SIZE_MAX;
    if (row.length > limit)
        br__reading_too_long(reading, layout->offset, ROW_NOUN, limit);
    else if (row.fault)
        refuse_quote(&row, reading, layout->offset);
    else
        return end;
    return SIZE_MAX;
}

static void free_table(void *table) {
    br__csv_header_release(&((struct table *)table)->header);
    free(table);
}

/* The head keeps a byte order mark, without which a spreadsheet misreads the rows written back. */
static bool hand_to_cutter(struct table *table, struct br_reading *reading, size_t first_row) {
    struct br_buf head = {0};
    br__buf_add_text(&head, reading->window.offset ? BR_UTF8_BOM : "");
    br__buf_add(&head, reading->origin, first_row);
    const char *text = br__buf_text(&head);
    br__findings_add(&reading->findings, br__buf_error(&head));
    const struct br_frame frame = {text, head.failed ? 0 : head.length, table, free_table};
    bool goes_on = reading->cutter->begin(reading->cutter, reading, frame);
    br__buf_release(&head);
    return goes_on;
}

/* Gives the offset of the first row. SIZE_MAX if no row can be read; the findings then say why. */
static size_t open_table(struct table *table, struct br_reading *reading, char usual) {
    *table = (struct table){.format = {scan_rows, guess_start, ROW_NOUN}};
    struct br_error *err = br__csv_layout_find(&table->layout, reading, usual);
    br__findings_add(&reading->findings, err);
    size_t first_row = err ? SIZE_MAX : check_header(&table->layout, reading);
    if (first_row == SIZE_MAX)
        return first_row;
    reading->findings.delimiter = table->layout.dialect.delimiter;
    reading->findings.header_line = reading->options->no_header ? 0 : table->layout.line;
    table->has_objects =
        reading->visitor && br__csv_header_bind(&table->header, &table->layout, reading);
    return first_row;
}

static struct br_error *read_rows(struct table *table, struct br_reading *reading,
                                  size_t first_row) {
    br__reading_advance(reading, first_row);
    reading->position.after_cr = false;
    return br__records_read(&table->format, reading);
}

static struct br_error *read_table(struct br_reading *reading, char usual) {
    struct table *table = malloc(sizeof *table);
    if (!table)
        return br_error_no_memory();
    size_t first_row = open_table(table, reading, usual);
    if (first_row != SIZE_MAX && reading->cutter)
        return hand_to_cutter(table, reading, first_row) ? read_rows(table, reading, first_row)
                                                         : NULL;
    struct br_error *err = first_row == SIZE_MAX ? NULL : read_rows(table, reading, first_row);
    free_table(table);
    return err;
}

static struct br_error *read_csv(struct br_reading *reading) {
    return read_table(reading, ',');
}

static struct br_error *read_tsv(struct br_reading *reading) {
    return read_table(reading, '\t');
}

static void parse_row(const struct br_frame *frame, struct br_reading *reading, size_t length) {
    const struct table *table = frame->columns;
    const struct br_block block = {reading->origin, length, length, true};
    struct br_csv_rows rows;
    struct br_csv_row row;
    if (br__csv_rows_open(&rows, &block, reading->scratch) &&
        br__csv_rows_next(&rows, &table->layout.dialect, &row))
        take_row(table, &row, reading);
    else
        br__findings_add(&reading->findings, br_error_no_memory());
}

#define TABLE_FORMAT(reader)                                                                       \
    .read = (reader), .is_utf8 = true, .has_records = true, .has_values = true, .cut = (reader),   \
    .parse = parse_row, .layout = BR_LAYOUT_ROWS

const struct br_format br__csv_format = {
    .name = "csv",
    .extensions = {".csv"},
    .media_types = {"text/csv", "application/csv"},
    TABLE_FORMAT(read_csv),
};

const struct br_format br__tsv_format = {
    .name = "tsv",
    .extensions = {".tsv"},
    .media_types = {"text/tab-separated-values"},
    TABLE_FORMAT(read_tsv),
};
