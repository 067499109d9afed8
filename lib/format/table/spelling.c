/* Whether "1,234" is a thousand or one and a bit, and whether "03/04/2026" is in March or April. */
#include "base/text.h"
#include "format/table/date.h"
#include "format/table/header.h"
#include "format/table/number.h"

enum { POINT = 0, COMMA = 1, DAY = 0, MONTH = 1 };
enum { ENOUGH_VOTES = 8 }; /* so that a few mistyped cells do not decide */

void br__header_take_options(struct br_header *header, const struct br_read_options *options) {
    header->decimal = header->delimiter == ';' ? ',' : '.';
    /* Between commas, "1.234" is what it is in JSON. */
    header->reads_fractions = header->delimiter == ',' || !header->delimiter;
    if (options->decimal || options->strict_cells) {
        header->decimal = (char)(options->strict_cells ? '.' : options->decimal);
        header->decimal_is_known = header->reads_fractions = header->reads_thousands = true;
    }
    BR_EACH_FIELD (field, header)
        field->date_order = options->date_order;
}

static bool note_doubt(struct br_header *header, struct br_votes *votes, struct br_cell text) {
    if (votes->doubt.text || header->has_concluded)
        return true;
    votes->doubt = text;
    votes->doubt.text = br__arena_copy(&header->memory, text.text, text.length);
    return votes->doubt.text;
}

/* Between commas, a column that may hold text keeps "1,5" as text. */
bool br__header_reads_marks(const struct br_header *header, const struct br_field *field) {
    return field->takes_number && !(field->takes_text && header->delimiter == ',');
}

static bool votes_on_decimal(const struct br_header *header, const struct br_field *field) {
    return !header->decimal_is_known && br__header_reads_marks(header, field);
}

static void conclude_decimal(struct br_header *header) {
    const uint32_t *counts = header->decimal_votes.counts;
    if (header->decimal_is_known || counts[POINT] == counts[COMMA])
        return;
    header->decimal = counts[COMMA] > counts[POINT] ? ',' : '.';
    header->decimal_is_known = header->reads_fractions = true;
    /* A row with "1.234" that is written back alone between commas would read as a fraction. */
    bool reads_back = header->decimal == '.' || header->delimiter != ',';
    header->reads_thousands = reads_back && !(counts[POINT] && counts[COMMA]);
}

static bool observe_number(struct br_header *header, struct br_cell text) {
    struct br_votes *votes = &header->decimal_votes;
    enum br_number_form form = br__number_form(text);
    votes->counts[POINT] += form == BR_NUMBER_WITH_POINT;
    votes->counts[COMMA] += form == BR_NUMBER_WITH_COMMA;
    if (votes->counts[POINT] + votes->counts[COMMA] >= ENOUGH_VOTES)
        conclude_decimal(header);
    if (form != BR_NUMBER_IN_DOUBT ||
        (header->reads_fractions && memchr(text.text, '.', text.length)))
        return true;
    return note_doubt(header, votes, text);
}

static bool observe_date(struct br_header *header, struct br_votes *votes, struct br_cell text) {
    enum br_date_form form = br__date_read(text).form;
    votes->counts[DAY] += form == BR_DATE_DAY_FIRST;
    votes->counts[MONTH] += form == BR_DATE_MONTH_FIRST;
    votes->neutral += form == BR_DATE_PLAIN && text.text[4] == '-';
    bool is_mixed = votes->counts[DAY] && votes->counts[MONTH];
    return (form != BR_DATE_IN_DOUBT && !is_mixed) || note_doubt(header, votes, text);
}

bool br__header_observe(struct br_header *header, const struct br_row *row) {
    bool fine = true;
    for (uint32_t i = 0; fine && i < BR_MIN(row->width, header->count); i++) {
        struct br_field *field = &header->fields[i];
        if (votes_on_decimal(header, field))
            fine = observe_number(header, br__cell_trim(row->cells[i]));
        if (fine && field->takes_date && !field->date_order)
            fine = observe_date(header, &field->date_votes, br__cell_trim(row->cells[i]));
    }
    return fine;
}

void br__header_conclude(struct br_header *header) {
    header->has_concluded = true;
    conclude_decimal(header);
    BR_EACH_FIELD (field, header) {
        const uint32_t *counts = field->date_votes.counts;
        if (!field->date_order && !counts[DAY] != !counts[MONTH])
            field->date_order = counts[DAY] ? BR_DAY_FIRST : BR_MONTH_FIRST;
    }
}

static bool wants_dates(const struct br_field *field, enum br_search search) {
    const struct br_votes *votes = &field->date_votes;
    if (!field->takes_date || field->date_order)
        return false;
    if (votes->doubt.text || search == BR_SEARCH_ALL)
        return true;
    bool is_iso = votes->neutral >= ENOUGH_VOTES && !votes->counts[DAY] && !votes->counts[MONTH];
    return search == BR_SEARCH_LIKELY && !is_iso;
}

static bool wants_numbers(const struct br_header *header, const struct br_field *field,
                          enum br_search search) {
    if (!votes_on_decimal(header, field))
        return false;
    return header->decimal_votes.doubt.text || search == BR_SEARCH_ALL ||
           (search == BR_SEARCH_LIKELY && !field->column->is_integer);
}

bool br__header_wants_rows(const struct br_header *header, enum br_search search) {
    BR_EACH_FIELD (field, header)
        if (wants_dates(field, search) || wants_numbers(header, field, search))
            return true;
    return false;
}

void br__header_refuse_number(struct br_reading *reading, struct br_cell text) {
    reading->findings.has_two_way_cell = true;
    br__reading_problem(reading, text.offset, BR_SYNTAX, NULL,
                        "'%s' may have a decimal mark or a thousands separator; name the decimal "
                        "mark with --decimal",
                        br__text_excerpt(text.text, text.length).text);
}

void br__header_refuse_date(struct br_reading *reading, struct br_cell text) {
    reading->findings.has_two_way_cell = true;
    br__reading_problem(reading, text.offset, BR_SYNTAX, NULL,
                        "the column of '%s' does not show whether the day or the month is first; "
                        "use --date-order dmy or mdy",
                        br__text_excerpt(text.text, text.length).text);
}

bool br__header_settle(const struct br_header *header, struct br_reading *reading) {
    struct br_table_style *style = &reading->findings.table;
    uint64_t problems = reading->findings.problem_count;
    if (!header->decimal_is_known && header->decimal_votes.doubt.text)
        br__header_refuse_number(reading, header->decimal_votes.doubt);
    /* A point between commas goes without saying. */
    bool is_notable =
        header->decimal_is_known && (header->decimal != '.' || header->delimiter != ',');
    unsigned orders = 0;
    BR_EACH_FIELD (field, header) {
        if (field->takes_number && is_notable)
            style->decimal = header->decimal;
        if (field->takes_date)
            orders |= field->date_order;
        if (!field->date_order && field->date_votes.doubt.text)
            br__header_refuse_date(reading, field->date_votes.doubt);
    }
    static const char *const names[] = {[BR_DAY_FIRST] = "dmy",
                                        [BR_MONTH_FIRST] = "mdy",
                                        [BR_DAY_FIRST | BR_MONTH_FIRST] = "mixed"};
    style->date_order = names[orders];
    return reading->findings.problem_count == problems;
}
