/* The forms of the report, as jq, SQLite and xmllint read them. */
#include "support/cli.h"

#define ALL_FORMS                                                                                  \
    "--report r.json --report r.jsonl --report r.csv --report r.xml --report r.prom --report "     \
    "r.html"
#define HOSTILE "\"$FIXTURES/../tests/support/hostile.sh\" "

static char *output_of(const char *command) {
    struct run run = sh("%s", command);
    ck_assert_msg(run.status == 0 && !*run.err, "%s: %s", command, run.err);
    size_t length = strlen(run.out);
    return test_copy(run.out, length - (length && run.out[length - 1] == '\n'));
}

static char *from_csv(const char *query) {
    return output_of(text_of("sqlite3 :memory: '.import --csv r.csv r' \"%s\"", query));
}

static char *from_xml(const char *path) {
    return output_of(text_of("xmllint --xpath 'string(%s)' r.xml", path));
}

static const struct br_value *page_digest(void) {
    const char *start = strstr(read_file("r.html", NULL), "{\"summary\":");
    return parse_json(test_copy(start, (size_t)(strstr(start, "</script>") - start)));
}

static void write_inbox(void) {
    write_file("in/a.json", "1");
    write_file("in/b.json", "[1,\n 2,]");
    write_file("in/c.csv", "x,y\n1,2\n");
    write_file("in/d.jsonl", "{\n1\n[\n");
}

START_TEST(json_lines_hold_both_lists_in_input_order) {
    write_inbox();
    assert_status(sh("batchrun in " ALL_FORMS), 1);
    ck_assert_str_eq(output_of("jq -j '\"\\(.index):\\(.ok) \"' r.jsonl; wc -l <r.jsonl"),
                     "0:true 1:false 2:true 3:false 4");
    ck_assert_str_eq(output_of("jq -c 'del(.ok)' r.jsonl"),
                     output_of("jq -c '.good + .failed | sort_by(.index)[]' r.json"));
}
END_TEST

START_TEST(csv_has_a_row_for_each_outcome) {
    write_inbox();
    assert_status(sh("batchrun in --report r.csv"), 1);
    ck_assert_str_eq(from_csv("select item, ok, code, line, problem_count, format, bytes from r"),
                     "in/a.json|true||||json|1\n"
                     "in/b.json|false|syntax|2|1|json|8\n"
                     "in/c.csv|true||||csv|8\n"
                     "in/d.jsonl|false|syntax|1|2|jsonl|6");
    ck_assert_str_eq(from_csv("select message from r where line = '2'"),
                     "trailing comma before ']'");
}
END_TEST

START_TEST(csv_keeps_text_and_disarms_formulas) {
    assert_status(sh(HOSTILE "--report r.csv --report r.jsonl"), 1);
    ck_assert_str_eq(from_csv("select item from r"),
                     output_of("jq -r .item r.jsonl | sed \"s/^=/'=/\""));
    ck_assert_str_eq(from_csv("select item_base64 from r where item like 'caf%'"), "Y2Fm6Vw=");

    write_file("list", "+1\n-1\n@a\n\tb\n\xef\xbc\x9d"
                       "c\na;=d\n");
    assert_status(sh("batchrun --from list --report r.csv -- true"), 0);
    ck_assert_str_eq(output_of("tail -n +2 r.csv | cut -d, -f2"),
                     "\"'+1\"\n\"'-1\"\n\"'@a\"\n\"'\tb\"\n\"'\xef\xbc\x9d"
                     "c\"\n\"a;=d\"");
}
END_TEST

START_TEST(junit_lists_every_problem_of_a_failure) {
    write_inbox();
    assert_status(sh("batchrun in --report r.xml"), 1);
    ck_assert_str_eq(from_xml("concat(//@tests, //@failures, //@errors, count(//testcase))"),
                     "4204");
    ck_assert_str_eq(from_xml("//testcase[2]/failure/@type"), "syntax");
    ck_assert_str_eq(from_xml("//testcase[2]/failure"), "in/b.json:2:3: trailing comma before ']'");
    assert_contains(from_xml("//testcase[4]/failure"), "\nin/d.jsonl:3:");
    assert_status(sh("yes { | head -n 23 >many.jsonl; batchrun many.jsonl --report r.xml"), 1);
    assert_contains(from_xml("//failure"), "\nand 3 more");
}
END_TEST

START_TEST(junit_keeps_text) {
    assert_status(sh(HOSTILE "--report r.xml"), 1);
    ck_assert_str_eq(from_xml("count(//*)"), "13");
    ck_assert_str_eq(from_xml("//testcase[1]/@name"), "good, \"quoted\"");
    assert_contains(from_xml("//testcase[4]/failure"), ": ]]>&amp;<!--");
    assert_contains(from_xml("//testcase[5]/@name"), "two\nlines\tand \\u001b[31m\xef\xbf\xbd");
    ck_assert_str_eq(from_xml("//testcase[6]/@name"), "caf\xef\xbf\xbd\\");
}
END_TEST

START_TEST(junit_tells_repeated_names_apart) {
    assert_status(sh("printf 'a\\nb\\na\\n' | batchrun --report r.xml -- true"), 0);
    ck_assert_str_eq(
        from_xml("concat(//testcase[1]/@name, //testcase[2]/@name, //testcase[3]/@name)"),
        "aba (index 2)");
}
END_TEST

START_TEST(an_empty_run_is_valid_and_green_in_every_form) {
    assert_status(sh("mkdir in; batchrun in --allow-empty " ALL_FORMS), 0);
    ck_assert_str_eq(read_file("r.jsonl", NULL), "");
    ck_assert_str_eq(from_csv("select count(*) from r"), "0");
    ck_assert_str_eq(from_xml("concat(//@tests, count(//testcase), count(//testcase/*))"), "110");
    assert_contains(read_file("r.prom", NULL), "\nbatchrun_complete{report=\"r\"} 1\n");
    assert_field(page_digest(), "summary.total", "0");
}
END_TEST

START_TEST(prometheus_counts_outcomes_codes_and_durations) {
    write_inbox();
    assert_status(sh("batchrun in --report r.prom"), 1);
    const char *text = read_file("r.prom", NULL);
    assert_contains(text, "\nbatchrun_items{report=\"r\",outcome=\"good\"} 2\n");
    assert_contains(text, "\nbatchrun_failures{report=\"r\",code=\"syntax\"} 2\n");
    assert_contains(text, "\nbatchrun_failures{report=\"r\",code=\"http\"} 0\n");
    assert_contains(text, "\nbatchrun_processed_bytes{report=\"r\"} 23\n");
    assert_contains(text, "_bucket{report=\"r\",le=\"+Inf\"} 4\n");
    assert_contains(text, "_count{report=\"r\"} 4\n");

    assert_status(sh("echo 0.06 | batchrun --shard 0/1 --report a.b.prom -- sleep"), 0);
    text = read_file("a.b.shard-0.prom", NULL);
    assert_contains(text, "_bucket{report=\"a.b\",shard=\"0/1\",le=\"0.05\"} 0\n");
    assert_contains(text, "_bucket{report=\"a.b\",shard=\"0/1\",le=\"5000\"} 1\n");
}
END_TEST

START_TEST(a_merge_gives_what_one_run_would) {
    write_inbox();
    const char *query = "select [index], item, ok, message, line, records from r";
    assert_status(sh("batchrun in --report r.csv"), 1);
    const char *whole = from_csv(query);
    assert_status(sh("rm r.csv; for i in 1 2; do batchrun in --shard $i/2 --report s.json; done;"
                     "batchrun --merge s.shard-* " ALL_FORMS),
                  1);
    ck_assert_str_eq(from_csv(query), whole);
    ck_assert_str_eq(output_of("jq -j .index r.jsonl"), "0123");
    ck_assert_str_eq(from_xml("count(//failure)"), "2");
    assert_contains(read_file("r.prom", NULL), "_count{report=\"r\"} 4\n");
    assert_field(page_digest(), "causes.*.count", "1 1");
    ck_assert(!strpbrk(field(page_digest(), "timeline.*.good"), "123456789"));
}
END_TEST

START_TEST(an_unfinished_run_is_not_green_in_any_form) {
    write_file("in/a.json", "1");
    assert_status(sh("batchrun in --shard 1/2 --report s.json && "
                     "batchrun --merge s.shard-1.json " ALL_FORMS),
                  3);
    assert_contains(from_xml("//testcase[@name=\"(the run)\"]/error"), "stopped: source");
    ck_assert_str_eq(from_xml("//@tests = count(//testcase) and //@errors = 1"), "true");
    assert_contains(read_file("r.prom", NULL), "\nbatchrun_complete{report=\"r\"} 0\n");
    assert_contains(read_file("r.prom", NULL), "reason=\"source\"} 1\n");
    assert_contains(read_file("r.html", NULL), " 0 failed, incomplete</title>");
}
END_TEST

static const struct {
    const char *why, *script, *titles, *counts;
} causes[] = {
    {"names and numbers vary", "echo cannot read {/} at line {#} of 9 >&2; exit 1",
     "exited with status 1: cannot read \u2026 at line \u2026 of 9", "3"},
    {"quoted text varies", "echo \"can't find 'the {/.} key' here\" >&2; exit 1",
     "exited with status 1: can't find \u2026 here", "3"},
    {"a status is a cause", "exit $((1 + {#} / 3))", "exited with status 1 exited with status 2",
     "2 1"},
    {"the last line says why", "printf '%s\\n' {/.} Traceback 'out of paper' >&2; exit 1",
     "exited with status 1: out of paper", "3"},
};

START_TEST(the_page_groups_failures_by_cause) {
    write_file("script", causes[_i].script);
    assert_status(sh("printf 'x/%%s.png\\n' one two three | "
                     "batchrun --report r.html --shell \"$(<script)\""),
                  1);
    ck_assert_msg(strcmp(field(page_digest(), "causes.*.title"), causes[_i].titles) == 0, "%s: %s",
                  causes[_i].why, field(page_digest(), "causes.*.title"));
    assert_field(page_digest(), "causes.*.count", causes[_i].counts);
}
END_TEST

START_TEST(the_page_counts_causes_beyond_those_it_names) {
    assert_status(sh("printf '%%s.x\\n' {a..j}{a..z} | "
                     "batchrun --report r.html --shell 'echo {.} >&2; exit 1'"),
                  1);
    assert_field(page_digest(), "causes.200.title", "various other causes");
    assert_field(page_digest(), "causes.200.count", "60");
}
END_TEST

START_TEST(the_page_keeps_the_slowest_and_shortens_long_text) {
    assert_status(sh("{ seq 30; printf '\u20ac%%.0s' {1..900}; echo end; } | batchrun -j4 --report "
                     "r.html --shell 'case {} in *end) sleep 0.5; exit 1; esac'"),
                  1);
    const char *name = field(page_digest(), "causes.0.examples.0.item");
    assert_contains(name, "\u20ac \u2026 \u20ac");
    assert_contains(name, "\u20acend");
    ck_assert_uint_lt(strlen(name), 500);
    assert_contains(field(page_digest(), "slowest.*.item"), name);
    ck_assert_uint_eq(br__value_member(page_digest(), "slowest")->length, 10);
}
END_TEST

START_TEST(no_form_grows_in_memory_and_the_page_stays_small) {
    const unsigned count = SANITIZED ? 20000 : 300000;
    write_file("late.json", "{");
    assert_status(sh("seq -f gone/%%.0f %u >list; echo late.json >>list", count), 0);
    long plain_kib = sh("exec batchrun --from list").peak_kib;
    struct run run = sh("exec batchrun --from list " ALL_FORMS);
    assert_status(run, 1);
    if (!SANITIZED)
        ck_assert_int_lt(run.peak_kib, plain_kib + 10 * 1024);
    ck_assert_str_eq(
        output_of("wc -l <r.jsonl; grep -c '<failure' r.xml; tail -n +2 r.csv | wc -l"),
        text_of("%u\n%u\n%u", count + 1, count + 1, count + 1));
    ck_assert_uint_lt(strlen(read_file("r.html", NULL)), 600 * 1024);
    assert_field(page_digest(), "causes.*.count", text_of("%u 1", count));
    assert_field(page_digest(), "causes.1.examples.*.item", "late.json");
}
END_TEST

START_TEST(a_name_without_an_extension_is_json_for_a_shard_too) {
    assert_status(sh("echo 1 >a.json; batchrun a.json --shard 1/1 --report part"), 0);
    assert_field(load_json("part.shard-1"), "summary.shard", "1/1");
}
END_TEST

START_TEST(a_form_that_cannot_be_written_fails_the_run) {
    write_file("a.json", "1");
    for (const char *const *form = (const char *[]){"jsonl", "csv", "xml", "prom", "html", NULL};
         *form; form++)
        assert_status(sh("ln -s /dev/full r.%s; batchrun a.json --report r.%s", *form, *form), 3);
    struct run run = sh("batchrun a.json --report r.pdf");
    assert_status(run, 2);
    assert_contains(run.err, ".csv, .xml, .prom, .html");
}
END_TEST

START_TEST(the_first_record_says_how_its_table_was_read) {
    write_file("a.csv", "# exported\nday;price\n01/02/2026;1,5\n13/02/2026;2\n");
    write_file("s.json", "{\"properties\": {\"day\": {\"type\": \"string\", \"format\": \"date\"},"
                         " \"price\": {\"type\": \"number\"}}}");
    struct run run = sh("batchrun --records a.csv --schema s.json --report - |"
                        "jq -c '.good[] | [.delimiter, .header_line, .decimal, .date_order]'");
    ck_assert_str_eq(run.out, "[\";\",2,\",\",\"dmy\"]\n[null,null,null,null]\n");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, the_first_record_says_how_its_table_was_read);
    tcase_add_test(tests, json_lines_hold_both_lists_in_input_order);
    tcase_add_test(tests, csv_has_a_row_for_each_outcome);
    tcase_add_test(tests, csv_keeps_text_and_disarms_formulas);
    tcase_add_test(tests, junit_lists_every_problem_of_a_failure);
    tcase_add_test(tests, junit_keeps_text);
    tcase_add_test(tests, junit_tells_repeated_names_apart);
    tcase_add_test(tests, an_empty_run_is_valid_and_green_in_every_form);
    tcase_add_test(tests, prometheus_counts_outcomes_codes_and_durations);
    tcase_add_test(tests, a_merge_gives_what_one_run_would);
    tcase_add_test(tests, an_unfinished_run_is_not_green_in_any_form);
    add_table_test(tests, the_page_groups_failures_by_cause, causes);
    tcase_add_test(tests, the_page_counts_causes_beyond_those_it_names);
    tcase_add_test(tests, the_page_keeps_the_slowest_and_shortens_long_text);
    tcase_add_test(tests, no_form_grows_in_memory_and_the_page_stays_small);
    tcase_add_test(tests, a_name_without_an_extension_is_json_for_a_shard_too);
    tcase_add_test(tests, a_form_that_cannot_be_written_fails_the_run);
}
