/*
 * One seeded table in many spellings. Each must give the clean table's records, or a failure that
 * names an option, and never other values. With the options that describe it, it must give them
 * all.
 *
 * To add a way to spell cells, add a row to one of the arrays below. To add a way to store the
 * table, such as an encoding, a workbook or an archive, add a row to `containers`.
 */
#include "support/cli.h"
#include "support/workbook.h"

enum { COLUMNS = 5, MOST_ROWS = 6, ROUNDS = 20 };

#define PICK(random, choices) (&(choices)[random_below((random), BR_COUNT(choices))])

static const char schema[] = "{\"properties\": {\"id\": {\"type\": \"string\"}, \"day\": "
                             "{\"type\": \"string\", \"format\": \"date\"},"
                             " \"amount\": {\"type\": \"number\"}, \"paid\": {\"type\": "
                             "\"boolean\"}, \"note\": {\"type\": \"string\"}}}";

struct record {
    unsigned day, month, whole;
    const char *fraction;
    bool is_paid;
    const struct note *note;
};

static const struct note {
    const char *text, *json;
} notes[] = {
    {"plain", "plain"},           {"Lee, A; B|C", "Lee, A; B|C"}, {"nail 5\"", "nail 5\\\""},
    {"\"Come in", "\\\"Come in"}, {"two\nlines", "two\\nlines"},  {"M\u00fcller", "M\u00fcller"}};

static const struct date_style {
    enum { YEAR_FIRST, DAY_FIRST, MONTH_FIRST, MONTH_NAMED } order;
    char separator;
    const char *option;
} date_styles[] = {{YEAR_FIRST, '-', ""},
                   {YEAR_FIRST, '/', ""},
                   {MONTH_NAMED, ' ', ""},
                   {DAY_FIRST, '.', "--date-order dmy"},
                   {DAY_FIRST, '/', "--date-order dmy"},
                   {MONTH_FIRST, '/', "--date-order mdy"}};

static const struct number_style {
    char decimal;
    const char *group;
} number_styles[] = {{'.', ""},  {'.', ","},      {',', ""}, {',', "."},
                     {',', " "}, {',', "\u00a0"}, {'.', "'"}};

static const struct boolean_style {
    const char *no, *yes;
} boolean_styles[] = {{"false", "true"}, {"FALSE", "TRUE"}, {"No", "Yes"}};

/* Rows above or below the table. "|" parts their cells. */
static const struct margin {
    const char *rows[4];
} preambles[] = {{{NULL}},
                 {{"Orders"}},
                 {{"# made today", "# by hand"}},
                 {{"# id|day|amount|paid|note"}},
                 {{"Account:|Main", "Balance:|10", ""}}},
  footers[] = {{{NULL}}, {{"Total||18||"}}, {{"", "Sum:||18||", "Made by hand"}}};

static const char delimiters[] = {',', ';', '\t', '|'};

struct spelling {
    const struct date_style *dates;
    const struct number_style *numbers;
    const struct boolean_style *booleans;
    const struct margin *preamble, *footer;
    char delimiter;
    enum quoting { WHERE_NEEDED, ALWAYS, BACKSLASH, NEVER } quoting;
};

/* The table as rows of cells, each row ended by NULL. */
struct grid {
    const char *cells[MOST_ROWS + 8][COLUMNS + 1];
    size_t rows;
};

static const char *spell_date(const struct record *record, const struct date_style *style) {
    static const char months[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
    char between = style->separator;
    if (style->order == YEAR_FIRST)
        return text_of("2026%c%02u%c%02u", between, record->month, between, record->day);
    if (style->order == DAY_FIRST)
        return text_of("%02u%c%02u%c2026", record->day, between, record->month, between);
    if (style->order == MONTH_FIRST)
        return text_of("%u%c%u%c2026", record->month, between, record->day, between);
    return text_of("%u %.3s 2026", record->day, &months[(size_t)3 * (record->month - 1)]);
}

static const char *spell_number(const struct record *record, const struct number_style *style) {
    const char *tail = *record->fraction ? text_of("%c%s", style->decimal, record->fraction) : "";
    unsigned whole = record->whole;
    for (; whole >= 1000; whole /= 1000)
        tail = text_of("%s%03u%s", style->group, whole % 1000, tail);
    return text_of("%u%s", whole, tail);
}

static void add_row(struct grid *grid, const char *cells) {
    char *rest = text_of("%s", cells);
    for (size_t i = 0; rest; i++)
        grid->cells[grid->rows][i] = strsep(&rest, "|");
    grid->rows++;
}

static struct grid spell(const struct record *records, size_t count,
                         const struct spelling *spelling) {
    struct grid grid = {0};
    for (const char *const *row = spelling->preamble->rows; *row; row++)
        add_row(&grid, *row);
    add_row(&grid, "id|day|amount|paid|note");
    for (size_t i = 0; i < count; i++) {
        const char **cells = grid.cells[grid.rows++];
        cells[0] = text_of("r%zu", i);
        cells[1] = spell_date(&records[i], spelling->dates);
        cells[2] = spell_number(&records[i], spelling->numbers);
        cells[3] = records[i].is_paid ? spelling->booleans->yes : spelling->booleans->no;
        cells[4] = records[i].note->text;
    }
    for (const char *const *row = spelling->footer->rows; *row; row++)
        add_row(&grid, *row);
    return grid;
}

static void write_cell(struct br_buf *out, const char *cell, const struct spelling *spelling) {
    bool needs_quotes = strpbrk(cell, (char[]){spelling->delimiter, '"', '\n', 0});
    bool is_quoted = spelling->quoting == ALWAYS || (needs_quotes && spelling->quoting != NEVER);
    br__buf_add_text(out, is_quoted ? "\"" : "");
    for (; *cell; cell++) {
        if (*cell == '"' && is_quoted)
            br__buf_add_char(out, spelling->quoting == BACKSLASH ? '\\' : '"');
        br__buf_add_char(out, *cell);
    }
    br__buf_add_text(out, is_quoted ? "\"" : "");
}

/* Each container stores the grid, and gives the arguments that name it. */
static const char *store_as_text(const struct grid *grid, const struct spelling *spelling) {
    struct br_buf out = {0};
    for (size_t row = 0; row < grid->rows; row++) {
        for (const char *const *cell = grid->cells[row]; *cell; cell++) {
            write_cell(&out, *cell, spelling);
            br__buf_add_char(&out, (char)(cell[1] ? spelling->delimiter : '\n'));
        }
    }
    const char *name = spelling->delimiter == '\t' ? "table.tsv" : "table.csv";
    remove(name);
    write_bytes(name, out.data, out.length);
    br__buf_release(&out);
    return name;
}

static const char *store_as_gzip(const struct grid *grid, const struct spelling *spelling) {
    const char *name = store_as_text(grid, spelling);
    assert_status(sh("gzip -f %s", name), 0);
    return text_of("%s.gz", name);
}

static const char *store_as_windows_1252(const struct grid *grid, const struct spelling *spelling) {
    const char *name = store_as_text(grid, spelling);
    assert_status(sh("iconv -f UTF-8 -t windows-1252 %s > old-%s", name, name), 0);
    return text_of("old-%s --encoding windows-1252", name);
}

static const char *store_with_mark(const struct grid *grid, const struct spelling *spelling) {
    static const char *const encodings[] = {"UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE"};
    const char *name = store_as_text(grid, spelling);
    assert_status(sh("printf '\ufeff' | cat - %s | iconv -f UTF-8 -t %s > marked-%s", name,
                     encodings[grid->rows % BR_COUNT(encodings)], name),
                  0);
    return text_of("marked-%s", name);
}

static const char *store_in_zip(const struct grid *grid, const struct spelling *spelling) {
    remove("table.zip");
    assert_status(sh("zip -q table.zip %s", store_as_text(grid, spelling)), 0);
    return "table.zip";
}

/* Where `is_typed`, a number is stored as one if it is spelled as a spreadsheet would take it. */
static const char *store_in_sheet(const struct grid *grid, bool is_typed) {
    const char *rows = "";
    for (size_t row = 0; row < grid->rows; row++) {
        rows = text_of("%s<row>", rows);
        for (const char *const *cell = grid->cells[row]; *cell; cell++)
            rows = text_of("%s%s", rows, is_typed ? cell_of(*cell) : text_cell(*cell));
        rows = text_of("%s</row>", rows);
    }
    write_workbook("table.xlsx", (struct test_workbook){{{"Orders", rows}}});
    return "table.xlsx";
}

static const char *store_as_workbook(const struct grid *grid, const struct spelling *spelling) {
    return store_in_sheet(grid, spelling->numbers->decimal == '.');
}

static const struct container {
    const char *(*store)(const struct grid *grid, const struct spelling *spelling);
} containers[] = {{store_as_text},   {store_as_text}, {store_as_gzip},     {store_as_windows_1252},
                  {store_with_mark}, {store_in_zip},  {store_as_workbook}, {store_as_workbook}};

static const char *options_for(const struct spelling *spelling) {
    static const char *const quotes[] = {"double", "double", "backslash", "none"};
    size_t header_line = 1, footer = 0;
    for (const char *const *row = spelling->preamble->rows; *row; row++)
        header_line++;
    for (const char *const *row = spelling->footer->rows; *row; row++)
        footer += **row != 0;
    return text_of("--header-line %zu --footer %zu --quote %s --decimal %c %s", header_line, footer,
                   quotes[spelling->quoting], spelling->numbers->decimal, spelling->dates->option);
}

static struct spelling random_spelling(struct random *random) {
    struct spelling spelling = {0};
    spelling.dates = PICK(random, date_styles);
    spelling.numbers = PICK(random, number_styles);
    spelling.booleans = PICK(random, boolean_styles);
    spelling.preamble = PICK(random, preambles);
    spelling.footer = PICK(random, footers);
    spelling.delimiter = *PICK(random, delimiters);
    spelling.quoting = random_below(random, spelling.delimiter == '\t' ? 4 : 3);
    /* Between commas, "1.234" is always a fraction, so nobody can group with a point there. */
    while (spelling.delimiter == ',' && *spelling.numbers->group == '.')
        spelling.numbers = PICK(random, number_styles);
    return spelling;
}

static struct record random_record(struct random *random, const struct spelling *spelling) {
    static const char *const fractions[] = {"", "", "", "5", "25", "125"};
    static const unsigned sizes[] = {100, 100000, 100000, 10000000};
    struct record record = {0};
    record.day = 1 + (unsigned)random_below(random, 16);
    record.month = 1 + (unsigned)random_below(random, 12);
    record.whole = (unsigned)random_below(random, *PICK(random, sizes));
    record.fraction = *PICK(random, fractions);
    record.is_paid = random_below(random, 2);
    do
        record.note = PICK(random, notes);
    while (spelling->quoting == NEVER && strchr(record.note->text, '\n'));
    return record;
}

static const char *clean_records(const struct record *records, size_t count) {
    const char *lines = "";
    for (size_t i = 0; i < count; i++)
        lines = text_of(
            "%s{\"id\":\"r%zu\",\"day\":\"%s\",\"amount\":%s,\"paid\":%s,\"note\":\"%s\"}\n", lines,
            i, spell_date(&records[i], date_styles), spell_number(&records[i], number_styles),
            records[i].is_paid ? "true" : "false", records[i].note->json);
    return lines;
}

/* Its `out` has the JSON of each good record. */
static struct run read_records(const char *source, const char *options) {
    return sh("set -o pipefail; batchrun --records %s %s --schema schema.json --dry-run "
              "--post http://127.0.0.1:9/ | cut -d \"'\" -f 2",
              source, options);
}

static void assert_right_or_refused(struct run run, const char *clean, const char *source) {
    if (!run.status)
        ck_assert_str_eq(run.out, clean);
    else
        ck_assert_msg(strstr(run.err, " --"), "%s: no option in: %.1500s", source, run.err);
    for (char *rest = run.out; *rest;) {
        const char *line = strsep(&rest, "\n");
        ck_assert_msg(strstr(clean, line), "%s: %s is not among:\n%s", source, line, clean);
    }
}

START_TEST(every_spelling_gives_the_clean_records_or_names_an_option) {
    struct random random = {(uint64_t)_i};
    unsigned read_unaided = 0;
    write_file("schema.json", schema);
    for (int round = 0; round < ROUNDS; round++) {
        struct spelling spelling = random_spelling(&random);
        struct record records[MOST_ROWS];
        size_t count = 1 + random_below(&random, MOST_ROWS);
        for (size_t i = 0; i < count; i++)
            records[i] = random_record(&random, &spelling);
        struct grid grid = spell(records, count, &spelling);
        const char *source = PICK(&random, containers)->store(&grid, &spelling);
        const char *clean = clean_records(records, count);

        struct run run = read_records(source, "");
        read_unaided += *run.out != 0;
        assert_right_or_refused(run, clean, source);
        run = read_records(source, options_for(&spelling));
        assert_status(run, 0);
        ck_assert_str_eq(run.out, clean);
    }
    ck_assert_uint_gt(read_unaided, ROUNDS / 3);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, every_spelling_gives_the_clean_records_or_names_an_option, 0, 5);
}
