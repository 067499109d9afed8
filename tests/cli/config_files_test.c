/* The files of a repository through the command: TOML, the kin of JSON and XML, and joined files.
 */
#include "support/cli.h"
#include "support/server.h"

#define BOM "\xef\xbb\xbf"

START_TEST(broken_files_of_a_repository_fail) {
    write_file("in/Cargo.toml", "[x");
    write_file("in/a.geojson", "{");
    write_file("in/a.svg", "<svg>");
    struct run run = sh("batchrun in");
    assert_status(run, 1);
    assert_field(report(), "failed.*.format", "toml json xml");
    assert_contains(run.err, "in/Cargo.toml:1:3: expected ']'");
}
END_TEST

static const struct {
    const char *name, *text, *format, *type;
} kinds[] = {
    {"a.TOML", "a = 1", "toml", "application/toml"},
    {"a.jsonc", "[1,] // x", "jsonc", "application/jsonc"},
    {"tsconfig.build.json", "[1,]", "jsonc", "application/json"},
    {"web/jsconfig.json", "[1,]", "jsonc", "application/json"},
    {".devcontainer/devcontainer.json", "[1,]", "jsonc", "application/json"},
    {".eslintrc.json", "[1,]", "jsonc", "application/json"},
    {".vscode/tasks.json", "[1,]", "jsonc", "application/json"},
    {"web/.vscode/tasks.json", "[1,]", "jsonc", "application/json"},
    {".vscode/data/a.json", "[1]", "json", "application/json"},
    {"my.vscode/a.json", "[1]", "json", "application/json"},
    {"tsconfig/a.json", "[1]", "json", "application/json"},
    {"old-tsconfig.json", "[1]", "json", "application/json"},
    {"a.geojson", "{}", "json", "application/geo+json"},
    {"a.ipynb", "{}", "json", "application/x-ipynb+json"},
    {"a.har", "{}", "json", "application/json"},
    {"a.SVG", "<svg/>", "xml", "image/svg+xml"},
    {"a.atom", "<feed/>", "xml", "application/atom+xml"},
    {"a.xsd", "<schema/>", "xml", "application/xml"},
};

START_TEST(a_name_picks_the_format_and_the_type_that_is_posted) {
    struct server *server = server_start();
    const char *name = kinds[_i].name;
    write_file(name, kinds[_i].text);
    assert_status(sh("gzip -k %s && batchrun %s %s.gz", name, name, name), 0);
    assert_field(report(), "good.*.format", text_of("%s %s", kinds[_i].format, kinds[_i].format));
    assert_status(sh("batchrun %s --check --post %s", name, server->url), 0);
    assert_contains(request_at(server, 0).head, text_of("Content-Type: %s\r\n", kinds[_i].type));
    ck_assert_str_eq(request_at(server, 0).body, kinds[_i].text);
}
END_TEST

START_TEST(a_reply_is_read_by_its_type_or_name) {
    struct server *server = server_start();
    script(server, "/a", {.headers = "Content-Type: application/toml\r\n", .body = "a = 1"});
    script(server, "/b", {.headers = "Content-Type: application/jsonc\r\n", .body = "[1,]"});
    script(server, "/c", {.headers = "Content-Type: application/stream+json\r\n", .body = "1 2"});
    script(server, "/tsconfig", {.headers = "Content-Type: application/json\r\n", .body = "[1,]"});
    assert_status(sh("batchrun --check %s/{a,b,c,tsconfig.json}", server->url), 0);
    assert_field(report(), "good.*.format", "toml jsonc json-stream jsonc");
}
END_TEST

START_TEST(a_toml_schema_judges_toml_and_dates_are_strings) {
    write_file("s.toml", "[properties.job.properties]\n"
                         "at = { type = 'string', format = 'date-time' }\n"
                         "jobs = { type = 'integer', maximum = 8 }\n");
    write_file("in/a.toml", "[job]\nat = 2026-03-14 07:32Z\njobs = 0x8\n");
    write_file("in/b.toml", "[job.x]\n[other]\n[job]\n\"\xc3\xa9\" = 1\njobs =   9\n");
    struct run run = sh("batchrun in --schema s.toml");
    assert_field(report(), "good.*.item", "in/a.toml");
    assert_contains(run.err, "in/b.toml:5:10: ");
    assert_field(report(), "failed.0.error.pointer", "/job/jobs");

    write_file("s.toml", "title = 'x'\ntype = 'text'\n");
    run = sh("batchrun in --schema s.toml");
    assert_status(run, 2);
    assert_contains(run.err, "s.toml:2:8");
}
END_TEST

START_TEST(toml_has_a_size_limit_and_no_records) {
    write_file("a.toml", "name = 'more than twenty bytes'\n");
    assert_status(sh("batchrun a.toml --max-size 20"), 1);
    assert_field(report(), "failed.0.error.code", "too-large");
    assert_contains(sh("batchrun --records a.toml").err, "toml, which has no records");
}
END_TEST

static const struct {
    const char *text, *problem;
} commented[] = {
    {"/* \xc3\xa9\xe2\x82\xac */ [1 2]", "1:13: missing comma"},
    {"// a\r\n/* b\r\n c */ {\"a\": x}", "3:13: 'x' is not a JSON value"},
    {"[1,,]", "1:4: expected a value, found ','"},
    {"[,]", "1:2: expected a value, found ','"},
    {"{\"a\":,}", "1:6: expected a value, found ','"},
    {"[1/**/2]", "1:7: missing comma"},
    {"[1] /*/", "1:5: this comment is never closed"},
    {"[src/*\"]", "1:2: 'src' is not a JSON value"},
    {"[1] // caf\xe9", "1:11: byte 0xE9 is not UTF-8"},
    {"[1, // ]", "1:9: file ends inside an array"},
};

START_TEST(a_fault_among_comments_has_its_exact_place) {
    write_file("a.jsonc", commented[_i].text);
    assert_contains(sh("batchrun a.jsonc").err, text_of("a.jsonc:%s", commented[_i].problem));
}
END_TEST

START_TEST(comments_are_no_values_and_strings_are_no_comments) {
    write_file("s.jsonc", "{\"const\": {\"a\": [\"//\\\"/*\", \",]\"],}, /* \" */}");
    write_file("a.jsonc", "{/*\xc3\xa9*/\"a\" // \"\n: [\"//\\\"/*\", \",]\", /**/ ], // x\n}");
    assert_status(sh("batchrun a.jsonc --schema s.jsonc"), 0);
    write_file("a.json", "[1] // x");
    assert_contains(sh("batchrun a.json").err, "--format jsonc");
}
END_TEST

START_TEST(two_objects_in_one_file_name_json_stream) {
    write_file("a.json", "{\n \"a\": [\n  1\n ]\n}\n{\n \"a\": []\n}\n");
    assert_contains(sh("batchrun a.json").err, "a.json:6:1: a second value follows the first");
    assert_contains(field(report(), "failed.0.error.message"), "--format json-stream");
    assert_contains(sh("batchrun --records a.json").err, "--format json-stream");
    assert_status(sh("batchrun a.json --format json-stream"), 0);
    assert_field(report(), "good.0.records", "2");
}
END_TEST

static const struct {
    const char *text, *records, *problem;
} streams[] = {
    {"", "0", "-"},
    {"{}[]\"a\"\"b\"{} 1 true\nnull" BOM "{}\n" BOM "2", "10", "-"},
    {"{}\n12x", "1", "2"},
    {"{}\n\"say \"hi\"\"", "1", "2"},
    {"{}\n\n{\"a\": [\n1\n", "1", "5"},
    {"{},\n{}", "1", "1"},
};

START_TEST(a_stream_takes_whole_values_in_any_layout) {
    write_file("a", streams[_i].text);
    bool is_good = *streams[_i].problem == '-';
    assert_status(sh("gzip <a | batchrun - --format json-stream.gz"), !is_good);
    const struct br_value *outcome = parse_json(field(report(), is_good ? "good.0" : "failed.0"));
    assert_field(outcome, "records", streams[_i].records);
    assert_field(outcome, "error.line", streams[_i].problem);
}
END_TEST

static const struct {
    const char *format, *text;
} orders[] = {
    {"json-stream", "{\n \"id\": 1\n}{\"id\":\n  \"x\"}\n\n{\"id\": 3} {\"id\": \"y\"}"},
    {"jsonc",
     "[{/* \xc3\xa9 */\"id\": 1,},\n// x\n{\"id\":\n  \"x\"}, {\"id\": 3}, {\"id\": \"y\"},]"},
};

static struct run run_orders(int row, const char *arguments) {
    write_file("orders.json", orders[row].text);
    write_file("s.json", "{\"properties\": {\"id\": {\"type\": \"integer\"}}}");
    return sh("batchrun --format %s --schema s.json -j1 %s", orders[row].format, arguments);
}

START_TEST(records_are_posted_once_and_rejects_read_as_in_their_source) {
    struct server *server = server_start();
    const char *post = text_of("--records orders.json --post %s/{id}", server->url);
    struct run run = run_orders(_i, text_of("%s --failed-to rejects.json", post));
    assert_status(run, 1);
    assert_field(report(), "failed.0.error.line", "4");
    assert_field(report(), "failed.0.error.column", "3");
    assert_field(parse_json(request_at(server, 0).body), "id", "1");
    assert_contains(request_at(server, 0).head, "Content-Type: application/json\r\n");

    assert_status(run_orders(_i, text_of("%s --resume", post)), 1);
    ck_assert_str_eq(targets(server), "/1 /3");

    assert_status(sh("batchrun --records rejects.json --format %s --post %s/{id} --restart -j1",
                     orders[_i].format, server->url),
                  0);
    ck_assert_str_eq(targets(server), "/1 /3 /x /y");
}
END_TEST

static const struct {
    const char *source, *list;
    int status;
} list_names[] = {
    {"a.jsonc", "rejects.json", 1},   {"a.jsonc", "rejects.jsonc", 1},
    {"a.jsonc", "rejects.jsonl", 1},  {"a.geojson", "rejects.geojson", 1},
    {"a.geojson", "rejects.json", 1}, {"a.jsonc", "rejects.toml", 2},
    {"a.jsonc", "rejects.svg", 2},    {"a.log", "rejects.json", 1},
    {"a.log", "rejects.jsonl", 1},
};

START_TEST(a_list_takes_any_name_that_fits_its_records) {
    write_file("a.jsonc", "[{\"a\": 1, // x\n}]");
    write_file("a.geojson", "[{\"a\": 1}]");
    write_file("a.log", "{\n\"a\": 1\n}");
    write_file("s.json", "{\"required\": [\"b\"]}");
    const char *source = list_names[_i].source, *list = list_names[_i].list;
    const char *format = strcmp(source, "a.log") == 0 ? "--format '*.log=json-stream'" : "";
    assert_status(
        sh("batchrun --records %s %s --schema s.json --failed-to %s", source, format, list),
        list_names[_i].status);
    if (list_names[_i].status == 1)
        assert_status(sh("batchrun %s && grep -q '\"a\": 1' %s", list, list), 0);
}
END_TEST

START_TEST(shards_of_records_merge_into_the_whole) {
    run_orders(_i, "--records orders.json --shard 0/2 --report r.json");
    run_orders(_i, "--records orders.json --shard 1/2 --report r.json");
    assert_status(sh("batchrun --merge r.shard-*.json"), 1);
    assert_field(report(), "summary.good", "2");
    assert_field(report(), "failed.*.item", "orders.json#2 orders.json#4");
}
END_TEST

START_TEST(marks_that_cat_left_do_no_harm) {
    write_file("s.json", "{\"required\": [\"a\"]}");
    write_file("in/a.jsonl",
               BOM "{\"a\":1}\n" BOM BOM "{\"a\":2}\r\n" BOM "\n" BOM "{\"a\":3}\n" BOM);
    write_file("in/b.yaml",
               BOM "a: 1\n" BOM "# b\n---\na: 2\n" BOM "---\na: 3\n---\n" BOM "a: 4\n");
    assert_status(sh("batchrun in --schema s.json"), 0);
    assert_field(report(), "good.*.records", "3 4");
    ck_assert_str_eq(sh("batchrun -j1 --records in/a.jsonl --records in/b.yaml -- printf {a}").out,
                     "1231234");

    write_file("c.jsonl", "1\n" BOM "[1 2]\n");
    assert_contains(sh("batchrun c.jsonl").err, "c.jsonl:2:4: missing comma");
    write_file("d.yaml", "a: 1\n" BOM "a: 2\n");
    assert_contains(sh("batchrun d.yaml").err, "d.yaml:2:1: key 'a' is repeated");
}
END_TEST

START_TEST(a_second_merge_key_gets_a_hint) {
    write_file("a.yaml", "a: &a {x: 1}\nb: &b {y: 1}\nc:\n  <<: *a\n  <<: *b\n");
    struct run run = sh("batchrun a.yaml");
    assert_status(run, 1);
    assert_contains(run.err, "a.yaml:5:3: key '<<' is repeated");
    assert_contains(run.err, "<<: [*a, *b]");
}
END_TEST

#define XSD "<schema xmlns='http://www.w3.org/2001/XMLSchema' xmlns:t='urn:t' "

START_TEST(an_xsd_imports_the_local_copy_of_an_address) {
    struct server *server = server_start();
    write_file("a.xsd", text_of(XSD "><import namespace='urn:t' schemaLocation='%s/v1/t.xsd'/>"
                                    "<element name='a' type='t:qty'/></schema>",
                                server->url));
    write_file("my copy/t.xsd",
               XSD "targetNamespace='urn:t'><include schemaLocation='q.xsd'/></schema>");
    write_file("my copy/q.xsd", XSD "targetNamespace='urn:t'><simpleType name='qty'>"
                                    "<restriction base='int'/></simpleType></schema>");
    write_file("in/a.xml", "<a>1</a>");
    write_file("in/b.xml", "<a>x</a>");
    struct run run = sh("batchrun in --schema a.xsd");
    assert_status(run, 2);
    assert_contains(run.err, text_of("--schema-map '%s/v1/t.xsd=PATH'", server->url));

    assert_status(sh("batchrun in --schema a.xsd --schema-map '%s/v1=my copy'", server->url), 1);
    assert_field(report(), "good.*.item", "in/a.xml");
    assert_field(report(), "failed.0.error.code", "schema");
    ck_assert_uint_eq(request_count(server), 0);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, broken_files_of_a_repository_fail);
    add_table_test(tests, a_name_picks_the_format_and_the_type_that_is_posted, kinds);
    tcase_add_test(tests, a_reply_is_read_by_its_type_or_name);
    tcase_add_test(tests, a_toml_schema_judges_toml_and_dates_are_strings);
    tcase_add_test(tests, toml_has_a_size_limit_and_no_records);
    add_table_test(tests, a_fault_among_comments_has_its_exact_place, commented);
    tcase_add_test(tests, comments_are_no_values_and_strings_are_no_comments);
    tcase_add_test(tests, two_objects_in_one_file_name_json_stream);
    add_table_test(tests, a_stream_takes_whole_values_in_any_layout, streams);
    add_table_test(tests, records_are_posted_once_and_rejects_read_as_in_their_source, orders);
    add_table_test(tests, a_list_takes_any_name_that_fits_its_records, list_names);
    add_table_test(tests, shards_of_records_merge_into_the_whole, orders);
    tcase_add_test(tests, marks_that_cat_left_do_no_harm);
    tcase_add_test(tests, a_second_merge_key_gets_a_hint);
    tcase_add_test(tests, an_xsd_imports_the_local_copy_of_an_address);
}
