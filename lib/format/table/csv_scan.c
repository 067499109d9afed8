/*
 * The walk over the rows of a CSV file. Where a row can only be judged with those below it, and the
 * block does not hold them yet, the scan stops before that row and gets it again with more text.
 */
#include <inttypes.h>

#include "base/utf8.h"
#include "format/table/csv_table.h"
#include "format/table/ending.h"
#include "format/table/object.h"

/* Rows that end further down than this have no bearing on a row. */
#define LOOKAHEAD (256 * BR_KIB)

/* What cutting remembers from one block to the next. */
struct progress {
    bool follows_blank, has_ended;
    size_t footer_rows; /* once a footer has started */
};

struct scan {
    struct br_record_format format;
    const struct br_csv_table *table;
    struct progress *progress; /* only with a cutter, which has one thread */
};

enum verdict { GO_ON, NEEDS_TEXT, REFUSED };

BR_ALWAYS_INLINE void visit_cells(const struct br_header *header, const struct br_csv_row *row,
                                  bool is_plain, bool has_unwanted, struct br_reading *reading) {
    size_t count = BR_MIN(row->width, header->count - (has_unwanted ? header->unwanted_tail : 0));
    struct br_value *place = br__object_begin(reading, count);
    struct br_csv_cells cells = br__csv_cells(row);
    const char *origin = row->text;
    if (!place)
        return;
    for (const struct br_field *field = header->fields, *end = field + count; field < end;
         field++) {
        struct br_csv_cell raw = br__csv_cells_next(&cells);
        if (has_unwanted && field->is_unwanted)
            continue;
        struct br_cell cell =
            br__csv_cell_inside(raw, is_plain ? BR_QUOTE_DOUBLE : row->quote, origin);
        if (!is_plain && (cell.text != raw.text || row->quote == BR_QUOTE_BACKSLASH)) {
            cell = br__csv_cell_decode(raw, row->quote, origin, &reading->scratch->tree.strings);
            if (!cell.text) {
                br__findings_add(&reading->findings, br_error_no_memory());
                return;
            }
        }
        if (!(place = br__object_add(place, header, field, cell, reading)))
            return;
    }
    reading->visitor->visit(reading->visitor, reading, br__object_end(place, reading));
}

void br__csv_visit_row(const struct br_csv_table *table, const struct br_csv_row *row,
                       struct br_reading *reading) {
    bool has_unwanted = reading->visitor->only_fields;
    if (BR_UNLIKELY(row->has_escapes || row->quote != BR_QUOTE_DOUBLE))
        visit_cells(&table->header, row, false, has_unwanted, reading);
    else if (has_unwanted)
        visit_cells(&table->header, row, true, true, reading);
    else
        visit_cells(&table->header, row, true, false, reading);
}

/* The next row, if it is near. Otherwise *verdict says whether more text could bring one. */
static bool next_near(struct br_csv_rows *rows, const struct br_csv_dialect *dialect,
                      const char *start, struct br_csv_row *row, enum verdict *verdict) {
    if (br__csv_rows_next(rows, dialect, row))
        return (size_t)(row->text + row->length - start) < LOOKAHEAD;
    if (!rows->last && (size_t)(rows->end - start) < LOOKAHEAD)
        *verdict = NEEDS_TEXT;
    return false;
}

/* `rows` are those after a blank one. Of several blank rows, only the last is looked past. */
static enum verdict find_second_table(const struct br_csv_layout *layout, struct br_csv_rows rows,
                                      struct br_reading *reading) {
    if (!br__ending_watches_blanks(&layout->outline, reading->options))
        return GO_ON;
    struct br_shape shapes[BR_SECOND_TABLE_ROWS];
    size_t count = 0, full_rows = 0;
    const char *start = rows.at;
    enum verdict verdict = GO_ON;
    struct br_csv_row row;
    while (count < BR_COUNT(shapes) && full_rows < 2 &&
           next_near(&rows, &layout->dialect, start, &row, &verdict)) {
        if (!br__csv_row_is_blank(&row, &layout->dialect)) {
            shapes[count] = br__csv_row_shape(&row, reading->origin);
            full_rows += shapes[count++].filled > 1;
        } else if (!count) {
            return GO_ON;
        }
    }
    const struct br_shape *header =
        verdict == GO_ON ? br__ending_find_table(&layout->outline, shapes, count) : NULL;
    if (!header)
        return verdict;
    br__ending_refuse_table(reading, header->offset);
    return REFUSED;
}

static struct br_cell label_of(const struct br_csv_row *row) {
    struct br_csv_cells cells = br__csv_cells(row);
    struct br_csv_cell cell = br__csv_cells_next(&cells);
    for (uint32_t i = 1; i < row->width && !br__csv_cell_is_filled(cell, row->quote); i++)
        cell = br__csv_cells_next(&cells);
    return br__cell_trim(br__csv_cell_inside(cell, row->quote, row->text));
}

/* Sets *count to the rows of the footer, if all from the start of `rows` to the end are one. */
static enum verdict measure_footer(const struct br_csv_layout *layout, struct br_csv_rows rows,
                                   size_t *count) {
    const char *start = rows.at;
    enum verdict verdict = GO_ON;
    size_t seen = 0;
    for (struct br_csv_row row; next_near(&rows, &layout->dialect, start, &row, &verdict);) {
        if (br__csv_row_is_blank(&row, &layout->dialect))
            continue;
        struct br_shape shape = br__csv_row_shape(&row, row.text);
        bool belongs = !seen || !br__csv_row_fits(&row, &layout->dialect.widths) ||
                       br__ending_continues_footer(&layout->outline, &shape, label_of(&row));
        if (!belongs || ++seen > BR_FOOTER_ROWS)
            return GO_ON;
    }
    if (rows.last && rows.at == rows.end)
        *count = seen;
    return verdict;
}

/* Looks below `row` if it may start a footer. */
static enum verdict find_footer(const struct scan *scan, struct br_csv_rows rows,
                                struct br_csv_row *row) {
    const struct br_csv_layout *layout = &scan->table->layout;
    struct progress *progress = scan->progress;
    struct br_cell label = label_of(row);
    if (progress->footer_rows || !label.length ||
        !(progress->follows_blank || br__ending_may_be_label(label)))
        return GO_ON;
    struct br_shape shape = br__csv_row_shape(row, row->text);
    shape.follows_blank = progress->follows_blank;
    if (!br__ending_starts_footer(&layout->outline, &shape, label))
        return GO_ON;
    rows.at = row->text;
    enum verdict verdict = measure_footer(layout, rows, &progress->footer_rows);
    br__csv_rows_next(&rows, &layout->dialect, row); /* the rows below have overwritten its marks */
    return verdict;
}

/*
 * A broken cell may span lines that look like rows, and those must not become records. So the row
 * goes on to the line where its quotes pair up, if one is near.
 */
static enum verdict extend_broken_row(struct br_csv_row *row, struct br_csv_rows *rows) {
    const size_t near = BR_MIB;
    size_t length = (size_t)(rows->end - row->text), at = 0, quotes = 0;
    bool has_backslashes = row->quote == BR_QUOTE_BACKSLASH;
    for (uint32_t lines = 1; at < BR_MIN(length, near); lines++) {
        for (size_t end = at + br__records_line_after(row->text + at, length - at); at < end;
             at++) {
            quotes += row->text[at] == '"';
            at += has_backslashes && row->text[at] == '\\' && at + 1 < end;
        }
        if (quotes % 2 == 0 && row->text + at >= rows->at) {
            rows->at = row->text + at;
            row->lines = lines;
            return GO_ON;
        }
    }
    return rows->last || at >= near ? GO_ON : NEEDS_TEXT;
}

/* What only a cutter needs of a row that is not blank. */
static enum verdict prepare_record(const struct scan *scan, struct br_csv_rows *rows,
                                   struct br_csv_row *row, const struct br_read_options *options) {
    enum verdict verdict = GO_ON;
    if (row->fault)
        verdict = extend_broken_row(row, rows);
    else if (br__ending_seeks_footer(options))
        verdict = find_footer(scan, *rows, row);
    if (verdict == GO_ON)
        scan->progress->follows_blank = false;
    return verdict;
}

/* A fault is judged by its whole line, since a reader with small blocks may never see less. */
BR_ALWAYS_INLINE bool is_too_long(const struct br_csv_row *row, const char *end, size_t limit) {
    const char *reach = row->text + row->length;
    if (BR_UNLIKELY(row->fault))
        while (reach < end && *reach != '\n' && *reach != '\r')
            reach++;
    return (size_t)(reach - row->text) > limit;
}

/* False, with a problem, for a row that fits and yet cannot be taken as one. */
BR_ALWAYS_INLINE bool is_trusted(const struct br_csv_table *table, const struct br_csv_row *row,
                                 struct br_reading *reading) {
    if (BR_UNLIKELY(row->length == table->header_length) && *row->text == *table->header_text &&
        memcmp(row->text, table->header_text, row->length) == 0) {
        br__ending_refuse_repeat(reading);
        return false;
    }
    if (BR_UNLIKELY(table->layout.dialect.delimiter == '\t') && row->lines > 1 &&
        !reading->options->quote && !br__csv_check_joined_lines(row, reading))
        return false;
    return BR_LIKELY(!table->is_unnamed) || br__csv_check_names(table, row, reading);
}

BR_ALWAYS_INLINE void take_row(const struct br_csv_table *table, const struct br_csv_row *row,
                               bool wants_objects, struct br_reading *reading) {
    if (BR_UNLIKELY(row->fault))
        br__csv_refuse_quote(&table->layout.dialect, row, reading, 0);
    else if (BR_UNLIKELY(!br__csv_row_fits(row, &table->layout.dialect.widths)))
        br__csv_refuse_width(&table->layout, row, reading);
    else if (is_trusted(table, row, reading) && wants_objects)
        br__csv_visit_row(table, row, reading);
}

static const char *first_bad_byte(const char *text, const char *end) {
    return text + br__utf8_valid_prefix(text, (size_t)(end - text));
}

/* `progress` is a constant, so that a plain check pays nothing for what cutting needs. */
BR_ALWAYS_INLINE size_t walk(const struct scan *scan, struct progress *progress,
                             struct br_csv_rows rows, const struct br_block *block,
                             struct br_reading *reading) {
    const struct br_csv_table *table = scan->table;
    const struct br_csv_dialect *dialect = &table->layout.dialect;
    const bool wants_objects = table->has_objects && br__reading_wants_values(reading);
    size_t limit = br__reading_record_limit(reading);
    const char *bad = first_bad_byte(rows.at, rows.end), *stop = block->text + block->stop;
    for (struct br_csv_row row; rows.at < stop && br__csv_rows_next(&rows, dialect, &row);
         reading->position.line += row.lines) {
        reading->origin = row.text;
        if (br__csv_row_is_blank(&row, dialect) && row.length <= limit) {
            enum verdict verdict = find_second_table(&table->layout, rows, reading);
            if (verdict == NEEDS_TEXT)
                return (size_t)(row.text - block->text);
            if (progress)
                progress->follows_blank = true;
            if (progress && (progress->has_ended = verdict == REFUSED))
                return block->length;
            continue;
        }
        if (progress && prepare_record(scan, &rows, &row, reading->options) == NEEDS_TEXT)
            return (size_t)(row.text - block->text);
        if (BR_UNLIKELY(is_too_long(&row, rows.end, limit))) {
            br__reading_too_long(reading, 0, BR_CSV_ROW_NOUN, limit);
            rows.at = row.text + br__records_line_after(row.text, (size_t)(rows.end - row.text));
            row.lines = 1;
        } else if (BR_UNLIKELY(bad < rows.at)) {
            br__reading_bad_byte(reading, (size_t)(bad - row.text));
        } else if (progress && progress->footer_rows) {
            br__ending_refuse_footer(reading, progress->footer_rows);
        } else {
            take_row(table, &row, wants_objects, reading);
        }
        if (BR_UNLIKELY(bad < rows.at))
            bad = first_bad_byte(rows.at, rows.end);
        br__reading_end_record(reading, (size_t)(rows.at - row.text));
    }
    return (size_t)(rows.at - block->text);
}

static size_t scan_rows(const struct br_record_format *format, struct br_reading *reading,
                        const struct br_block *block) {
    const struct scan *scan = BR_CONTAINER(format, struct scan, format);
    struct br_csv_rows rows;
    if (!br__csv_rows_open(&rows, block, reading->scratch)) {
        br__findings_add(&reading->findings, br_error_no_memory());
        return block->length;
    }
    if (!scan->progress)
        return walk(scan, NULL, rows, block, reading);
    return scan->progress->has_ended ? block->length
                                     : walk(scan, scan->progress, rows, block, reading);
}

/* Passes over up to `most` rows that are not blank, and gives how many there were. */
static uint64_t skip_rows(struct br_csv_rows *rows, const struct br_csv_dialect *dialect,
                          uint64_t most) {
    uint64_t count = 0;
    for (struct br_csv_row row; count < most && br__csv_rows_next(rows, dialect, &row);)
        count += !br__csv_row_is_blank(&row, dialect);
    return count;
}

/* Under --footer, the last rows of each block wait until it is known whether more follow. */
static size_t scan_above_footer(const struct br_record_format *format, struct br_reading *reading,
                                const struct br_block *block) {
    const struct br_csv_dialect *dialect =
        &BR_CONTAINER(format, struct scan, format)->table->layout.dialect;
    uint64_t footer = reading->options->footer;
    struct br_csv_rows rows;
    if (!br__csv_rows_open(&rows, block, reading->scratch)) {
        br__findings_add(&reading->findings, br_error_no_memory());
        return block->length;
    }
    uint64_t count = skip_rows(&rows, dialect, UINT64_MAX);
    rows.at = block->text;
    skip_rows(&rows, dialect, count - BR_MIN(count, footer));
    size_t length = (size_t)(rows.at - block->text);
    size_t taken =
        scan_rows(format, reading, &(struct br_block){block->text, length, length, block->last});
    if (!block->last)
        return taken;
    reading->findings.table.footer_rows = BR_MIN(count, footer);
    return block->length;
}

/* A line in mid-file is inside a quoted cell if it can be, and what that cell holds are no rows. */
static size_t guess_start(const struct br_record_format *format, const struct br_block *block,
                          struct br_scratch *scratch) {
    const struct br_csv_layout *layout = &BR_CONTAINER(format, struct scan, format)->table->layout;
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
            good_ahead += !is_odd && br__csv_row_fits(&row, &dialect->widths) ? 1 : -1;
    }
    return good_ahead > 0 ? 0 : (size_t)(after_cell - block->text);
}

struct br_error *br__csv_scan(const struct br_csv_table *table, struct br_reading *reading) {
    struct progress progress = {0};
    struct scan scan = {
        {scan_rows, guess_start, BR_CSV_ROW_NOUN}, table, reading->cutter ? &progress : NULL};
    uint64_t footer = reading->options->footer;
    if (!footer)
        return br__records_read(&scan.format, reading);
    scan.format.scan = scan_above_footer;
    struct br_error *err = br__records_read_until(&scan.format, reading, UINT64_MAX);
    uint64_t passed_over = reading->findings.table.footer_rows;
    if (!err && passed_over && passed_over < footer)
        err = br__ending_short_error(footer);
    return err;
}

/* Below a title, the real header is just a row too wide, and a broken row might fit. */
static bool check_lone_title(const struct br_csv_layout *layout, struct br_reading *reading) {
    const struct br_read_options *options = reading->options;
    if (layout->dialect.widths.header > 1 || layout->outline.matches || options->header_line ||
        options->no_header)
        return true;
    struct br_csv_rows rows = layout->sample;
    struct br_csv_row row;
    do {
        if (!br__csv_rows_next(&rows, &layout->dialect, &row))
            return true;
    } while (row.text == layout->sample.at || br__csv_row_is_blank(&row, &layout->dialect));
    if (row.fault || row.width == 1)
        return true;
    size_t offset = (size_t)(row.text - reading->origin);
    br__reading_problem(reading, offset, BR_SYNTAX, NULL,
                        "this line is wider than the one above; use --header-line %" PRIu64
                        " if it is the header, or else --header-line %" PRIu64,
                        br__reading_line_at(reading, offset), layout->outline.header.line);
    return false;
}

bool br__csv_check_sample(const struct br_csv_table *table, struct br_reading *reading) {
    const struct br_csv_layout *layout = &table->layout;
    struct br_csv_rows rows = layout->sample;
    if (!check_lone_title(layout, reading))
        return false;
    if (reading->options->footer)
        return true;
    for (struct br_csv_row row; br__csv_rows_next(&rows, &layout->dialect, &row);) {
        if (br__csv_row_is_blank(&row, &layout->dialect)) {
            if (find_second_table(layout, rows, reading) == REFUSED)
                return false;
        } else if (table->is_unnamed && !row.fault &&
                   br__csv_row_fits(&row, &layout->dialect.widths) &&
                   !br__csv_check_names(table, &row, reading)) {
            return false;
        }
    }
    return true;
}
