/*
 * The first rows are read once with each delimiter. Each such trial finds its own header and counts
 * the rows that fit it; then the trials are compared. The comparison leans towards the reading that
 * finds faults, because a wrong delimiter that finds none would pass a broken file.
 */
#include "format/table/csv_layout.h"

#include <inttypes.h>
#include <strings.h>

#include "base/error.h"
#include "format/table/csv_sample.h"

#define FIRST_SAMPLE (64 * BR_KIB)

struct survey {
    struct br_reading *reading;
    struct br_csv_rows rows;
    uint64_t line;
    char usual;
    struct br_survey shapes;        /* of the trial at hand */
    bool is_spaced[BR_SURVEY_ROWS]; /* for each of them */
};

struct trial {
    struct br_csv_dialect dialect;
    struct br_outline outline; /* its header has no width if there is no row */
    bool is_spaced;            /* the header and most rows have a space after each separator */
    bool has_strays;
};

static bool is_spaced(const struct br_csv_row *row) {
    bool has_space = false, has_tight_quote = false;
    struct br_csv_cells cells = br__csv_cells(row);
    br__csv_cells_next(&cells);
    for (uint32_t i = 1; i < row->width; i++) {
        struct br_csv_cell cell = br__csv_cells_next(&cells);
        if (cell.text[-1] == ' ')
            has_space = true;
        else if (cell.length && *cell.text != '"')
            return false;
        else if (cell.length)
            has_tight_quote = true;
    }
    /* RFC 4180 allows no space before a quote, so a careful writer leaves it out there. */
    return has_space || !has_tight_quote;
}

/* Below a short table, the notes that --footer passes over would outvote its rows. */
static void drop_notes(struct br_survey *survey) {
    for (uint64_t left = survey->options->footer;
         left && survey->count > 1 && survey->shapes[survey->count - 1].filled <= 1; left--)
        survey->count--;
}

static void take_shapes(struct survey *survey, struct trial *trial) {
    const struct br_csv_dialect *dialect = &trial->dialect;
    struct br_csv_rows rows = survey->rows;
    struct br_csv_row row;
    bool has_room = true, follows_blank = false;
    br__survey_start(&survey->shapes, survey->reading);
    for (uint64_t line = survey->line; has_room && br__csv_rows_next(&rows, dialect, &row);
         line += row.lines) {
        bool is_blank = br__csv_row_is_blank(&row, dialect);
        if (!is_blank) {
            struct br_shape shape = br__csv_row_shape(&row, survey->reading->origin);
            shape.line = line;
            shape.follows_blank = follows_blank;
            has_room = br__survey_add(&survey->shapes, &shape);
            survey->is_spaced[survey->shapes.count - 1] = dialect->is_spaced && is_spaced(&row);
            trial->has_strays |= row.has_strays;
        }
        follows_blank = is_blank;
    }
    if (rows.last && rows.at == rows.end)
        drop_notes(&survey->shapes);
}

static struct trial try_dialect(struct survey *survey, struct br_csv_dialect dialect) {
    struct trial trial = {.dialect = dialect};
    take_shapes(survey, &trial);
    if (!survey->shapes.count)
        return trial;
    struct br_csv_sample sample = br__csv_sample(survey->rows, &dialect, survey->reading);
    survey->shapes.sample = &sample.sample;
    survey->shapes.splits_at_commas = dialect.delimiter == ',';
    trial.outline = br__outline_find(&survey->shapes);
    survey->shapes.sample = NULL;
    trial.dialect.widths = trial.outline.widths;
    size_t header = survey->shapes.count - trial.outline.rows - 1, spaced = 0;
    for (size_t i = header + 1; i < survey->shapes.count; i++)
        spaced += survey->is_spaced[i];
    trial.is_spaced = survey->is_spaced[header] && trial.outline.header.extent > 1 &&
                      spaced * 2 >= trial.outline.rows;
    return trial;
}

static bool sample_has(const struct survey *survey, const char *bytes, size_t length) {
    return memmem(survey->rows.at, (size_t)(survey->rows.end - survey->rows.at), bytes, length);
}

/* Between tabs a quote is text, unless some cell of the sample is quoted as CSV would have it. */
static bool shows_quoting(const struct survey *survey, const struct br_csv_dialect *dialect) {
    struct br_csv_rows rows = survey->rows;
    if (!sample_has(survey, "\"", 1))
        return false;
    for (struct br_csv_row row; br__csv_rows_next(&rows, dialect, &row);) {
        struct br_csv_cells cells = br__csv_cells(&row);
        for (uint32_t i = 0; !row.fault && i < row.width; i++)
            if (br__csv_cell_is_quoted(br__csv_cells_next(&cells), row.quote))
                return true;
    }
    return false;
}

static struct trial try_delimiter(struct survey *survey, char delimiter) {
    enum br_quote given = survey->reading->options->quote;
    struct br_csv_dialect dialect = {delimiter, .quote = given ? given : BR_QUOTE_DOUBLE};
    dialect.is_spaced = delimiter != ' ' && sample_has(survey, (char[]){delimiter, ' '}, 2);
    if (delimiter == '\t' && !given && (survey->usual == '\t' || sample_has(survey, "\t", 1)))
        dialect.quotes_may_be_text = !shows_quoting(survey, &dialect);
    struct trial trial = try_dialect(survey, dialect);
    if (!dialect.is_spaced || trial.is_spaced)
        return trial;
    dialect.is_spaced = false;
    return try_dialect(survey, dialect);
}

static int compare(size_t a, size_t b) {
    return (a > b) - (a < b);
}

/* Whether most rows hold the delimiter at all. */
static bool is_divided(const struct trial *trial) {
    return trial->outline.rows ? trial->outline.divided * 2 >= trial->outline.rows
                               : trial->outline.header.width > 1;
}

static bool is_sound(const struct trial *trial) {
    return !trial->outline.header.is_malformed && trial->outline.fitting * 2 >= trial->outline.rows;
}

/* What one trial takes for a title, the other takes for its header. Whether that one is right. */
static bool upper_wins(const struct trial *upper, const struct trial *lower) {
    /* A header and rows that were written with different delimiters: a fault, not a title. */
    if (upper->outline.header.width > 2 &&
        upper->outline.header.width == lower->outline.header.width && lower->outline.header.numbers)
        return true;
    if (is_divided(upper) != is_divided(lower))
        return is_divided(upper);
    /* Only commas are common in titles, and they give way only to a header that has none. */
    const char *header = lower->outline.header.first.text;
    return upper->dialect.delimiter != ',' || header[strcspn(header, ",\r\n")] == ',';
}

/* For two trials with the same header. More columns say nothing for commas: "1,5;2,5" has three. */
static int compare_tables(const struct trial *a, const struct trial *b) {
    int order = compare(is_sound(a), is_sound(b));
    const struct trial *wider = a->outline.header.width > b->outline.header.width ? a : b;
    if (!order && wider->dialect.delimiter != ',')
        order = compare(a->outline.header.width, b->outline.header.width);
    return order ? order
                 : compare(a->outline.fitting * b->outline.rows,
                           b->outline.fitting * a->outline.rows);
}

/* Positive if `a` is the better reading, and 0 if they fit equally. */
static int compare_trials(const struct trial *a, const struct trial *b, char usual) {
    int order = compare(a->outline.matches, b->outline.matches);
    if (!order)
        order = compare(a->outline.header.width > 1, b->outline.header.width > 1);
    if (order)
        return order;
    int by_name = compare(a->dialect.delimiter == usual, b->dialect.delimiter == usual);
    order = compare(is_divided(a), is_divided(b));
    if (a->outline.header.width <= 1)
        return order && !a->outline.matches ? order : by_name;
    if (a->outline.header.line < b->outline.header.line)
        return upper_wins(a, b) ? 1 : -1;
    if (a->outline.header.line > b->outline.header.line)
        return upper_wins(b, a) ? -1 : 1;
    if (order)
        return order;
    return usual == '\t' && by_name ? by_name : compare_tables(a, b);
}

/* A TSV file of one column needs no quotes around commas, so they do not make a table of it. */
static bool is_text_with_commas(const struct trial *trial, char usual) {
    return usual == '\t' && trial->dialect.delimiter == ',' && !trial->outline.matches &&
           (trial->outline.titles || trial->outline.header.width == 1);
}

struct choice {
    struct trial best;
    char rival;      /* a delimiter that fits as well, or 0 */
    bool needs_text; /* a trial had too little text to show a header and a row */
};

static struct choice choose(struct survey *survey, char given) {
    struct choice choice = {.best = try_delimiter(survey, (char)(given ? given : survey->usual))};
    choice.needs_text = !choice.best.outline.rows;
    for (const char *other = given ? "" : ",;\t|"; *other; other++) {
        if (*other == survey->usual || !sample_has(survey, other, 1))
            continue;
        struct trial trial = try_delimiter(survey, *other);
        choice.needs_text |= !trial.outline.rows;
        if (is_text_with_commas(&trial, survey->usual))
            continue;
        int order = compare_trials(&trial, &choice.best, survey->usual);
        /* Nothing but bare separators is an empty table, not one column of them. */
        if (order > 0 || (!survey->shapes.count && survey->rows.last))
            choice = (struct choice){.best = trial, .needs_text = choice.needs_text};
        else if (!order && trial.outline.header.width > 1)
            choice.rival = *other;
    }
    return choice;
}

static void skip_line(struct survey *survey) {
    struct br_csv_rows *rows = &survey->rows;
    rows->at += br__records_line_after(rows->at, (size_t)(rows->end - rows->at));
    survey->line++;
}

/* Passes over a first line such as "sep=;", and gives its delimiter or 0. */
static char take_sep_line(struct survey *survey) {
    const char *p = survey->rows.at + (*survey->rows.at == '"');
    if (survey->rows.end - p < 5 || strncasecmp(p, "sep=", 4) != 0 || p[4] & 0x80 ||
        strchr("\"\r\n", p[4]))
        return 0;
    const char *rest = p + 5 + strspn(p + 5, (char[]){'"', ' ', p[4], 0});
    if (rest < survey->rows.end && *rest != '\r' && *rest != '\n')
        return 0;
    skip_line(survey);
    return p[4];
}

static struct choice survey_sample(struct survey *survey) {
    const struct br_read_options *options = survey->reading->options;
    survey->line = 1;
    char declared = take_sep_line(survey);
    while (survey->line < options->header_line && survey->rows.at < survey->rows.end)
        skip_line(survey);
    return choose(survey, (char)(options->delimiter ? options->delimiter : declared));
}

struct br_error *br__csv_load_front(struct br_reading *reading, size_t size,
                                    struct br_csv_rows *rows) {
    struct br_error *err = br__window_fill(&reading->window, size + 1);
    if (err)
        return err;
    struct br_window front = reading->window;
    reading->origin = front.text;
    front.ended = front.length <= size;
    front.length = BR_MIN(front.length, size);
    struct br_block block = br__records_block(&front);
    return br__csv_rows_open(rows, &block, reading->scratch) ? NULL : br_error_no_memory();
}

struct br_csv_symbol br__csv_symbol(char delimiter) {
    return delimiter == '\t' ? (struct br_csv_symbol){"tab"}
                             : (struct br_csv_symbol){{'\'', delimiter, '\''}};
}

static struct br_error *judge(const struct choice *choice, const struct br_reading *reading,
                              bool saw_all) {
    const struct br_shape *header = &choice->best.outline.header;
    uint64_t wanted = reading->options->header_line;
    if (!header->width && !saw_all)
        return br_error_new(BR_TOO_LARGE, "no header ends within the limit for a row (--max-size)");
    if (wanted && (!header->width || (header->line != wanted && !reading->options->no_header)))
        return br_error_new(BR_SYNTAX, "line %" PRIu64 " holds no header; check --header-line",
                            wanted);
    if (!header->width)
        return br__error_at(br_error_new(BR_SYNTAX, reading->window.length
                                                        ? "file has only blank rows"
                                                        : "file is empty"),
                            1, 1);
    if (!choice->rival)
        return br__outline_check(&choice->best.outline, reading->options);
    return br__error_at(br_error_new(BR_SYNTAX,
                                     "%s and %s fit equally as the separator; name it with "
                                     "--delimiter",
                                     br__csv_symbol(choice->best.dialect.delimiter).text,
                                     br__csv_symbol(choice->rival).text),
                        header->line, 1);
}

static enum br_quote notable_quote(const struct survey *survey,
                                   const struct br_csv_dialect *dialect) {
    enum br_quote given = survey->reading->options->quote;
    if (given || dialect->delimiter != '\t' || !sample_has(survey, "\"", 1))
        return given;
    return dialect->quotes_may_be_text ? BR_QUOTE_NONE : BR_QUOTE_DOUBLE;
}

struct br_error *br__csv_layout_find(struct br_csv_layout *layout, struct br_reading *reading,
                                     char usual) {
    struct survey survey;
    survey.reading = reading;
    survey.usual = usual;
    for (size_t size = FIRST_SAMPLE;; size *= 2) {
        struct br_error *err = br__csv_load_front(reading, size, &survey.rows);
        if (err)
            return err;
        bool saw_all = survey.rows.last;
        survey.rows.last |= size > br__reading_record_limit(reading);
        struct choice choice = survey_sample(&survey);
        if (choice.needs_text && !survey.rows.last)
            continue;
        if ((err = judge(&choice, reading, saw_all)))
            return err;
        const struct trial *best = &choice.best;
        survey.rows.at = reading->origin + best->outline.header.offset;
        *layout = (struct br_csv_layout){.dialect = best->dialect,
                                         .outline = best->outline,
                                         .lacks_delimiter =
                                             best->outline.header.width == 1 || !is_divided(best),
                                         .has_strays = best->has_strays,
                                         .notable_quote = notable_quote(&survey, &best->dialect),
                                         .sample = survey.rows};
        return NULL;
    }
}
