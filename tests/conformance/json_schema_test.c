/* The official JSON Schema test suite, read in place. */
#include <glob.h>

#include "base/path.h"
#include "format/document.h"
#include "schema/schema.h"
#include "support/content.h"

static const struct draft {
    const char *folder, *name;
    size_t required, optional;
} drafts[] = {
    {"draft4", "4", 618, 319},
    {"draft6", "6", 839, 431},
    {"draft7", "7", 927, 794},
    {"draft2019-09", "2019-09", 1259, 915},
    {"draft2020-12", "2020-12", 1299, 926},
};

struct tally {
    size_t cases;
    struct br_buf failures;
};

static const char *text_in(const struct br_value *object, const char *name) {
    const struct br_value *member = br__value_member(object, name);
    return test_copy(member->text, member->length);
}

static struct br_schema_options options_for(const struct draft *draft) {
    enum { MOST_MAPS = 32 };
    const char **maps = test_alloc(MOST_MAPS * sizeof *maps);
    size_t count = 0;
    maps[count++] = text_of("http://localhost:1234/=%s", corpus("json-schema/remotes"));
    const char *folder = corpus("json-schema/metaschemas");
    char *rows = read_file(text_of("%s/index.tsv", folder), NULL);
    strsep(&rows, "\n");
    while (*rows && count < MOST_MAPS) {
        const char *uri = strsep(&rows, "\t");
        maps[count++] = text_of("%s=%s/%s", uri, folder, strsep(&rows, "\n"));
    }
    return (struct br_schema_options){
        .maps = maps, .map_count = count, .default_draft = draft->name};
}

/* The content keywords only annotate, as draft 7 allows and later drafts require. */
static bool asserts_content(const char *path) {
    return strstr(path, "/optional/content.json");
}

static bool passes(const struct br_schema *schema, const struct br_document *document,
                   const struct br_value *data) {
    struct br_scratch scratch = {0};
    struct br_reading reading = {
        .scratch = &scratch, .origin = document->text, .position = BR_POSITION_START};
    const struct br_visitor *visitor = br__schema_visitor(schema);
    visitor->visit(visitor, &reading, data);
    bool passed = !reading.findings.problem_count;
    for (size_t i = 0; i < BR_MIN(reading.findings.problem_count, BR_KEPT_PROBLEMS); i++) {
        const struct br_error *problem = reading.findings.problems[i];
        ck_assert(problem->code == BR_SCHEMA && *problem->message && problem->pointer);
    }
    br__findings_release(&reading.findings);
    br__scratch_release(&scratch);
    return passed;
}

static void run_group(const char *path, const struct br_document *document,
                      const struct br_value *group, const struct br_schema_options *options,
                      struct tally *tally) {
    remove("schema.json");
    write_file("schema.json", json_of(br__value_member(group, "schema")));
    struct br_schema *schema;
    struct br_error *err = br__schema_load("schema.json", options, &schema);
    ck_assert_msg(!err, "%s: %s: %s", path, text_in(group, "description"), br_error_text(err));
    const struct br_value *cases = br__value_member(group, "tests");
    BR_EACH_ELEMENT (one, cases) {
        const char *description = text_in(one, "description");
        bool valid = br__value_member(one, "valid")->flags & BR_TRUE;
        if (passes(schema, document, br__value_member(one, "data")) !=
            (valid || asserts_content(path)))
            br__buf_printf(&tally->failures, "\n%s: %s", br__path_base(path), description);
        tally->cases++;
    }
    br__schema_free(schema);
}

static void run_folder(const char *folder, const struct br_schema_options *options,
                       struct tally *tally) {
    glob_t found;
    ck_assert_int_eq(
        glob(text_of("%s/%s/*.json", corpus("json-schema/tests"), folder), 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct br_document document;
        assert_ok(br__document_load(&document, found.gl_pathv[i]));
        BR_EACH_ELEMENT (group, document.root)
            run_group(found.gl_pathv[i], &document, group, options, tally);
        br__document_release(&document);
    }
    globfree(&found);
    ck_assert_msg(!tally->failures.length, "%s:%.3000s", folder, br__buf_text(&tally->failures));
}

START_TEST(required_cases_pass) {
    struct br_schema_options options = options_for(&drafts[_i]);
    options.no_format_check = true; /* these cases expect `format` to be only an annotation */
    struct tally tally = {0};
    run_folder(drafts[_i].folder, &options, &tally);
    ck_assert_uint_eq(tally.cases, drafts[_i].required);
}
END_TEST

START_TEST(optional_cases_pass) {
    struct br_schema_options options = options_for(&drafts[_i]);
    struct tally tally = {0};
    run_folder(text_of("%s/optional", drafts[_i].folder), &options, &tally);
    run_folder(text_of("%s/optional/format", drafts[_i].folder), &options, &tally);
    ck_assert_uint_eq(tally.cases, drafts[_i].optional);
}
END_TEST

void add_tests(TCase *tests) {
    add_table_test(tests, required_cases_pass, drafts);
    add_table_test(tests, optional_cases_pass, drafts);
}
