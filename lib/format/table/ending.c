#include "format/table/ending.h"

#include <inttypes.h>

static bool same_text(struct br_cell a, struct br_cell b) {
    return a.length == b.length && memcmp(a.text, b.text, a.length) == 0;
}

const struct br_shape *br__ending_find_table(const struct br_outline *outline,
                                             const struct br_shape *rows, size_t count) {
    const struct br_shape *header = rows, *end = rows + count;
    while (header < end && header->filled <= 1)
        header++;
    if (header == end || header->is_malformed || header->numbers || header->filled < header->extent)
        return NULL;
    const struct br_shape *row = header + 1;
    /* It may be the real header of a table without rows, below what were only labels. */
    if (row == end)
        return header->extent > outline->widths.header ? header : NULL;
    if (!br__widths_fit(&outline->widths, header->width, header->extent))
        return row->width == header->width ? header : NULL;
    if (same_text(header->first, outline->header.first))
        return header;
    /* Nothing but words, between rows that have numbers in those columns. */
    return row->numbers && (outline->numbers & header->words) ? header : NULL;
}

void br__ending_refuse_table(struct br_reading *reading, size_t offset) {
    br__reading_problem(reading, offset, BR_SYNTAX, NULL,
                        "a second table starts here; read it alone with --header-line, pass over "
                        "its rows with --footer N, or use --footer 0 if they are data");
}

void br__ending_refuse_repeat(struct br_reading *reading) {
    br__reading_problem(reading, 0, BR_SYNTAX, NULL,
                        "this row repeats the header, as where two tables were joined; remove it, "
                        "or use --footer 0 if it is data");
}

bool br__ending_may_be_label(struct br_cell label) {
    /* How the words for a total start. */
    static const char starts[][4] = {"tot", "sum", "sub", "gra", "ges", "ins", "som"};
    if (*label.text == '#' || *label.text & 0x80)
        return true;
    if (label.length < 3 || br__ascii_is_digit(*label.text))
        return false;
    const char start[4] = {(char)(label.text[0] | 0x20), (char)(label.text[1] | 0x20),
                           (char)(label.text[2] | 0x20)};
    for (size_t i = 0; i < BR_COUNT(starts); i++)
        if (memcmp(start, starts[i], sizeof start) == 0)
            return true;
    return false;
}

/* The label up to its first space, colon or bracket, or up to the second if `words` is 2. */
static struct br_cell first_words(struct br_cell label, unsigned words) {
    for (uint32_t i = 0; i < label.length; i++)
        if (strchr(" :(", label.text[i]) && !--words)
            label.length = i;
    return label;
}

/* "Total" and "Total:" are enough. "Total Recall" may be a name, so its row must have gaps too. */
static bool is_total(const struct br_outline *outline, const struct br_shape *row,
                     struct br_cell label) {
    static const char *const words[] = {
        "total",  "totals", "grand total", "subtotal",  "sub-total", "sub total",     "sum",
        "summe",  "gesamt", "gesamtsumme", "insgesamt", "totaal",    "totale",        "totales",
        "totaux", "totalt", "suma",        "summa",     "soma",      "total général", "итого",
        "всего",  "合計",   "合计",        "总计"};
    label = br__cell_trim(label);
    bool has_gaps = row->filled < outline->header.filled;
    for (unsigned count = 1; count <= 2; count++) {
        struct br_cell start = first_words(label, count);
        if (start.length + 1 < label.length && !has_gaps)
            continue;
        for (size_t i = 0; i < BR_COUNT(words); i++)
            if (br__cell_is_word(start, words[i]))
                return true;
    }
    return false;
}

bool br__ending_starts_footer(const struct br_outline *outline, const struct br_shape *row,
                              struct br_cell label) {
    if (row->extent == 1 && outline->widths.named > 1 && br__shape_is_comment(row))
        return true;
    bool is_note = row->follows_blank && !outline->is_double_spaced && row->extent == 1 &&
                   !row->numbers && outline->widths.named > 2;
    return is_note || (outline->widths.named > 1 && is_total(outline, row, label));
}

bool br__ending_continues_footer(const struct br_outline *outline, const struct br_shape *row,
                                 struct br_cell label) {
    static const char *const words[] = {"average", "mean", "count", "tax", "vat", "balance"};
    for (size_t i = 0; i < BR_COUNT(words); i++)
        if (br__cell_is_word(first_words(br__cell_trim(label), 1), words[i]))
            return true;
    return is_total(outline, row, label) ||
           (row->filled < outline->header.filled && !(row->numbers & 1));
}

void br__ending_refuse_footer(struct br_reading *reading, size_t count) {
    br__reading_problem(reading, 0, BR_SYNTAX, NULL,
                        "this row looks like a total or a note below the table; pass over it with "
                        "--footer %zu, or use --footer 0 if it is data",
                        count);
}

struct br_error *br__ending_short_error(uint64_t footer) {
    return br_error_new(BR_SYNTAX, "the table has fewer rows than --footer %" PRIu64 " passes over",
                        footer);
}

void br__ending_refuse_unnamed(struct br_reading *reading, size_t offset, uint32_t column) {
    br__reading_problem(reading, offset, BR_SYNTAX, NULL,
                        "column %" PRIu32 " is filled, but has no name in the header; name it, or "
                        "use --header-line or --no-header if that is not the header",
                        column + 1);
}
