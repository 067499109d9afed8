/* Tables as people send them: what surrounds the rows, how cells are spelled, and their rejects. */
#include "support/cli.h"

#define SCHEMA                                                                                     \
    "{\"properties\": {\"id\": {\"type\": \"string\", \"pattern\": \"^[a-z]\"},"                   \
    " \"amount\": {\"type\": \"number\"},"                                                         \
    " \"day\": {\"anyOf\": [{\"type\": \"string\", \"format\": \"date\"}, {\"type\": "             \
    "\"null\"}]}}}"

/* Runs a dry post, and leaves in `out` the JSON of each good record. */
static struct run records(const char *arguments) {
    write_file("schema.json", SCHEMA);
    return sh("set -o pipefail; batchrun --records %s --post http://127.0.0.1:9/ --dry-run | "
              "cut -d \"'\" -f 2",
              arguments);
}

static const struct {
    const char *text, *advice;
    int status;
    const char *good;
} endings[] = {
    {"id,n,sum\na,1,2\nTotal,,2\n", "--footer 1", 1, "{\"id\":\"a\",\"n\":\"1\",\"sum\":\"2\"}\n"},
    {"id,n\na,1\nGrand total:,1\nAverage,1\n\nMade today\n", "--footer 3", 1,
     "{\"id\":\"a\",\"n\":\"1\"}\n"},
    {"id,n,m\na,1,2\n\nSource: us,,\n", "--footer 1", 1,
     "{\"id\":\"a\",\"n\":\"1\",\"m\":\"2\"}\n"},
    {"id,n\nTotal,1\nTotal Recall,2\n b,3\n", "", 0,
     "{\"id\":\"Total\",\"n\":\"1\"}\n{\"id\":\"Total Recall\",\"n\":\"2\"}\n{\"id\":\" "
     "b\",\"n\":\"3\"}\n"},
    {"id,n\na,1\n\nname,count\nb,2\n", "--footer N", 3, ""},
    {"Account:,Main\nBalance:,10\n\nid,n\na,1\n", "--header-line", 3, ""},
    {"Bank,Ours\nBalance,10\n\nid,n,m\n", "--header-line", 3, ""},
    {"id;v;;\n1;2;;\n2;3;x;y\n", "has no name", 3, ""},
    {"# columns: name, code\nname,code\nx,1\n", "--header-line 2", 3, ""},
    {"Title\nid,n\nbroken\n", "--header-line 2", 3, ""},
};

START_TEST(no_line_around_a_table_becomes_a_good_record) {
    write_file("a.csv", endings[_i].text);
    struct run run = records("a.csv");
    assert_status(run, endings[_i].status);
    assert_contains(run.err, endings[_i].advice);
    ck_assert_str_eq(run.out, endings[_i].good);
    if (endings[_i].status != 1)
        return;
    run = records(text_of("a.csv %s", endings[_i].advice));
    assert_status(run, 0);
    ck_assert_str_eq(run.out, endings[_i].good);
}
END_TEST

START_TEST(footer_0_says_that_a_total_is_data) {
    write_file("a.csv", "firm,n\nShell,1\nTotal,2\n");
    assert_contains(records("a.csv --footer 0").out, "\"Total\"");
}
END_TEST

START_TEST(a_footer_is_found_after_many_blocks_of_a_pipe) {
    assert_status(sh("{ echo id,n; seq -f 'a%%g,1' 40000; echo Total,40000; } > a.csv"), 0);
    assert_status(sh("cat a.csv | batchrun --records - --format csv"), 1);
    assert_field(report(), "summary.good", "40000");
    assert_status(sh("cat a.csv | batchrun --records - --format csv --footer 30001"), 0);
    assert_field(report(), "summary.good", "10000");
}
END_TEST

START_TEST(a_long_footer_does_not_outvote_a_short_table) {
    write_file("a.csv", "Orders\n\nid;n\na;1\nThe end\nof the list\nof today\n");
    ck_assert_str_eq(records("a.csv --footer 3").out, "{\"id\":\"a\",\"n\":\"1\"}\n");
    assert_status(sh("batchrun --records a.csv --footer 3 --good-to b.csv"), 0);
    ck_assert_str_eq(records("b.csv --footer 3").out, "{\"id\":\"a\",\"n\":\"1\"}\n");
}
END_TEST

START_TEST(rejects_read_as_they_did_or_fail) {
    write_file("schema.json", SCHEMA);
    write_file("a.csv", "# id;amount\nid;amount\na;12.50\nB;1\nC;2\nEND;3\n");
    assert_status(sh("batchrun --records a.csv --schema schema.json --header-line 2 --footer 1 "
                     "--failed-to b.csv --good-to good.csv"),
                  1);
    ck_assert_str_eq(records("good.csv --schema schema.json --header-line 2 --footer 1").out,
                     "{\"id\":\"a\",\"amount\":12.50}\n");
    assert_status(sh("sed -i 's/^[BC]/\\L&/' b.csv"), 0);
    struct run run = records("b.csv --schema schema.json --header-line 2 --footer 1");
    assert_status(run, 0);
    ck_assert_str_eq(run.out, "{\"id\":\"b\",\"amount\":1}\n{\"id\":\"c\",\"amount\":2}\n");
    ck_assert_str_eq(records("b.csv --schema schema.json").out, run.out);

    write_file("c.csv", "id;amount\na;12.50\nc;1,234\n");
    assert_contains(records("c.csv --schema schema.json").out, "\"amount\":1234}");
    write_file("d.csv", "id;amount\nc;1,234\n");
    run = records("d.csv --schema schema.json");
    ck_assert_str_eq(run.out, "");
    assert_contains(run.err, "--decimal");
}
END_TEST

#define MARKED(text) "\"" text "\"(fix this cell)"

/* A capital letter fails a row. */
static const struct {
    const char *header, *first, *second, *options, *listed;
} shared_lists[] = {
    {"id;day", "a;25/04/2026\nB;03/04/2026\n", "C;04/26/2026\nD;05/06/2026\n", "",
     "B;03/04/2026\nC;" MARKED("04/26/2026") "\nD;" MARKED("05/06/2026") "\n"},
    {"id;amount", "a;12.50\nB;1,234\n", "C;3,5\nD;7\n", "", "B;1,234\nC;" MARKED("3,5") "\nD;7\n"},
    {"id;amount", "A;3,5\n", "b;12.50\nC;\"1,234\"\n", "", "A;3,5\nC;" MARKED("1,234") "\n"},
    {"id;amount", "a;1.5\na;1.5\na;1.5\na;1.5\na;1.5\na;1.5\na;1.5\na;1.5\nb;2,5\nC;1,234\n",
     "d;1\n", "", "b;" MARKED("2,5") "\nC;1,234\n"},
    {"id;amount", "A;1.5\nA;2.5\nb;2,5\nc;1,234\n", "d;1\n", "",
     "A;1.5\nA;2.5\nb;2,5\nc;" MARKED("1,234") "\n"},
    {"id;amount", "A;12.50\n", "B;3,5\n", "", "A;12.50\nB;3,5\n"},
    {"id;day", "A;25/04/2026\n", "B;26/04/2026\nC;03/04/2026\n", "",
     "A;25/04/2026\nB;26/04/2026\nC;03/04/2026\n"},
    {"id;amount", "A;1,234\n", "b;3,5\n", "--decimal .", "A;1,234\nb;3,5\n"},
};

START_TEST(no_cell_of_a_list_changes_the_meaning_of_another) {
    const char *header = shared_lists[_i].header, *options = shared_lists[_i].options;
    write_file("schema.json", SCHEMA);
    write_file("a.csv", text_of("%s\n%s", header, shared_lists[_i].first));
    write_file("b.csv", text_of("%s\n%s", header, shared_lists[_i].second));
    assert_status(
        sh("batchrun --records a.csv b.csv --schema schema.json --limit 1 --failed-to bad.csv %s",
           options),
        1);
    ck_assert_str_eq(read_file("bad.csv", NULL),
                     text_of("%s\n%s", header, shared_lists[_i].listed));

    assert_status(sh("sed -i 's/^[A-Z]/\\L&/' a.csv b.csv bad.csv"), 0);
    const char *meant = records(text_of("a.csv b.csv --schema schema.json %s", options)).out;
    char *rest = text_of("%s", records(text_of("bad.csv --schema schema.json %s", options)).out);
    for (const char *record; (record = strsep(&rest, "\n"));)
        assert_contains(meant, record);
}
END_TEST

START_TEST(good_rows_that_would_be_misread_are_marked_and_fail_the_run) {
    write_file("schema.json", SCHEMA);
    write_file("a.csv", "id;day\na;25/04/2026\n");
    write_file("b.csv", "id;day\nb;04/26/2026\nc;05/06/2026\n");
    struct run run =
        sh("batchrun --records a.csv b.csv --schema schema.json --limit 1 --good-to good.csv");
    assert_status(run, 3);
    assert_contains(run.err, "a job of its own");
    ck_assert_str_eq(read_file("good.csv", NULL),
                     "id;day\na;25/04/2026\nb;04/26/2026\nc;" MARKED("05/06/2026") "\n");
    assert_contains(records("good.csv").err, "correct its value, and delete (fix this cell)");
}
END_TEST

/* Writes `first`, more than the first rows of `filler`, and `last`. */
static void write_long_table(const char *first, const char *filler, const char *last) {
    write_file("schema.json", SCHEMA);
    assert_status(
        sh("{ printf 'id;amount;day\\n%s\\n'; yes '%s' | head -n 9000; printf '%s\\n'; } > a.csv",
           first, filler, last),
        0);
}

START_TEST(later_rows_settle_a_doubt_in_the_first) {
    write_long_table("a;1.234;03/04/2026", "filler;1;01/01/2026", "z;2,5;03/14/2026");
    assert_status(sh("gzip -k a.csv"), 0);
    const char *name = _i ? "a.csv.gz" : "a.csv";
    struct run run = records(text_of("%s --schema schema.json", name));
    assert_status(run, 0);
    assert_contains(run.out, "{\"id\":\"a\",\"amount\":1234,\"day\":\"2026-03-04\"}");
    assert_status(sh("batchrun %s --schema schema.json", name), 0);
    assert_field(report(), "good.0.decimal", ",");
    assert_field(report(), "good.0.date_order", "mdy");
}
END_TEST

START_TEST(a_late_column_is_read_one_way) {
    write_long_table("a;1;", "filler;1;",
                     "x;1.234;03/04/2026\\ny;2,5;14/03/2026\\nz;2.5;\\nw;;03/14/2026");
    struct run run = records("a.csv --schema schema.json");
    assert_status(run, 1);
    assert_contains(run.out, "{\"id\":\"x\",\"amount\":1234,\"day\":\"2026-04-03\"}");
    assert_lacks(run.out, "\"z\"");
    assert_lacks(run.out, "\"w\"");
    assert_status(sh("batchrun a.csv --schema schema.json"), 1);
    assert_field(report(), "failed.0.problems.*.line", "9005 9006");
    assert_field(report(), "failed.0.records", "9005");
    assert_contains(field(report(), "failed.0.problems.0.message"), "--decimal");
    assert_contains(field(report(), "failed.0.problems.1.message"), "--date-order");
}
END_TEST

START_TEST(the_report_says_how_a_table_was_read) {
    write_file("schema.json", SCHEMA);
    write_file("a.tsv", "id\tamount\tday\na \"b\"\t1,5\t14.03.2026\nTotal\t1,5\t\n");
    assert_status(sh("batchrun a.tsv --schema schema.json --footer 1"), 0);
    assert_field(report(), "good.0.quote", "none");
    assert_field(report(), "good.0.decimal", ",");
    assert_field(report(), "good.0.date_order", "dmy");
    assert_field(report(), "good.0.footer_rows", "1");
    assert_field(report(), "good.0.records", "1");
}
END_TEST

START_TEST(a_changed_option_checks_again) {
    write_file("schema.json", SCHEMA);
    write_file("a.csv", "id,day\na,14.03.2026\n");
    assert_status(sh("batchrun a.csv --schema schema.json --resume"), 0);
    assert_status(sh("batchrun a.csv --schema schema.json --resume --strict-cells"), 1);
    assert_status(sh("batchrun a.csv --strict-cells --date-order dmy"), 2);
    assert_status(sh("batchrun a.csv --quote single"), 2);
}
END_TEST

START_TEST(patterns_and_additional_properties_give_types) {
    write_file(
        "open.json",
        "{\"properties\": {\"id\": {}}, \"patternProperties\": {\"^q\": {\"type\": \"integer\"}},"
        " \"additionalProperties\": {\"type\": \"boolean\"}}");
    write_file("a.csv", "id,q1,q2,paid\n7,8,,yes\nx,\\N,1,no\n");
    ck_assert_str_eq(
        records("a.csv --schema open.json --missing '\\N'").out,
        "{\"id\":\"7\",\"q1\":8,\"paid\":true}\n{\"id\":\"x\",\"q2\":1,\"paid\":false}\n");
}
END_TEST

void add_tests(TCase *tests) {
    add_table_test(tests, no_line_around_a_table_becomes_a_good_record, endings);
    tcase_add_test(tests, footer_0_says_that_a_total_is_data);
    tcase_add_test(tests, a_footer_is_found_after_many_blocks_of_a_pipe);
    tcase_add_test(tests, a_long_footer_does_not_outvote_a_short_table);
    tcase_add_test(tests, rejects_read_as_they_did_or_fail);
    tcase_add_loop_test(tests, no_cell_of_a_list_changes_the_meaning_of_another, 0,
                        BR_COUNT(shared_lists));
    tcase_add_test(tests, good_rows_that_would_be_misread_are_marked_and_fail_the_run);
    tcase_add_loop_test(tests, later_rows_settle_a_doubt_in_the_first, 0, 2);
    tcase_add_test(tests, a_late_column_is_read_one_way);
    tcase_add_test(tests, the_report_says_how_a_table_was_read);
    tcase_add_test(tests, a_changed_option_checks_again);
    tcase_add_test(tests, patterns_and_additional_properties_give_types);
}
