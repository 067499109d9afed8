/* The YAML test suite: verdicts, numbers of documents and values. */
#include "format/json/json.h"
#include "schema/equal.h"
#include "support/cli.h"
#include "support/content.h"

/* Valid syntax that is refused on purpose. */
static const struct {
    const char *file, *problem, *reason;
} exceptions[] = {
    {"valid/2JQS.yaml", "is repeated", "the empty key stands twice, and a repeated key fails"},
    {"valid/X38W.yaml", "is repeated", "an alias repeats a key, and a repeated key fails"},
};

/* Takes the first of the JSON values that follow each other in *text; NULL if there is none. */
static const struct br_value *take_value(const char **text) {
    size_t length = strlen(*text);
    char *padded = memcpy(test_alloc(length + BR_PADDING), *text, length);
    if (strspn(padded, " \n") == length)
        return NULL;
    struct br_json_scan scan;
    br__json_scan(&scan, padded, padded + length, false);
    *text = scan.at;
    return parse_json(test_copy(padded, (size_t)(scan.at - padded)));
}

static bool has_values(const char *got, const char *wanted) {
    static struct br_comparer comparer;
    for (;;) {
        const struct br_value *a = take_value(&got), *b = take_value(&wanted);
        if (!a || !b || !br__values_equal(&comparer, a, b))
            return !a && !b;
    }
}

static bool is_exception(const char *file, const struct read_result *result) {
    for (size_t i = 0; i < BR_COUNT(exceptions); i++) {
        if (strcmp(exceptions[i].file, file) == 0 &&
            strstr(result->problems, exceptions[i].problem)) {
            printf("exception: yaml/%s: %s\n", file, exceptions[i].reason);
            return true;
        }
    }
    return false;
}

START_TEST(every_case_gets_its_verdict_and_values) {
    unsigned accepted = 0, compared = 0, rejected = 0, excepted = 0;
    const char *wrong = "";
    for (const struct index_line *line = read_index(corpus("yaml/index.tsv")); line;
         line = line->next) {
        const char *file = index_cell(line, "file"), *path = corpus(text_of("yaml/%s", file));
        struct read_result result = read_path(path, (struct read_setup){"yaml", .values = true});
        bool is_right;
        if (strcmp(index_cell(line, "expected"), "invalid") == 0) {
            rejected += is_right = strstr(result.problems, ": syntax: ");
        } else if (is_exception(file, &result)) {
            excepted += is_right = true;
        } else {
            accepted += is_right =
                !*result.problems &&
                result.findings.records == strtoul(index_cell(line, "documents"), NULL, 10);
            const char *json = text_of("%.*sjson", (int)(strlen(path) - strlen("yaml")), path);
            /* A file with no document is visited as null, so that it cannot pass a schema unseen.
             */
            if (is_right && file_exists(json))
                compared += is_right = has_values(
                    result.values, result.findings.records ? read_file(json, NULL) : "null");
        }
        if (!is_right)
            wrong = text_of("%s%s: %.300s%.300s\n", wrong, file, result.problems, result.values);
    }
    ck_assert_msg(!*wrong, "%.3000s", wrong);
    ck_assert_uint_eq(accepted, 306);
    ck_assert_uint_eq(compared, 279);
    ck_assert_uint_eq(excepted, BR_COUNT(exceptions));
    ck_assert_uint_eq(rejected, 94);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, every_case_gets_its_verdict_and_values);
}
