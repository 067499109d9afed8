/* The CSV and TSV formats: opening a file up to its first row, and handing that on to the scan. */
#include <stdlib.h>
#include <strings.h>

#include "base/utf8.h"
#include "format/format.h"
#include "format/table/csv_table.h"
#include "format/table/ending.h"

/* Any text is a table of one column, so what a failed export leaves behind needs its own test. */
static bool check_is_table(struct br_reading *reading, size_t length) {
    static const char *const markup[] = {"<!doctype", "<html", "<?xml"};
    const char *text = reading->origin, *zero = memchr(text, 0, length);
    const char *bad = text + br__utf8_valid_prefix(text, zero ? (size_t)(zero - text) : length);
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

/* Columns before the first name may lack one: they hold row labels, as pandas and R write them. */
static bool note_unnamed(struct br_csv_table *table, const struct br_csv_row *header) {
    const struct br_shape *shape = &table->layout.outline.header;
    if (shape->filled + !shape->first.length == shape->width)
        return true;
    if (!(table->is_unnamed = br__arena_alloc(&table->header.memory, header->width)))
        return false;
    struct br_csv_cells cells = br__csv_cells(header);
    bool follows_name = false;
    for (uint32_t i = 0; i < header->width; i++) {
        bool has_name = br__csv_cell_is_filled(br__csv_cells_next(&cells), header->quote);
        table->is_unnamed[i] = follows_name && !has_name;
        follows_name |= has_name;
    }
    return true;
}

/* Copies what the scan needs of the header, since the window will move. */
static bool keep_header(struct br_csv_table *table, const struct br_csv_row *header,
                        const struct br_read_options *options) {
    char *text = br__arena_copy(&table->header.memory, header->text, header->length);
    if (!text)
        return false;
    struct br_cell *first = &table->layout.outline.header.first;
    first->text = text + (first->text - header->text);
    table->header_text = text;
    if (header->width > 1 && !br__ending_takes_all(options))
        table->header_length = header->length;
    return note_unnamed(table, header);
}

/* Checks the header and all above it, and gives the offset of the first row; SIZE_MAX if broken. */
static size_t take_header(struct br_csv_table *table, struct br_reading *reading) {
    const struct br_csv_layout *layout = &table->layout;
    struct br_csv_rows rows = layout->sample;
    struct br_csv_row row = {0};
    if (!reading->options->no_header)
        br__csv_rows_next(&rows, &layout->dialect, &row);
    size_t end = (size_t)(rows.at - reading->origin), limit = br__reading_record_limit(reading);
    if (!check_is_table(reading, end))
        return SIZE_MAX;
    if (row.length > limit)
        br__reading_too_long(reading, layout->outline.header.offset, BR_CSV_ROW_NOUN, limit);
    else if (row.fault)
        br__csv_refuse_quote(&layout->dialect, &row, reading, layout->outline.header.offset);
    else if (row.text && !keep_header(table, &row, reading->options))
        br__findings_add(&reading->findings, br_error_no_memory());
    else
        return end;
    return SIZE_MAX;
}

static void free_table(void *table) {
    br__header_release(&((struct br_csv_table *)table)->header);
    free(table);
}

static bool hand_to_cutter(struct br_csv_table *table, struct br_reading *reading,
                           size_t first_row) {
    const struct br_frame frame = {reading->origin, first_row,      table,
                                   free_table,      &table->header, &table->layout.dialect};
    return reading->cutter->begin(reading->cutter, reading, frame);
}

static void note_layout(const struct br_csv_layout *layout, struct br_reading *reading) {
    static const char *const quotes[] = {
        [BR_QUOTE_NONE] = "none", [BR_QUOTE_DOUBLE] = "double", [BR_QUOTE_BACKSLASH] = "backslash"};
    struct br_findings *findings = &reading->findings;
    findings->delimiter = layout->dialect.delimiter;
    findings->header_line = reading->options->no_header ? 0 : layout->outline.header.line;
    findings->table.quote = quotes[layout->notable_quote];
}

/* Gives the offset of the first row. SIZE_MAX if no row can be read; the findings then say why. */
static size_t open_table(struct br_csv_table *table, struct br_reading *reading, char usual) {
    *table = (struct br_csv_table){.header_length = SIZE_MAX};
    struct br_error *err = br__csv_layout_find(&table->layout, reading, usual);
    br__findings_add(&reading->findings, err);
    size_t first_row = err ? SIZE_MAX : take_header(table, reading);
    if (first_row == SIZE_MAX)
        return first_row;
    note_layout(&table->layout, reading);
    /* No record of a table that is known to be at fault should be acted on. */
    if (reading->cutter && !br__csv_check_sample(table, reading))
        return SIZE_MAX;
    table->has_objects = reading->visitor && br__csv_bind(&table->header, &table->layout, reading);
    return first_row;
}

/* Reads the rows again from `start`, once the whole file has had its say on their spelling. */
static struct br_error *check_again(struct br_csv_table *table, struct br_reading *reading,
                                    uint64_t start, struct br_position position) {
    struct br_error *err =
        br__csv_search_file(&table->header, &table->layout.dialect, reading, start, BR_SEARCH_ALL);
    if (err)
        return err;
    br__findings_release(&reading->findings);
    reading->findings.records = 0;
    br__header_settle(&table->header, reading);
    struct br_file file = *reading->plain_file;
    struct br_stream *stream = reading->window.stream;
    file.offset = start;
    file.ended = false;
    reading->window = br__window_over(&file.stream, reading->window.storage);
    reading->window.offset = start;
    reading->position = position;
    err = br__csv_scan(table, reading);
    reading->window.stream = stream;
    return err;
}

static struct br_error *read_rows(struct br_csv_table *table, struct br_reading *reading,
                                  size_t first_row) {
    br__reading_advance(reading, first_row);
    reading->position.after_cr = false;
    const struct br_position position = reading->position;
    uint64_t start = reading->window.offset;
    struct br_error *err = br__csv_scan(table, reading);
    if (!err && reading->findings.met_doubt && reading->plain_file && !reading->cutter)
        err = check_again(table, reading, start, position);
    return err;
}

static struct br_error *read_table(struct br_reading *reading, char usual) {
    struct br_csv_table *table = malloc(sizeof *table);
    if (!table)
        return br_error_no_memory();
    size_t first_row = open_table(table, reading, usual);
    if (first_row != SIZE_MAX && reading->cutter) {
        bool goes_on = hand_to_cutter(table, reading, first_row);
        return goes_on ? read_rows(table, reading, first_row) : NULL;
    }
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
    const struct br_csv_table *table = frame->columns;
    const struct br_block block = {reading->origin, length, length, true};
    struct br_csv_rows rows;
    struct br_csv_row row;
    if (br__csv_rows_open(&rows, &block, reading->scratch) &&
        br__csv_rows_next(&rows, &table->layout.dialect, &row))
        br__csv_visit_row(table, &row, reading);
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
