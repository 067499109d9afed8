/* Published data files, through the command, against what their index measured. */
#include "support/cli.h"
#include "support/content.h"

/* The index counts rows of bare separators, and counts records where we count lines. */
static const struct {
    const char *file;
    long rows_fewer, lines_further;
    const char *reason;
} exceptions[] = {
    {"csvkit/FY09_EDU_Recipients_by_State.csv", 1, 0, "a row of bare separators is no record"},
    {"google-trends/2015-507_cricketbycountry.csv", 0, 1, "its title takes two lines"},
};

static const char *translated(const char *word, const char *const *pairs) {
    for (; *pairs; pairs += 2)
        if (strcmp(*pairs, word) == 0)
            return pairs[1];
    return NULL;
}

static long number_in(const struct index_line *line, const char *name) {
    return strtol(index_cell(line, name), NULL, 10);
}

static void assert_table(const struct index_line *line, const struct br_value *entry) {
    static const char *const delimiters[] = {"comma", ",", "semicolon", ";", "tab", "\t", NULL};
    const char *file = index_cell(line, "file");
    long header = number_in(line, "real_header_record");
    long rows = number_in(line, "data_rows") - (header - 1);
    for (size_t i = 0; i < BR_COUNT(exceptions); i++) {
        if (strcmp(exceptions[i].file, file) == 0) {
            rows -= exceptions[i].rows_fewer;
            header += exceptions[i].lines_further;
            printf("exception: real/data/%s: %s\n", file, exceptions[i].reason);
        }
    }
    const char *got = text_of("%s %s %s", field(entry, "delimiter"), field(entry, "header_line"),
                              field(entry, "records"));
    const char *wanted =
        text_of("%s %ld %ld", translated(index_cell(line, "delimiter"), delimiters), header, rows);
    ck_assert_msg(strcmp(got, wanted) == 0, "%s: %s, not %s", file, got, wanted);
}

/* Gives whether it needed --encoding, which its failure must then name. */
static bool read_as_advised(const struct index_line *line) {
    static const char *const encodings[] = {
        "windows-1252", "windows-1252", "mac-roman", "macintosh", "unknown-8bit", "latin1", NULL};
    const char *path = corpus(text_of("real/data/%s", index_cell(line, "file")));
    const char *encoding = translated(index_cell(line, "encoding"), encodings);
    assert_status(sh("batchrun '%s'", path), encoding != NULL);
    if (encoding) {
        assert_field(report(), "failed.0.error.code", "encoding");
        assert_contains(field(report(), "failed.0.error.message"), "--encoding");
        assert_status(sh("batchrun '%s' --encoding %s", path, encoding), 0);
    }
    return encoding;
}

START_TEST(every_file_agrees_with_the_index) {
    unsigned files = 0, tables = 0, converted = 0;
    for (const struct index_line *line = read_index(corpus("real/data/index.tsv")); line;
         line = line->next, files++) {
        converted += read_as_advised(line);
        const struct br_value *entry = br__value_member(report(), "good") + 1;
        const char *format = index_cell(line, "format");
        assert_field(entry, "format", format);
        if (strcmp(format, "jsonl") == 0)
            assert_field(entry, "records", index_cell(line, "data_rows"));
        if (strstr(format, "sv")) {
            assert_table(line, entry);
            tables++;
        }
    }
    ck_assert_uint_eq(files, 70);
    ck_assert_uint_eq(tables, 53);
    ck_assert_uint_eq(converted, 8);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, every_file_agrees_with_the_index);
}
