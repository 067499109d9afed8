/* CSV, YAML and XML through the command. */
#include "support/cli.h"

START_TEST(every_extension_picks_its_format_packed_or_not) {
    write_file("in/a.CSV", "a,b\n1,2\n");
    write_file("in/b.tsv", "a\tb\n1\t2\n3\t4\n");
    write_file("in/c.yml", "a: 1\n---\nb: 2\n");
    write_file("in/d.xml", "<a/>");
    assert_status(sh("gzip -k in/* && batchrun in"), 0);
    assert_field(report(), "good.*.format", "csv csv tsv tsv yaml yaml xml xml");
    assert_field(report(), "good.*.records", "1 1 2 2 2 2 - -");
}
END_TEST

START_TEST(empty_tables_and_xml_fail_but_empty_yaml_does_not) {
    assert_status(sh("touch a.csv b.tsv c.xml d.yaml; batchrun a.csv b.tsv c.xml d.yaml"), 1);
    assert_field(report(), "failed.*.error.message", "file is empty file is empty file is empty");
    assert_field(report(), "good.*.item", "d.yaml");
}
END_TEST

START_TEST(a_date_and_on_and_no_are_strings) {
    write_file("a.yaml", "day: 2024-01-31\non: push\ncountry: NO\n");
    write_file("s.json",
               "{\"const\": {\"day\": \"2024-01-31\", \"on\": \"push\", \"country\": \"NO\"}}");
    assert_status(sh("batchrun a.yaml --schema s.json"), 0);
}
END_TEST

START_TEST(semicolons_with_commas_in_values_give_the_right_columns) {
    write_file("in/a.csv", "name;price\nLee, Ann;1,5\nKim, Bo;2,25\n");
    write_file("in/b.csv", "name;price\nLee, Ann;1,5\nKim, Bo;2,25;x\nDiaz, Cy;3,5\n");
    assert_status(sh("batchrun in"), 1);
    assert_field(report(), "good.0.delimiter", ";");
    assert_field(report(), "good.0.header_line", "1");
    assert_field(report(), "good.0.records", "2");
    assert_field(report(), "failed.0.error.line", "3");
}
END_TEST

START_TEST(a_line_break_in_a_cell_is_valid_and_later_lines_are_physical) {
    write_file("in/a.csv", "a,b\r\n1,\"x\ny\"\r\n2,z\r\n");
    write_file("in/b.csv", "a,b\r\n1,\"x\ny\"\r\n2,z\r\n3\r\n");
    assert_status(sh("batchrun in"), 1);
    assert_field(report(), "good.*.records", "2");
    assert_field(report(), "failed.*.error.line", "5");
}
END_TEST

START_TEST(a_row_with_a_cell_too_many_fails_alone) {
    write_file("a.csv", "a,b\n1,2\n3,4\n5,6,7\n8,9\n10,11\n");
    struct run run = sh("batchrun a.csv");
    assert_contains(run.err, "a.csv:4:1: row has 3 cells, but the header has 2");
    assert_field(report(), "failed.0.records", "5");
    assert_field(report(), "failed.0.problem_count", "1");
}
END_TEST

static const struct {
    const char *text, *options, *advice, *records;
} doubts[] = {
    {"qty,a;b\n1,2;3\n", "", "--delimiter ';'", "1"},
    {"made,today\nqty,a,b\n1,2,3\n4,5,6\n", "", "--header-line 2", "2"},
    {"qty;a\n1.234;x\n", "--schema s.json", "--decimal .", "1"},
    {"1,x\n2,y\n", "--schema s.json", "--no-header", "2"},
    {"qty,a\n1,caf\xe9\n", "", "--encoding latin1", "1"},
};

START_TEST(a_failure_names_the_option_that_reads_the_file) {
    const char *advice = doubts[_i].advice;
    write_file("s.json", "{\"properties\": {\"qty\": {\"type\": \"number\"}}}");
    write_file("a.csv", doubts[_i].text);
    assert_status(sh("batchrun a.csv %s", doubts[_i].options), 1);
    assert_contains(field(report(), "failed.0.error.message"),
                    test_copy(advice, strcspn(advice, " ")));
    assert_status(sh("batchrun a.csv %s %s", doubts[_i].options, advice), 0);
    assert_field(report(), "good.0.records", doubts[_i].records);
}
END_TEST

START_TEST(a_schema_problem_has_the_place_and_text_of_its_cell) {
    write_file("a.csv", "\xef\xbb\xbf\"ID\";Status;Name;SKU;Qty;Price\n"
                        "ORD-1;new;Ann;SKU-00001;2;1,5\nORD-2;new;Bo;SKU-00002;3;1.23.4,5\n");
    assert_status(sh("batchrun a.csv --schema '%s'", fixture("formats/row.schema.json")), 1);
    assert_field(report(), "failed.0.problem_count", "1");
    assert_field(report(), "failed.0.error.pointer", "/price");
    assert_field(report(), "failed.0.error.line", "3");
    assert_field(report(), "failed.0.error.column", "26");
    assert_contains(field(report(), "failed.0.error.message"), "1.23.4,5");
}
END_TEST

static const struct {
    const char *text, *words;
} broken_arrays[] = {
    {"[1, 23", "file ends inside a number"},
    {"[1, 023]", "a number cannot have a leading zero"},
    {"[1, 2x]", "found 'x' after the end of the value"},
    {"[1, \"say \"hi\"\"]", "text follows this closing quote"},
    {"[1,\n]", "trailing comma before ']'"},
};

START_TEST(half_a_value_in_an_array_is_no_record) {
    write_file("a.json", broken_arrays[_i].text);
    struct run run = sh("batchrun --records a.json");
    assert_status(run, 3);
    assert_contains(run.err, broken_arrays[_i].words);
    assert_field(report(), "good.*.item", "a.json#1");
}
END_TEST

START_TEST(packed_data_under_a_plain_name_is_named_for_what_it_is) {
    struct run run = sh("echo 1 | gzip >a.json; echo a | zstd >b.csv; printf 'PK\\3\\4' >c.csv;"
                        "batchrun a.json b.csv c.csv");
    assert_contains(run.err, "a.json:1:1: is gzip data; end its name, or its --format, with .gz");
    assert_contains(run.err, "b.csv:1:1: is zstd data");
    assert_contains(run.err, "c.csv:1:1: is a zip archive");
}
END_TEST

START_TEST(rows_go_on_after_half_a_character_in_utf16) {
    assert_status(sh("printf '\\377\\376a\\0\\n\\0\\75\\330\\n\\0b\\0\\n\\0c\\0\\n\\0' >a.csv;"
                     "batchrun a.csv --encoding UTF-16"),
                  1);
    assert_field(report(), "failed.0.error.line", "2");
    assert_field(report(), "failed.0.problem_count", "1");
    assert_field(report(), "failed.0.records", "3");
}
END_TEST

START_TEST(rows_that_are_written_back_keep_the_byte_order_mark) {
    write_file("a.csv", "\xef\xbb\xbfx,y\n1,2\n3\n");
    assert_status(sh("batchrun --records a.csv --failed-to b.csv"), 1);
    ck_assert_str_eq(read_file("b.csv", NULL), "\xef\xbb\xbfx,y\n3\n");
}
END_TEST

static const char *const long_files[][2] = {
    {"csv", "echo id,qty; yes $'\"a\\nb\",1' | head -n 1200000; echo a,x; echo a"},
    {"jsonl", "yes '{\"qty\": 1}' | head -n 600000; echo '{\"qty\": \"x\"}'; printf '{'"},
};

START_TEST(a_long_packed_file_gives_what_the_plain_one_gives) {
    write_file("s.json", "{\"properties\": {\"qty\": {\"type\": \"number\"}}}");
    assert_status(sh("{ %s; } >a.%s; zstd -q a.*; head -c -1 a.*.zst >b.%s.zst", long_files[_i][1],
                     long_files[_i][0], long_files[_i][0]),
                  0);
    assert_status(sh("batchrun a.* b.* --schema s.json"), 1);
    static const char *const names[] = {"records", "problems.*.line", "problems.*.message"};
    for (size_t i = 0; i < BR_COUNT(names); i++)
        assert_field(report(), text_of("failed.1.%s", names[i]),
                     field(report(), text_of("failed.0.%s", names[i])));
    assert_field(report(), "failed.1.records", "600002");
    assert_field(report(), "failed.1.problem_count", "2");
    assert_contains(field(report(), "failed.2.error.message"), "the zstd data is cut short");
}
END_TEST

START_TEST(workers_share_one_xsd) {
    for (int i = 0; i < 200; i++)
        write_file(
            text_of("in/%03d.xml", i),
            text_of("<orders>\n<order id='a'><name/><qty>%d</qty></order></orders>", i % 100));
    assert_status(sh("batchrun -j 4 in --schema '%s'", fixture("formats/orders.xsd")), 1);
    assert_field(report(), "failed.*.item", "in/000.xml in/100.xml");
    assert_field(report(), "failed.*.error.line", "2 2");
    assert_field(report(), "failed.*.error.code", "schema schema");
}
END_TEST

START_TEST(the_libraries_print_nothing) {
    write_file("in/a.yaml", "a: b: c\n");
    write_file("in/b.yaml", "%UNKNOWN directive\n--- 1\n");
    write_file("in/c.xml", "<a><b></a>");
    write_file("in/d.xml", "<?xml version='1.1' encoding='windows-1253'?><a>\xd2</a>");
    assert_status(sh("batchrun -q in >out 2>&1; ! grep -v -e '^in/[acd]' -e ' 3 failed' out >&2"),
                  0);
    assert_field(report(), "failed.*.error.code", "syntax syntax encoding");
}
END_TEST

START_TEST(large_tables_and_xml_stream_in_constant_memory) {
    assert_status(
        sh("(echo a,b; yes $'1,\"some text\\nin two lines\"' | head -n 4000000; echo x) >a.csv;"
           "(echo '<a>'; yes '<b c=\"d\">some text</b>' | head -n 2000000) >b.xml"),
        0);
    struct run run = sh("batchrun a.csv b.xml");
    assert_field(report(), "failed.*.error.line", "4000002 2000002");
    assert_field(report(), "failed.0.records", "2000001");
    ck_assert(SANITIZED || run.peak_kib < 32 * 1024L);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, every_extension_picks_its_format_packed_or_not);
    tcase_add_test(tests, empty_tables_and_xml_fail_but_empty_yaml_does_not);
    tcase_add_test(tests, a_date_and_on_and_no_are_strings);
    tcase_add_test(tests, semicolons_with_commas_in_values_give_the_right_columns);
    tcase_add_test(tests, a_line_break_in_a_cell_is_valid_and_later_lines_are_physical);
    tcase_add_test(tests, a_row_with_a_cell_too_many_fails_alone);
    add_table_test(tests, a_failure_names_the_option_that_reads_the_file, doubts);
    tcase_add_test(tests, a_schema_problem_has_the_place_and_text_of_its_cell);
    add_table_test(tests, half_a_value_in_an_array_is_no_record, broken_arrays);
    tcase_add_test(tests, packed_data_under_a_plain_name_is_named_for_what_it_is);
    tcase_add_test(tests, rows_go_on_after_half_a_character_in_utf16);
    tcase_add_test(tests, rows_that_are_written_back_keep_the_byte_order_mark);
    add_table_test(tests, a_long_packed_file_gives_what_the_plain_one_gives, long_files);
    tcase_add_test(tests, workers_share_one_xsd);
    tcase_add_test(tests, the_libraries_print_nothing);
    tcase_add_test(tests, large_tables_and_xml_stream_in_constant_memory);
}
