/* csv-spectrum, the RFC 4180 cases of JavaCsvComparison and the encodings of FastCSV. */
#include <fnmatch.h>
#include <glob.h>

#include "support/cli.h"
#include "support/content.h"

#define BLANK "blank rows are passed over"
#define ONLY_BLANK "a file of blank rows is empty"

/* Valid cases that are read otherwise on purpose. Each gives a problem, or else these rows. */
static const struct {
    const char *files, *problem, *rows, *reason;
} exceptions[] = {
    {"valid/comments-none-1-*", "row has 2 cells", NULL, "a row of another width is a problem"},
    {"valid/empty-file.csv", "file is empty", NULL, "an empty file fails"},
    {"valid/line-breaks-3.csv", NULL, "[[\"D\"]]", BLANK},
    {"valid/skip-empty-lines-2.csv", NULL, "[[\"A\"]]", BLANK},
    {"valid/trailing-field-separator-[56]-*", NULL, "[[\"A\",\"B\"]]", BLANK},
    {"valid/spaces-unquoted-[123].csv", "only blank rows", NULL, ONLY_BLANK},
    {"valid/trailing-field-separator-[12].csv", "only blank rows", NULL, ONLY_BLANK},
    {"valid/spaces-unquoted-5.csv", NULL, "[[\" A \",\"B \"]]",
     "a space after every separator belongs to the separator"},
};

/* Objects, one a line, as one array of them or of their cells. */
static char *as_array(const char *lines, bool cells_only) {
    char *rows = text_of("%s", ""), *rest = text_of("%s", lines);
    for (char *line; *(line = strsep(&rest, "\n"));) {
        const struct br_value *object = parse_json(line);
        char *cells = text_of("%s", "");
        BR_EACH_KEY (key, object)
            cells = text_of("%s%s%s", cells, *cells ? "," : "", json_of(key + 1));
        rows =
            text_of("%s%s%s", rows, *rows ? "," : "", cells_only ? text_of("[%s]", cells) : line);
    }
    return text_of("[%s]", rows);
}

static char *expected_for(const char *path) {
    return json_of(load_json(text_of("%.*sjson", (int)(strlen(path) - strlen("csv")), path)));
}

START_TEST(spectrum_gives_its_objects) {
    glob_t files;
    ck_assert_int_eq(glob(corpus("csv/csv-spectrum/*.csv"), 0, NULL, &files), 0);
    ck_assert_uint_eq(files.gl_pathc, 11);
    for (char **path = files.gl_pathv; *path; path++) {
        struct read_result result = read_path(*path, (struct read_setup){"csv", .values = true});
        ck_assert_str_eq(result.problems, "");
        ck_assert_str_eq(as_array(result.values, false), expected_for(*path));
    }
    globfree(&files);
}
END_TEST

static bool is_exception(const char *file, const struct read_result *result) {
    for (size_t i = 0; i < BR_COUNT(exceptions); i++) {
        if (fnmatch(exceptions[i].files, file, 0) != 0)
            continue;
        if (exceptions[i].problem)
            assert_contains(result->problems, exceptions[i].problem);
        else
            ck_assert_str_eq(as_array(result->values, true), exceptions[i].rows);
        printf("exception: csv/rfc4180/%s: %s\n", file, exceptions[i].reason);
        return true;
    }
    return false;
}

START_TEST(rfc4180_cases_give_their_cells) {
    unsigned exact = 0, excepted = 0, refused = 0, lenient = 0;
    for (const struct index_line *line = read_index(corpus("csv/rfc4180/index.tsv")); line;
         line = line->next) {
        const char *file = index_cell(line, "file"),
                   *path = corpus(text_of("csv/rfc4180/%s", file));
        struct read_result result =
            read_path(path, (struct read_setup){"csv", .options.no_header = true, .values = true});
        bool is_valid = strcmp(index_cell(line, "expected"), "valid") == 0;
        if (is_exception(file, &result)) {
            excepted++;
        } else if (!is_valid && *result.problems) {
            refused++;
        } else {
            const char *rows = as_array(result.values, true);
            ck_assert_msg(!*result.problems && strcmp(rows, expected_for(path)) == 0, "%s: %s%s",
                          file, result.problems, rows);
            exact += is_valid;
            lenient += !is_valid;
        }
    }
    ck_assert_uint_eq(exact, 38);
    ck_assert_uint_eq(excepted, 18);
    ck_assert_uint_eq(refused, 10);
    ck_assert_uint_eq(lenient, 4);
}
END_TEST

static const char *const encodings[] = {"utf8_nobom",  "utf8_bom",    "utf16le_bom",
                                        "utf16be_bom", "utf32le_bom", "utf32be_bom"};

/* The command shows no cells, so a schema that allows only the expected ones stands in. */
START_TEST(each_encoding_gives_the_same_cells) {
    const struct br_value *table = load_json(corpus("csv/encodings/expected.json"));
    write_file("cells.json",
               text_of("{\"const\": {\"%s\": \"%s\", \"%s\": \"%s\"}}", field(table, "0.0"),
                       field(table, "1.0"), field(table, "0.1"), field(table, "1.1")));
    assert_status(
        sh("batchrun --schema cells.json '%s/%s.csv'", corpus("csv/encodings"), encodings[_i]), 0);
    assert_field(report(), "good.0.records", "1");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, spectrum_gives_its_objects);
    tcase_add_test(tests, rfc4180_cases_give_their_cells);
    add_table_test(tests, each_encoding_gives_the_same_cells, encodings);
}
