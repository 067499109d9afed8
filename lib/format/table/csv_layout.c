/*
 * The first rows are read once with each delimiter. Each such trial finds its own header and counts
 * the rows that fit it; then the trials are compared. The comparison leans towards the reading that
 * finds faults, because a wrong delimiter that finds none would pass a broken file.
 */
#include "format/table/csv_layout.h"

#include <inttypes.h>
#include <strings.h>

#include "base/error.h"
#include "format/table/csv_name.h"

#define FIRST_SAMPLE (64 * BR_KIB)
enum {
    SAMPLE_ROWS = 100,
    SPARE_TITLES = 4, /* how many more titles than rows a table may have */
};

/* What a trial keeps of a row that is not blank. */
struct shape {
    const char *text;
    uint64_t line;
    uint32_t width, extent;
    uint32_t filled, numbers; /* cells with any text, and with a digit first */
    bool has_fault, has_strays, is_spaced;
};

struct survey {
    struct br_csv_rows rows;
    uint64_t line;
    const struct br_read_options *options;
    const struct br_visitor *schema; /* NULL unless it is to pick the header or the delimiter */
    char usual;
    struct shape shapes[SAMPLE_ROWS]; /* of the trial at hand */
    size_t count;
};

struct trial {
    struct br_csv_dialect dialect;
    struct shape header;    /* with no text if there is no row */
    size_t titles, matches; /* rows above the header, and properties that it names */
    size_t rows;            /* below the header; the next three count among them */
    size_t fitting, divided, spaced;
    uint64_t likelier_line;
    bool has_strays;
};

static struct shape shape_of(const struct br_csv_row *row, uint64_t line) {
    struct shape shape = {row->text, line, row->width, .has_fault = row->fault,
                          .has_strays = row->has_strays};
    bool has_space = false, has_tight_quote = false, has_tight_text = false;
    struct br_csv_cells cells = br__csv_cells(row);
    for (uint32_t i = 1; i <= row->width; i++) {
        struct br_csv_cell cell = br__csv_cells_next(&cells);
        if (br__csv_cell_is_filled(cell) || (row->fault && i == row->width)) {
            shape.filled++;
            shape.extent = i;
        }
        struct br_csv_cell text = br__csv_cell_inside(cell);
        shape.numbers += text.length && *text.text >= '0' && *text.text <= '9';
        bool is_tight = i > 1 && cell.text[-1] != ' ';
        has_space |= i > 1 && !is_tight;
        has_tight_quote |= is_tight && cell.length && *cell.text == '"';
        has_tight_text |= is_tight && cell.length && *cell.text != '"';
    }
    /* RFC 4180 allows no space before a quote, so a careful writer leaves it out there. */
    shape.is_spaced = !has_tight_text && (has_space || !has_tight_quote);
    return shape;
}

static void take_shapes(struct survey *survey, const struct br_csv_dialect *dialect) {
    struct br_csv_rows rows = survey->rows;
    struct br_csv_row row;
    survey->count = 0;
    for (uint64_t line = survey->line;
         survey->count < SAMPLE_ROWS && br__csv_rows_next(&rows, dialect, &row); line += row.lines)
        if (!br__csv_row_is_blank(&row, dialect))
            survey->shapes[survey->count++] = shape_of(&row, line);
}

/* The first of the rows from `first` on that have the width of most; NULL if no width has most. */
static const struct shape *most_common(const struct survey *survey, size_t first) {
    const struct shape *start = survey->shapes + first, *end = survey->shapes + survey->count;
    uint32_t width = 0;
    size_t lead = 0, count = 0;
    for (const struct shape *shape = start; shape < end; shape++) {
        width = lead ? width : shape->width;
        lead = shape->width == width ? lead + 1 : lead - 1;
    }
    const struct shape *found = NULL;
    for (const struct shape *shape = start; shape < end; shape++)
        if (shape->width == width && !count++)
            found = shape;
    return count * 2 > (size_t)(end - start) ? found : NULL;
}

/* Whether most rows below differ from the header only by empty cells at their end. */
static bool is_padding(const struct survey *survey, const struct trial *trial, uint32_t width) {
    size_t count = 0;
    for (size_t i = trial->titles + 1; i < survey->count; i++)
        count +=
            survey->shapes[i].width == width && survey->shapes[i].extent <= trial->dialect.named;
    return width >= trial->dialect.named && count * 2 > trial->rows;
}

static struct trial try_header(const struct survey *survey, struct br_csv_dialect dialect,
                               size_t index) {
    const struct shape *header = &survey->shapes[index], *common = most_common(survey, index + 1);
    struct trial trial = {dialect, *header, index, .rows = survey->count - index - 1};
    trial.dialect.width = trial.dialect.row_width = header->width;
    trial.dialect.named = survey->options->no_header ? header->width : header->extent;
    if (common && !survey->options->no_header && is_padding(survey, &trial, common->width))
        trial.dialect.row_width = common->width;
    for (const struct shape *row = header + 1; row <= header + trial.rows; row++) {
        trial.fitting +=
            !row->has_fault && br__csv_shape_fits(&trial.dialect, row->width, row->extent);
        trial.divided += row->width > 1;
        trial.spaced += row->is_spaced;
        trial.has_strays |= row->has_strays;
    }
    if (common && common->width > 1 && trial.fitting * 2 < trial.rows)
        trial.likelier_line = common->line;
    return trial;
}

static size_t count_matches(const struct survey *survey, const struct br_csv_dialect *dialect,
                            const struct shape *shape) {
    struct br_csv_rows rows = survey->rows;
    struct br_csv_row row;
    rows.at = shape->text;
    if (!survey->schema || !br__csv_rows_next(&rows, dialect, &row) || row.fault)
        return 0;
    struct br_csv_cells cells = br__csv_cells(&row);
    size_t matches = 0;
    for (uint32_t i = 0; i < row.width; i++)
        matches += br__csv_name_find(survey->schema,
                                     br__csv_cell_inside(br__csv_cells_next(&cells))) != NULL;
    return matches;
}

static size_t count_required(const struct br_visitor *schema) {
    size_t count = 0;
    for (size_t i = 0; i < schema->column_count; i++)
        count += schema->columns[i].required;
    return count;
}

/*
 * The first row that is mostly properties, or has as many as are required; SIZE_MAX if none is. It
 * gives way to a wider row that names as many, since "Date,2024-01-31" may stand above a table.
 */
static size_t find_by_names(const struct survey *survey, const struct br_csv_dialect *dialect) {
    size_t found = SIZE_MAX, most = 0, required = count_required(survey->schema);
    for (size_t i = 0; i < survey->count; i++) {
        const struct shape *shape = &survey->shapes[i];
        if (most && shape->filled <= survey->shapes[found].filled)
            continue;
        size_t matches = count_matches(survey, dialect, shape);
        if (matches >= most && (matches * 2 > BR_MIN(shape->filled, survey->schema->column_count) ||
                                (required > 1 && matches >= required))) {
            found = i;
            most = matches;
        }
    }
    return found;
}

/* One filled cell or, as over groups of columns, a few above a row of words above numbers. */
static bool is_title(const struct survey *survey, size_t index) {
    const struct shape *row = &survey->shapes[index];
    if (row->has_fault || row->filled <= 1)
        return !row->has_fault;
    return index + 2 < survey->count && row->filled * 2 <= row[1].filled &&
           row->width == row[1].width && !row[1].numbers && row[2].numbers;
}

/* The first row after the titles, if the rows below bear it out; else the first row. */
static size_t find_by_shape(const struct survey *survey, const struct br_csv_dialect *dialect) {
    size_t index = 0;
    /* ",value" heads a column beside an unnamed one, so further right a label needs more below. */
    uint32_t least_filled = 2;
    for (; index < survey->count && is_title(survey, index); index++)
        least_filled = survey->shapes[index].extent > 1 ? 3 : least_filled;
    if (!index || index == survey->count || survey->shapes[index].filled < least_filled)
        return 0;
    /* "price" above "1,5" is more likely one column with a decimal comma. */
    const struct shape *header = &survey->shapes[index];
    if (dialect->delimiter == ',' && header->width == 2 && header->numbers == 2)
        return 0;
    struct trial trial = try_header(survey, *dialect, index);
    bool is_borne_out = trial.fitting && trial.fitting * 2 >= trial.rows;
    return is_borne_out && index <= trial.fitting + SPARE_TITLES ? index : 0;
}

static struct trial try_dialect(struct survey *survey, struct br_csv_dialect dialect) {
    take_shapes(survey, &dialect);
    if (!survey->count)
        return (struct trial){.dialect = dialect};
    size_t index = survey->options->no_header || survey->options->header_line ? 0 : SIZE_MAX;
    if (index == SIZE_MAX && survey->schema)
        index = find_by_names(survey, &dialect);
    if (index == SIZE_MAX)
        index = find_by_shape(survey, &dialect);
    struct trial trial = try_header(survey, dialect, index);
    trial.matches = count_matches(survey, &dialect, &trial.header);
    return trial;
}

static bool sample_has(const struct survey *survey, const char *bytes, size_t length) {
    return memmem(survey->rows.at, (size_t)(survey->rows.end - survey->rows.at), bytes, length);
}

static struct trial try_delimiter(struct survey *survey, char delimiter) {
    if (delimiter != ' ' && sample_has(survey, (char[]){delimiter, ' '}, 2)) {
        struct trial trial =
            try_dialect(survey, (struct br_csv_dialect){delimiter, .is_spaced = true});
        if (trial.header.is_spaced && trial.header.extent > 1 && trial.spaced * 2 >= trial.rows)
            return trial;
    }
    return try_dialect(survey, (struct br_csv_dialect){.delimiter = delimiter});
}

static int compare(size_t a, size_t b) {
    return (a > b) - (a < b);
}

/* Whether most rows hold the delimiter at all. */
static bool is_divided(const struct trial *trial) {
    return trial->rows ? trial->divided * 2 >= trial->rows : trial->header.width > 1;
}

static bool is_sound(const struct trial *trial) {
    return !trial->header.has_fault && trial->fitting * 2 >= trial->rows;
}

/* What one trial takes for a title, the other takes for its header. Whether that one is right. */
static bool upper_wins(const struct trial *upper, const struct trial *lower) {
    /* A header and rows that were written with different delimiters: a fault, not a title. */
    if (upper->header.width > 2 && upper->header.width == lower->header.width &&
        lower->header.numbers)
        return true;
    if (is_divided(upper) != is_divided(lower))
        return is_divided(upper);
    /* Only commas are common in titles, and they give way only to a header that has none. */
    const char *header = lower->header.text;
    return upper->dialect.delimiter != ',' || header[strcspn(header, ",\r\n")] == ',';
}

/* For two trials with the same header. More columns say nothing for commas: "1,5;2,5" has three. */
static int compare_tables(const struct trial *a, const struct trial *b) {
    int order = compare(is_sound(a), is_sound(b));
    const struct trial *wider = a->header.width > b->header.width ? a : b;
    if (!order && wider->dialect.delimiter != ',')
        order = compare(a->header.width, b->header.width);
    return order ? order : compare(a->fitting * b->rows, b->fitting * a->rows);
}

/* Positive if `a` is the better reading, and 0 if they fit equally. */
static int compare_trials(const struct trial *a, const struct trial *b, char usual) {
    int order = compare(a->matches, b->matches);
    if (order || (order = compare(a->header.width > 1, b->header.width > 1)))
        return order;
    int by_name = compare(a->dialect.delimiter == usual, b->dialect.delimiter == usual);
    order = compare(is_divided(a), is_divided(b));
    if (a->header.width <= 1)
        return order && !a->matches ? order : by_name;
    if (a->header.line != b->header.line)
        return (a->header.line < b->header.line ? upper_wins(a, b) : !upper_wins(b, a)) ? 1 : -1;
    if (order)
        return order;
    return usual == '\t' && by_name ? by_name : compare_tables(a, b);
}

/* A TSV file of one column needs no quotes around commas, so they do not make a table of it. */
static bool is_text_with_commas(const struct trial *trial, char usual) {
    return usual == '\t' && trial->dialect.delimiter == ',' && !trial->matches &&
           (trial->titles || trial->header.width == 1);
}

struct choice {
    struct trial best;
    char rival;      /* a delimiter that fits as well, or 0 */
    bool is_starved; /* a trial had too little text to show a header and a row */
};

static struct choice choose(struct survey *survey, char given) {
    struct choice choice = {.best = try_delimiter(survey, (char)(given ? given : survey->usual))};
    choice.is_starved = !choice.best.rows;
    for (const char *other = given ? "" : ",;\t|"; *other; other++) {
        if (*other == survey->usual || !sample_has(survey, other, 1))
            continue;
        struct trial trial = try_delimiter(survey, *other);
        choice.is_starved |= !trial.rows;
        if (is_text_with_commas(&trial, survey->usual))
            continue;
        int order = compare_trials(&trial, &choice.best, survey->usual);
        /* Nothing but bare separators is an empty table, not one column of them. */
        if (order > 0 || (!survey->count && survey->rows.last))
            choice = (struct choice){.best = trial, .is_starved = choice.is_starved};
        else if (!order && trial.header.width > 1)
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
    const struct br_read_options *options = survey->options;
    survey->line = 1;
    char declared = take_sep_line(survey);
    while (survey->line < options->header_line && survey->rows.at < survey->rows.end)
        skip_line(survey);
    return choose(survey, (char)(options->delimiter ? options->delimiter : declared));
}

static struct br_error *load_sample(struct br_reading *reading, size_t size,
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
    const struct shape *header = &choice->best.header;
    uint64_t wanted = reading->options->header_line;
    if (!header->text && !saw_all)
        return br_error_new(BR_TOO_LARGE, "no header ends within the limit for a row (--max-size)");
    if (wanted && (!header->text || (header->line != wanted && !reading->options->no_header)))
        return br_error_new(BR_SYNTAX, "line %" PRIu64 " holds no header; check --header-line",
                            wanted);
    if (!header->text)
        return br__error_at(br_error_new(BR_SYNTAX, reading->window.length
                                                        ? "file has only blank rows"
                                                        : "file is empty"),
                            1, 1);
    if (!choice->rival)
        return NULL;
    return br__error_at(br_error_new(BR_SYNTAX,
                                     "%s and %s fit equally as the separator; name it with "
                                     "--delimiter",
                                     br__csv_symbol(choice->best.dialect.delimiter).text,
                                     br__csv_symbol(choice->rival).text),
                        header->line, 1);
}

struct br_error *br__csv_layout_find(struct br_csv_layout *layout, struct br_reading *reading,
                                     char usual) {
    const struct br_visitor *visitor = reading->visitor;
    bool has_names = visitor && visitor->column_count && !reading->options->no_header;
    struct survey survey = {
        .options = reading->options, .schema = has_names ? visitor : NULL, .usual = usual};
    for (size_t size = FIRST_SAMPLE;; size *= 2) {
        struct br_error *err = load_sample(reading, size, &survey.rows);
        if (err)
            return err;
        bool saw_all = survey.rows.last;
        survey.rows.last |= size > br__reading_record_limit(reading);
        struct choice choice = survey_sample(&survey);
        if (choice.is_starved && !survey.rows.last)
            continue;
        if ((err = judge(&choice, reading, saw_all)))
            return err;
        const struct trial *best = &choice.best;
        survey.rows.at = best->header.text;
        *layout = (struct br_csv_layout){
            best->dialect,       (size_t)(survey.rows.at - reading->origin),   best->header.line,
            best->likelier_line, best->header.width == 1 || !is_divided(best), best->has_strays,
            survey.rows};
        return NULL;
    }
}
