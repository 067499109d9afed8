#include "format/table/list_spelling.h"

#include "format/table/date.h"
#include "format/table/number.h"

enum { NUMBERS = 1, DATES = 2 };

struct column {
    bool takes_number;
    enum br_date_order date_order;
};

static size_t column_count(const struct br_list_spelling *spelling) {
    return spelling->columns.length / sizeof(struct column);
}

static struct column *column_at(const struct br_list_spelling *spelling, size_t index) {
    return (struct column *)(void *)spelling->columns.data + index;
}

static bool join_decimal(struct br_list_spelling *spelling, char decimal) {
    if (!spelling->decimal)
        spelling->decimal = decimal;
    spelling->has_shown = true;
    return spelling->decimal == decimal;
}

static bool join_dates(struct br_list_spelling *spelling, struct column *column,
                       enum br_date_order order) {
    if (!column->date_order)
        column->date_order = order;
    spelling->has_shown = true;
    return column->date_order == order;
}

bool br__list_spelling_join(struct br_list_spelling *spelling, const struct br_header *header,
                            const struct br_read_options *options) {
    if (options->strict_cells ||
        !br__buf_extend(&spelling->columns, header->count * sizeof(struct column)))
        return true;
    bool agrees = true;
    if (header->decimal_is_known && !options->decimal)
        agrees = join_decimal(spelling, header->decimal);
    for (uint32_t i = 0; i < header->count; i++) {
        const struct br_field *field = &header->fields[i];
        struct column *column = column_at(spelling, i);
        column->takes_number |= br__header_reads_marks(header, field);
        if (field->date_order && !options->date_order)
            agrees &= join_dates(spelling, column, field->date_order);
    }
    spelling->has_conflict |= !agrees;
    return agrees;
}

/* Each is a set of NUMBERS and DATES. */
struct judgement {
    unsigned reads_two_ways, disagrees;
};

static struct judgement judge(const struct br_list_spelling *spelling, const struct column *column,
                              struct br_csv_cell cell, enum br_quote quote) {
    struct br_cell text = br__cell_trim(br__csv_cell_inside(cell, quote, cell.text));
    struct judgement judgement = {0};
    if (column->takes_number && spelling->decimal) {
        enum br_number_form form = br__number_form(text);
        if (form == BR_NUMBER_IN_DOUBT)
            judgement.reads_two_ways |= NUMBERS;
        if (br__number_contradicts(form, spelling->decimal))
            judgement.disagrees |= NUMBERS;
    }
    if (column->date_order) {
        enum br_date_form form = br__date_read(text).form;
        if (form == BR_DATE_IN_DOUBT)
            judgement.reads_two_ways |= DATES;
        if (br__date_contradicts(form, column->date_order))
            judgement.disagrees |= DATES;
    }
    return judgement;
}

/* Gives how many of its cells to judge. A row with a fault in its quotes fails as it is. */
static size_t cut_row(struct br_list_spelling *spelling, struct br_listed_row listed,
                      struct br_csv_row *row) {
    struct br_buf *text = listed.text;
    size_t length = text->length;
    br__buf_extend(text, length + BR_PADDING);
    text->length = length;
    const struct br_block block = {text->data, length, length, true};
    struct br_csv_rows rows;
    if (text->failed || !br__csv_rows_open(&rows, &block, &spelling->scratch)) {
        text->failed = true;
        return 0;
    }
    if (!br__csv_rows_next(&rows, listed.dialect, row) || row->fault)
        return 0;
    return BR_MIN(row->width, column_count(spelling));
}

void br__list_spelling_survey(struct br_list_spelling *spelling, struct br_listed_row listed) {
    struct br_csv_row row;
    size_t count = listed.is_unsure ? 0 : cut_row(spelling, listed, &row);
    if (!count)
        return;
    struct br_csv_cells cells = br__csv_cells(&row);
    for (size_t i = 0; i < count; i++) {
        struct br_csv_cell cell = br__csv_cells_next(&cells);
        spelling->doubts |= judge(spelling, column_at(spelling, i), cell, row.quote).reads_two_ways;
    }
}

static void add_marked(struct br_buf *out, struct br_csv_cell cell, enum br_quote quote) {
    struct br_cell text = br__csv_cell_inside(cell, quote, cell.text);
    br__buf_add_char(out, '"');
    br__buf_add(out, text.text, text.length);
    br__buf_add_text(out, "\"" BR_CSV_FAULT_MARK);
}

void br__list_spelling_write(struct br_list_spelling *spelling, struct br_listed_row listed,
                             struct br_buf *out) {
    struct br_csv_row row;
    size_t count = spelling->doubts || listed.is_unsure ? cut_row(spelling, listed, &row) : 0;
    const char *rest = br__buf_text(listed.text), *end = rest + listed.text->length;
    struct br_csv_cells cells = count ? br__csv_cells(&row) : (struct br_csv_cells){0};
    for (size_t i = 0; i < count; i++) {
        struct br_csv_cell cell = br__csv_cells_next(&cells);
        struct judgement judgement = judge(spelling, column_at(spelling, i), cell, row.quote);
        bool would_mislead = judgement.disagrees & spelling->doubts;
        bool would_be_misread = listed.is_unsure && judgement.reads_two_ways;
        if (!would_mislead && !would_be_misread)
            continue;
        br__buf_add(out, rest, (size_t)(cell.text - rest));
        add_marked(out, cell, row.quote);
        rest = cell.text + cell.length;
        spelling->marked_count++;
    }
    br__buf_add(out, rest, (size_t)(end - rest));
}

void br__list_spelling_release(struct br_list_spelling *spelling) {
    br__buf_release(&spelling->columns);
    br__scratch_release(&spelling->scratch);
}
