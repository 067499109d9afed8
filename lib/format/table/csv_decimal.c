/* Whether "1,5" or "1.5" is one and a half, and when "1.234" may be either that or a thousand. */
#include "base/text.h"
#include "format/table/csv_object.h"

struct sign {
    char mark;        /* the decimal mark that a cell speaks for, or 0 */
    bool is_doubtful; /* it may as well be grouping thousands */
};

static bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

static struct sign sign_of(struct br_csv_cell text) {
    const char *start = text.text, *end = start + text.length, *first = NULL, *last = NULL;
    start += start < end && (*start == '-' || *start == '+');
    const char *p = start;
    for (; p < end && (is_digit(*p) || *p == '.' || *p == ','); p++) {
        last = is_digit(*p) ? last : p;
        first = first ? first : last;
    }
    bool has_power = p < end && (*p | 0x20) == 'e' && is_digit(end[-1]);
    if (!last || last + 1 == p || (p < end && !has_power))
        return (struct sign){0};
    /* In "1.234,5" the last mark is the decimal one; "1.234.567" and "31.01.2024" have none. */
    if (first != last)
        return (struct sign){.mark = (char)(*first == *last ? 0 : *last)};
    bool leads_group = last > start && last - start <= 3 && *start != '0';
    return (struct sign){*last, leads_group && !has_power && end - last == 4};
}

/* Semicolons come from places that write a decimal comma, and other separators from the rest. */
static bool is_in_doubt(const struct br_csv_header *header, struct sign sign) {
    return sign.is_doubtful && sign.mark != (header->delimiter == ';' ? ',' : '.');
}

static void refuse(struct br_reading *reading, size_t offset, struct br_csv_cell text) {
    br__reading_problem(reading, offset, BR_SYNTAX, NULL,
                        "'%s' may have a decimal mark or a thousands separator; name the decimal "
                        "mark with --decimal",
                        br__text_excerpt(text.text, text.length).text);
}

char br__csv_decimal_of(const struct br_csv_header *header, struct br_csv_cell text,
                        struct br_reading *reading, size_t offset) {
    struct sign sign = sign_of(text);
    if (!is_in_doubt(header, sign))
        return (char)(sign.mark ? sign.mark : '.');
    refuse(reading, offset, text);
    return 0;
}

struct tally {
    long commas_ahead;        /* of points, among the cells that leave no doubt */
    char first;               /* the mark of the first of those */
    char likely;              /* of a cell that may have thousands, but hardly in such a file */
    struct br_csv_cell doubt; /* the first cell that is in doubt */
};

static void count_row(struct tally *tally, const struct br_csv_header *header,
                      const struct br_csv_row *row) {
    struct br_csv_cells cells = br__csv_cells(row);
    for (uint32_t i = 0; i < BR_MIN(row->width, header->count); i++) {
        struct br_csv_cell cell = br__csv_cells_next(&cells);
        if (!header->fields[i].takes_number)
            continue;
        cell = br__csv_cell_trim(br__csv_cell_inside(cell));
        struct sign sign = sign_of(cell);
        if (is_in_doubt(header, sign)) {
            tally->doubt = tally->doubt.text ? tally->doubt : cell;
        } else if (sign.is_doubtful) {
            tally->likely = sign.mark;
        } else if (sign.mark) {
            tally->commas_ahead += sign.mark == ',' ? 1 : -1;
            tally->first = (char)(tally->first ? tally->first : sign.mark);
        }
    }
}

bool br__csv_decimal_settle(struct br_csv_header *header, const struct br_csv_dialect *dialect,
                            struct br_csv_rows rows, struct br_reading *reading) {
    header->decimal = reading->options->decimal;
    if (!header->decimal && header->delimiter == ',')
        header->decimal = '.';
    if (header->decimal)
        return true;
    struct tally tally = {0};
    for (struct br_csv_row row; br__csv_rows_next(&rows, dialect, &row);)
        if (!row.fault && br__csv_row_fits(&row, dialect))
            count_row(&tally, header, &row);
    if (tally.commas_ahead)
        header->decimal = tally.commas_ahead > 0 ? ',' : '.';
    else
        header->decimal = (char)(tally.first ? tally.first : tally.likely);
    if (header->decimal || !tally.doubt.text)
        return true;
    refuse(reading, (size_t)(tally.doubt.text - reading->origin), tally.doubt);
    return false;
}
