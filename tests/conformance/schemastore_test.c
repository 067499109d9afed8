/* Schemas from SchemaStore, with the examples that their authors wrote, through the command. */
#include "support/cli.h"

/* Checks one schema's folder of valid or of invalid examples, and gives how many there were. */
static size_t check_examples(const char *name, const char *kind, const char *count) {
    const char *folder = corpus(text_of("real/schemastore/%s", name));
    bool valid = strcmp(kind, "valid") == 0;
    struct run run =
        sh("batchrun --hidden --schema '%s/schema.json' '%s/%s'", folder, folder, kind);
    ck_assert_msg(run.status == !valid, "%s/%s: exit %d: %.1500s", name, kind, run.status, run.err);
    const char *judged = field(report(), valid ? "summary.good" : "summary.codes.schema");
    ck_assert_msg(strcmp(judged, count) == 0, "%s/%s: %s of %s: %.1500s", name, kind, judged, count,
                  run.err);
    assert_field(report(), "summary.total", count);
    return strtoul(count, NULL, 10);
}

START_TEST(every_example_gets_its_verdict) {
    char *rows = read_file(corpus("real/schemastore/schemas.tsv"), NULL);
    size_t valid = 0, invalid = 0;
    for (strsep(&rows, "\n"); *rows; strsep(&rows, "\n")) {
        const char *name = strsep(&rows, "\t");
        strsep(&rows, "\t");
        valid += check_examples(name, "valid", strsep(&rows, "\t"));
        invalid += check_examples(name, "invalid", strsep(&rows, "\t"));
    }
    ck_assert_uint_eq(valid, 304);
    ck_assert_uint_eq(invalid, 280);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, every_example_gets_its_verdict);
}
