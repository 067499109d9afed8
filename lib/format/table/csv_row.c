/*
 * The CSV scanner. It takes a row 64 bytes at a time, with one bit a byte in each mask. The running
 * parity of the quotes says which bytes are inside a cell's quotes. That holds only if every quote
 * that opens stands at the start of a cell, so one that does not is taken out of the mask as text,
 * and the parity is taken again.
 */
#include "format/table/csv_row.h"

/* What the 64 bytes before leave to the next: each is 0 or 1, but `inside` is 0 or all ones. */
struct carry {
    uint64_t inside, after_close, cell_start, after_separator, escaped;
};

struct word {
    uint64_t separators, line_ends, quotes;
    uint64_t inside; /* from each opening quote up to the closing one */
    uint64_t stops;  /* where the row ends, or text follows a closing quote */
};

static void release_marks(void *marks) {
    br__buf_release(marks);
}

bool br__csv_rows_open(struct br_csv_rows *rows, const struct br_block *block,
                       struct br_scratch *scratch) {
    static const struct br_tool tool = {sizeof(struct br_buf), release_marks};
    struct br_buf *marks = br__tools_get(&scratch->tools, &tool);
    if (!marks)
        return false;
    br__buf_clear(marks);
    if (!br__buf_reserve(marks, (block->length / 64 + 1) * sizeof *rows->marks))
        return false;
    *rows = (struct br_csv_rows){block->text, block->text + block->length, block->last,
                                 (void *)marks->data};
    return true;
}

/* The bits below the lowest one that is set, and that one; all of them if none is. */
BR_ALWAYS_INLINE uint64_t through_first(uint64_t bits) {
    return bits ^ (bits - 1);
}

/* The end of the text counts as a line end. */
BR_ALWAYS_INLINE struct word load(const char *p, const char *end, char delimiter, bool is_wide) {
    struct word word = {.separators = br__block_equal(is_wide, p, delimiter),
                        .line_ends = br__block_either(is_wide, p, '\n', '\r'),
                        .quotes = br__block_equal(is_wide, p, '"')};
    if (BR_UNLIKELY(end - p < 64)) {
        uint64_t past = UINT64_C(1) << (end - p);
        word.separators &= past - 1;
        word.quotes &= past - 1;
        word.line_ends = (word.line_ends & (past - 1)) | past;
    }
    word.stops = word.line_ends;
    return word;
}

BR_ALWAYS_INLINE void count_breaks(struct br_csv_row *row, const char *p, uint64_t breaks) {
    for (; breaks; breaks &= breaks - 1) {
        const char *at = p + br__bits_first(breaks);
        row->lines += *at == '\r' || at == row->text || at[-1] != '\r';
    }
}

BR_ALWAYS_INLINE void follow_quotes(struct word *word, uint64_t cell_starts, struct carry *carry,
                                    struct br_csv_row *row, bool is_wide) {
    uint64_t closes, after_closes;
    for (;;) {
        word->inside = br__block_parity(is_wide, word->quotes) ^ carry->inside;
        closes = word->quotes & ~word->inside;
        after_closes = closes << 1 | carry->after_close;
        word->stops =
            (word->line_ends & ~word->inside) | (after_closes & ~(word->quotes | word->separators));
        uint64_t strays = word->quotes & word->inside & ~(cell_starts | after_closes) &
                          through_first(word->stops);
        if (BR_LIKELY(!strays))
            break;
        word->quotes ^= strays & -strays;
        row->has_strays = true;
    }
    row->has_escapes |= (word->quotes & after_closes & through_first(word->stops)) != 0;
    carry->inside = -(word->inside >> 63);
    carry->after_close = closes >> 63;
}

BR_ALWAYS_INLINE uint64_t find_cell_starts(const char *p, uint64_t separators, bool is_spaced,
                                           struct carry *carry) {
    uint64_t after_separators = separators << 1 | carry->after_separator;
    uint64_t spaces = is_spaced ? after_separators & br__vector_equal64(p, ' ') : 0;
    uint64_t starts = after_separators | spaces << 1 | carry->cell_start;
    carry->after_separator = separators >> 63;
    carry->cell_start = spaces >> 63;
    return starts;
}

/* Takes each byte that follows a backslash out of the masks. */
static void apply_backslashes(struct word *word, const char *p, const char *end,
                              struct carry *carry, struct br_csv_row *row) {
    uint64_t in_text = end - p < 64 ? (UINT64_C(1) << (end - p)) - 1 : UINT64_MAX;
    uint64_t escaped = carry->escaped, backslashes = br__vector_equal64(p, '\\') & in_text;
    carry->escaped = 0;
    for (; (backslashes &= ~escaped); backslashes &= backslashes - 1) {
        uint64_t backslash = backslashes & -backslashes;
        escaped |= backslash << 1;
        carry->escaped = backslash >> 63;
    }
    escaped &= in_text;
    word->separators &= ~escaped;
    word->quotes &= ~escaped;
    word->stops = word->line_ends &= ~escaped;
    row->has_escapes = true;
}

/* Fills all of `row`, as if its text were all there is. */
BR_ALWAYS_INLINE void scan(const struct br_csv_rows *rows, const struct br_csv_dialect *dialect,
                           enum br_quote quote, struct carry carry, struct br_csv_row *restrict row,
                           bool is_wide) {
    const char *p = rows->at, *end = rows->end;
    uint64_t *marks = rows->marks;
    *row = (struct br_csv_row){
        .text = p, .lines = 1, .quote = quote, .is_spaced = dialect->is_spaced, .marks = marks};
    for (;; p += 64) {
        struct word word = load(p, end, dialect->delimiter, is_wide);
        if (quote == BR_QUOTE_NONE)
            word.quotes = 0;
        if (quote == BR_QUOTE_BACKSLASH)
            apply_backslashes(&word, p, end, &carry, row);
        uint64_t cell_starts = find_cell_starts(p, word.separators, dialect->is_spaced, &carry);
        if (word.quotes | carry.inside | carry.after_close) {
            follow_quotes(&word, cell_starts, &carry, row, is_wide);
            if (BR_UNLIKELY(end - p < 64) && !word.stops) {
                word.stops = UINT64_C(1) << (end - p);
                row->fault = BR_CSV_NEVER_CLOSED;
            }
            count_breaks(row, p, word.line_ends & word.inside & through_first(word.stops));
        }
        uint64_t stop = word.stops & -word.stops;
        *marks = ((word.separators & ~word.inside) | stop) & through_first(stop);
        row->width += br__block_count(is_wide, *marks++);
        if (stop) {
            row->length = (size_t)(p - row->text) + br__bits_first(stop);
            if (BR_UNLIKELY(!(stop & word.line_ends)))
                row->fault = BR_CSV_AFTER_QUOTE;
            return;
        }
    }
}

size_t br__csv_row_fault_offset(const struct br_csv_row *row) {
    struct br_csv_cells cells = br__csv_cells(row);
    for (uint32_t i = 1; i < row->width; i++)
        br__csv_cells_next(&cells);
    return (size_t)(cells.at - row->text);
}

static const char *line_after(const char *at, const char *end) {
    return at + br__records_line_after(at, (size_t)(end - at));
}

static bool has_fault_mark(const struct br_csv_rows *rows, const struct br_csv_row *row) {
    const char *fault = row->text + row->length;
    size_t length = strlen(BR_CSV_FAULT_MARK);
    return (size_t)(rows->end - fault) >= length && memcmp(fault, BR_CSV_FAULT_MARK, length) == 0;
}

BR_COLD static bool step_over_fault(struct br_csv_rows *rows, struct br_csv_row *row) {
    if (row->fault == BR_CSV_NEVER_CLOSED && !rows->last)
        return false;
    if (has_fault_mark(rows, row))
        row->fault = BR_CSV_MARKED;
    size_t quote = br__csv_row_fault_offset(row);
    row->lines = (uint32_t)br__position_after(BR_POSITION_START, row->text, quote).line;
    rows->at = line_after(row->text + quote, rows->end);
    return true;
}

BR_ALWAYS_INLINE void step_over_row(struct br_csv_rows *rows, const struct br_csv_row *row) {
    const char *line_end = row->text + row->length;
    rows->at = BR_MIN(line_end + 1 + (line_end[0] == '\r' && line_end[1] == '\n'), rows->end);
}

/* For the ways to quote that most files do not have. */
__attribute__((noinline)) static bool next_with(struct br_csv_rows *rows,
                                                const struct br_csv_dialect *dialect,
                                                enum br_quote quote, struct br_csv_row *row) {
    scan(rows, dialect, quote, (struct carry){.cell_start = 1}, row, false);
    if (row->fault)
        return step_over_fault(rows, row);
    if (quote == BR_QUOTE_BACKSLASH) {
        /* The last line end of a block may be an escaped one. */
        if (row->text + row->length == rows->end && !rows->last)
            return false;
        row->lines = (uint32_t)br__position_after(BR_POSITION_START, row->text, row->length).line;
    }
    step_over_row(rows, row);
    return true;
}

/* For a row at fault. A backslash before a quote speaks for escapes, which need their option. */
BR_COLD static bool has_text_quotes(const struct br_csv_rows *rows, const struct br_csv_row *row) {
    if (has_fault_mark(rows, row))
        return false;
    size_t line = br__records_line_after(row->text, row->length);
    return (row->fault == BR_CSV_AFTER_QUOTE || rows->last) && !memmem(row->text, line, "\\\"", 2);
}

BR_ALWAYS_INLINE bool next(struct br_csv_rows *rows, const struct br_csv_dialect *dialect,
                           struct br_csv_row *row, bool is_wide) {
    if (rows->at == rows->end)
        return false;
    if (BR_UNLIKELY(dialect->quote != BR_QUOTE_DOUBLE))
        return next_with(rows, dialect, dialect->quote, row);
    scan(rows, dialect, BR_QUOTE_DOUBLE, (struct carry){.cell_start = 1}, row, is_wide);
    if (BR_LIKELY(!row->fault)) {
        step_over_row(rows, row);
        return true;
    }
    if (dialect->quotes_may_be_text && has_text_quotes(rows, row))
        return next_with(rows, dialect, BR_QUOTE_NONE, row);
    return step_over_fault(rows, row);
}

BR_WIDE static bool next_wide(struct br_csv_rows *rows, const struct br_csv_dialect *dialect,
                              struct br_csv_row *row) {
    return next(rows, dialect, row, true);
}

/* Out of line, so that the wide path does not save its registers. */
__attribute__((noinline)) static bool next_narrow(struct br_csv_rows *rows,
                                                  const struct br_csv_dialect *dialect,
                                                  struct br_csv_row *row) {
    return next(rows, dialect, row, false);
}

bool br__csv_rows_next(struct br_csv_rows *rows, const struct br_csv_dialect *dialect,
                       struct br_csv_row *row) {
    return br__vectors_are_wide ? next_wide(rows, dialect, row) : next_narrow(rows, dialect, row);
}

const char *br__csv_rows_resync(struct br_csv_rows rows, const struct br_csv_dialect *dialect) {
    if (dialect->quote != BR_QUOTE_DOUBLE || !memchr(rows.at, '"', (size_t)(rows.end - rows.at)))
        return NULL;
    struct br_csv_row rest;
    scan(&rows, dialect, BR_QUOTE_DOUBLE, (struct carry){.inside = UINT64_MAX}, &rest, false);
    return rest.fault ? NULL : line_after(rest.text + rest.length, rows.end);
}

/* Undoes the escape at `at`, and gives its length. Others stay as they are, such as "\N". */
static size_t unescape(const char *at, char *byte) {
    static const char letters[] = "nrt", controls[] = "\n\r\t";
    const char *letter = at[1] ? strchr(letters, at[1]) : NULL;
    bool is_word = br__ascii_is_alnum(at[1]) || at[1] & 0x80;
    if (is_word && !letter)
        return 1;
    *byte = (char)(letter ? controls[letter - letters] : at[1]);
    return 2;
}

struct br_cell br__csv_cell_decode(struct br_csv_cell cell, enum br_quote quote, const char *origin,
                                   struct br_arena *strings) {
    struct br_cell inside = br__csv_cell_inside(cell, quote, origin);
    bool has_pairs = inside.text != cell.text && memchr(inside.text, '"', inside.length);
    bool has_backslashes = quote == BR_QUOTE_BACKSLASH && memchr(inside.text, '\\', inside.length);
    if (!has_pairs && !has_backslashes)
        return inside;
    char *text = br__arena_alloc(strings, inside.length);
    uint32_t length = 0;
    for (const char *at = inside.text, *end = at + inside.length; text && at < end; length++) {
        text[length] = *at;
        if (has_backslashes && *at == '\\' && at + 1 < end)
            at += unescape(at, &text[length]);
        else
            at += has_pairs && *at == '"' ? 2 : 1;
    }
    return (struct br_cell){text, length, inside.offset};
}

uint32_t br__csv_row_extent(const struct br_csv_row *row) {
    struct br_csv_cells cells = br__csv_cells(row);
    uint32_t extent = 0;
    for (uint32_t i = 1; i <= row->width; i++)
        if (br__csv_cell_is_filled(br__csv_cells_next(&cells), row->quote))
            extent = i;
    return extent;
}

bool br__csv_row_is_empty(const struct br_csv_row *row, const struct br_csv_dialect *dialect) {
    /* Quotes are the only way to write an empty value in a table of one column. */
    if (row->fault || (dialect->widths.header == 1 && row->width == 1 && *row->text == '"'))
        return false;
    struct br_csv_cells cells = br__csv_cells(row);
    for (uint32_t i = 0; i < row->width; i++)
        if (br__csv_cell_is_filled(br__csv_cells_next(&cells), row->quote))
            return false;
    return true;
}

struct br_shape br__csv_row_shape(const struct br_csv_row *row, const char *origin) {
    struct br_shape shape = {
        .offset = (size_t)(row->text - origin), .is_malformed = row->fault, .width = row->width};
    struct br_csv_cells cells = br__csv_cells(row), first = cells;
    for (uint32_t i = 0; i < shape.width; i++) {
        struct br_csv_cell cell = br__csv_cells_next(&cells);
        if (BR_LIKELY(cell.length && (signed char)*cell.text > '"'))
            br__shape_add(&shape, i, br__csv_cell_inside(cell, BR_QUOTE_NONE, origin));
        else if (br__csv_cell_is_filled(cell, row->quote) || (row->fault && i + 1 == row->width))
            br__shape_add(&shape, i, br__csv_cell_inside(cell, row->quote, origin));
    }
    shape.first = br__csv_cell_inside(br__csv_cells_next(&first), row->quote, origin);
    return shape;
}
