/* Seeded tables in every dialect, read back with any blocks, chunks and number of threads. */
#include "base/text.h"
#include "base/vector.h"
#include "support/content.h"

struct table {
    struct random random;
    char delimiter;
    const char *line_end; /* NULL mixes them */
    bool is_spaced, quotes_all, has_empty_column;
    bool leaves_strays; /* a quote inside a cell is no reason to quote it */
    unsigned width, header_line, rows;
    struct br_buf text, values;
};

#define PICK(table, choices) (choices)[random_below(&(table)->random, BR_COUNT(choices))]

static bool chance(struct table *table, unsigned one_in) {
    return !random_below(&table->random, one_in);
}

static void end_line(struct table *table) {
    static const char *const ends[] = {"\n", "\r\n", "\r"};
    const char *end = table->line_end ? table->line_end : PICK(table, ends);
    bool after_cr = table->text.length && table->text.data[table->text.length - 1] == '\r';
    br__buf_add_text(&table->text, after_cr && *end == '\n' ? "\r" : end);
}

static void separate(struct table *table) {
    br__buf_printf(&table->text, "%c%s", table->delimiter, table->is_spaced ? " " : "");
}

static void write_cell(struct table *table, const char *cell) {
    bool quoted = table->quotes_all || *cell == '"' ||
                  (!table->leaves_strays && strchr(cell, '"')) ||
                  strpbrk(cell, (char[]){table->delimiter, '\n', '\r', 0});
    br__buf_add_text(&table->text, quoted ? "\"" : "");
    for (; *cell; cell++)
        br__buf_add(&table->text, *cell == '"' ? "\"\"" : cell, quoted && *cell == '"' ? 2 : 1);
    br__buf_add_text(&table->text, quoted ? "\"" : "");
}

static const char *random_cell(struct table *table) {
    static const char *const pieces[] = {
        "a",
        "word",
        "1,5",
        " ",
        ",",
        ";",
        "\t",
        "|",
        "\"",
        "\"\"",
        "\n",
        "\r\n",
        "\r",
        "00420",
        "\xc3\xa9",
        "\xe6\x9d\xb1\xe4\xba\xac",
        "a text that is long enough to reach across the end of one mask of 64 bits"};
    const char *cell = "";
    for (uint64_t count = random_below(&table->random, 4); count--;)
        cell = text_of("%s%s", cell, PICK(table, pieces));
    return cell;
}

static void write_row(struct table *table, bool is_header) {
    uint64_t surely_filled = random_below(&table->random, table->width);
    for (unsigned i = 0; i < table->width; i++) {
        const char *cell = is_header
                               ? text_of("c%u", i)
                               : text_of("%s%s", random_cell(table), i == surely_filled ? "x" : "");
        if (i)
            separate(table);
        write_cell(table, cell);
        if (is_header)
            continue;
        br__buf_printf(&table->values, "%c\"c%u\":", i ? ',' : '{', i);
        br__text_add_json(&table->values, cell, strlen(cell));
    }
    br__buf_add_text(&table->values, is_header ? "" : "}\n");
    if (table->has_empty_column)
        separate(table);
}

static void write_preamble(struct table *table) {
    br__buf_add_text(&table->text, chance(table, 4) ? "\xef\xbb\xbf" : "");
    const char *lines[] = {text_of("sep=%c", table->delimiter), "A title", ""};
    for (size_t i = 0; i < BR_COUNT(lines); i++) {
        if (chance(table, 4)) {
            br__buf_add_text(&table->text, lines[i]);
            end_line(table);
            table->header_line++;
        }
    }
}

static struct table random_table(uint64_t seed, unsigned rows) {
    static const char delimiters[] = {',', ';', '\t', '|'};
    static const char *const line_ends[] = {"\n", "\r\n", "\r", NULL};
    struct table made = {.random = {seed}, .header_line = 1, .rows = rows}, *table = &made;
    table->delimiter = PICK(table, delimiters);
    table->line_end = PICK(table, line_ends);
    table->is_spaced = chance(table, 4);
    table->quotes_all = chance(table, 4);
    table->has_empty_column = chance(table, 4);
    table->leaves_strays = seed % 2;
    table->width = 2 + random_below(&table->random, 8);
    write_preamble(table);
    write_row(table, true);
    for (unsigned row = 0; row < rows; row++) {
        for (end_line(table); chance(table, 20); end_line(table))
            while (chance(table, 2))
                separate(table);
        write_row(table, false);
    }
    if (chance(table, 2))
        end_line(table);
    return made;
}

/* Random cells may by chance look like a second header or, between tabs, like whole rows. */
static struct br_read_options options_for(const struct table *table) {
    return (struct br_read_options){
        .has_footer = true, .quote = table->delimiter == '\t' ? BR_QUOTE_DOUBLE : BR_QUOTE_FIND};
}

static void release_table(struct table *table) {
    br__buf_release(&table->text);
    br__buf_release(&table->values);
}

static void assert_same_when_split(struct table *table, struct read_setup setup,
                                   const struct read_result *plain) {
    setup.threads = 1 + random_below(&table->random, 4);
    setup.block = 1 + random_below(&table->random, 1000);
    setup.chunk_size = 1 + random_below(&table->random, chance(table, 4) ? 200 : 8000);
    setup.values = !chance(table, 4);
    struct read_result split = read_path("content", setup);
    ck_assert_str_eq(split.problems, plain->problems);
    ck_assert_uint_eq(split.findings.problem_count, plain->findings.problem_count);
    ck_assert_uint_eq(split.findings.records, plain->findings.records);
    ck_assert(!setup.values || strcmp(split.values, plain->values) == 0);
}

START_TEST(cells_come_back_in_every_dialect) {
    br__vectors_are_wide &= _i % 3 > 0;
    for (unsigned round = 0; round < 30; round++) {
        struct table table = random_table(_i * 100 + round, round ? 3 + round : 1500);
        struct read_setup setup = {"csv", .options = options_for(&table), .values = true};
        struct read_result plain = read_bytes(table.text.data, table.text.length, setup);
        ck_assert_msg(!*plain.problems, "round %u: %.500s", round, plain.problems);
        ck_assert_int_eq(plain.findings.delimiter, table.delimiter);
        ck_assert_uint_eq(plain.findings.header_line, table.header_line);
        ck_assert_uint_eq(plain.findings.records, table.rows);
        ck_assert_msg(strcmp(plain.values, br__buf_text(&table.values)) == 0, "round %u", round);
        assert_same_when_split(&table, setup, &plain);
        release_table(&table);
    }
}
END_TEST

START_TEST(damaged_tables_read_the_same_however_they_are_split) {
    static const char bytes[] = {'"', '"', '\n', '\r', ',', ';', 'x', '\xff'};
    br__vectors_are_wide &= _i % 3 > 0;
    struct table table = random_table((uint64_t)_i, 1500);
    for (int i = 0; i < 100; i++)
        table.text.data[200 + random_below(&table.random, table.text.length - 200)] =
            PICK(&table, bytes);
    struct read_setup setup = {"csv", .options.max_size = _i % 2 ? 0 : 150, .values = true};
    struct read_result plain = read_bytes(table.text.data, table.text.length, setup);
    ck_assert_uint_gt(plain.findings.problem_count, 0);
    for (int round = 0; round < 4; round++)
        assert_same_when_split(&table, setup, &plain);
    release_table(&table);
}
END_TEST

START_TEST(chunks_nearly_always_guess_their_start) {
    struct table table = random_table(2 * (uint64_t)_i, 5000);
    struct read_setup setup = {"csv", .options = options_for(&table), .chunk_size = 2000,
                               .threads = 2, .values = true};
    struct read_result result = read_bytes(table.text.data, table.text.length, setup);
    ck_assert_uint_lt(result.vain_visits, table.rows / 50);
    ck_assert(strcmp(result.values, br__buf_text(&table.values)) == 0);
    release_table(&table);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, cells_come_back_in_every_dialect, 0, 20);
    tcase_add_loop_test(tests, damaged_tables_read_the_same_however_they_are_split, 0, 16);
    tcase_add_loop_test(tests, chunks_nearly_always_guess_their_start, 0, 8);
}
