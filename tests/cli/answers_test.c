/* What is made of replies: --expect, --pick, --results-to and --get. */
#include "support/cli.h"
#include "support/server.h"

static const struct {
    const char *reply, *said;
} denials[] = {
    {"{}"},
    {"{\"errors\": null}"},
    {"{\"errors\": false}"},
    {"{\"errors\": \"\"}"},
    {"{\"errors\": []}"},
    {"{\"errors\": {}}"},
    {"{\"errors\": [{\"message\": \"no\\nname\"}, \"late\"]}", "no name; late"},
    {"{\"errors\": {\"email\": [\"is taken\"]}}", "{\"email\":[\"is taken\"]}"},
    {"{\"errors\": true, \"message\": \"key s3cret-word is old\"}", "key *********** is old"},
};

START_TEST(a_denial_holds_unless_something_is_there) {
    struct server *server = server_start();
    script(server, "/", {.body = denials[_i].reply});
    write_file("a.jsonl", "1\n");
    assert_status(sh("batchrun --records a.jsonl --post %s/ --expect '!/errors' "
                     "-H 'X-Key: s3cret-word'",
                     server->url),
                  !!denials[_i].said);
    if (denials[_i].said) {
        assert_field(report(), "failed.0.error.code", "expectation");
        assert_field(report(), "failed.0.error.cause.message", denials[_i].said);
    }
}
END_TEST

static const struct {
    const char *headers, *filter;
} codings[] = {
    {"Content-Encoding: gzip\r\n", "gzip"},
    {"Content-Encoding: x-gzip\r\n", "gzip"},
    {"Content-Type: application/json; charset=ISO-8859-1\r\n", "iconv -f utf-8 -t latin1"},
    {"Content-Type: text/json;charset=\"latin1\"\r\nContent-Encoding: gzip\r\n",
     "iconv -f utf-8 -t latin1 | gzip"},
};

START_TEST(a_coded_reply_is_read) {
    struct server *server = server_start();
    assert_status(sh("printf '{\"city\": \"Köln\"}' | %s >reply", codings[_i].filter), 0);
    struct reply reply = {.headers = codings[_i].headers};
    reply.body = read_file("reply", &reply.length);
    script(server, "/", reply);
    write_file("a.jsonl", "1\n");
    for (int gets = 0; gets < 2; gets++) {
        assert_status(sh("batchrun --records a.jsonl %s %s/ --expect /city=Köln --pick c=/city",
                         gets ? "--get" : "--post", server->url),
                      0);
        assert_field(report(), "good.0.picked.c", "Köln");
    }
}
END_TEST

START_TEST(the_results_are_whole_after_resuming_and_run_no_formula) {
    struct server *server = server_start();
    script(server, "/1", {.body = "{\"id\": 12345678901234567890, \"tags\": [\"a\", 1]}"});
    script(server, "/2", {.status = 422, .body = "{\"detail\": \"too cold\"}"},
           {.body = "{\"id\": \"=cmd()\"}"});
    write_file("s.json", "{\"properties\": {\"id\": {\"type\": \"integer\", \"maximum\": 3}, "
                         "\"t\": {\"maxLength\": 5}}}");
    write_file("a.csv", "id,t,ok\n1,-5,\"a,b\"\n2,\"-1,5\",@x\n04,-1+1+1,\n5\n");
    const char *command = text_of("batchrun --records a.csv --schema s.json --post '%s/{id}' "
                                  "--pick id=/id --pick tags=/tags --results-to r.csv",
                                  server->url);
    assert_status(sh("%s", command), 1);
    assert_contains(read_file("r.csv", NULL), "false,HTTP 422 Unprocessable Content: too cold,");
    assert_status(sh("%s --resume", command), 1);
    char *table = read_file("r.csv", NULL);
    ck_assert_str_eq(strsep(&table, "\n"), "input_id,t,input_ok,item,ok,error,id,tags");
    ck_assert_str_eq(strsep(&table, "\n"),
                     "1,-5,\"a,b\",,true,,12345678901234567890,\"[\"\"a\"\",1]\"");
    ck_assert_str_eq(strsep(&table, "\n"), "2,\"-1,5\",\"'@x\",,true,,\"'=cmd()\",");
    const char *both = strsep(&table, "\n");
    assert_contains(both, "04,\"'-1+1+1\",,,false,\"/id: ");
    assert_contains(both, "; /t: ");
    assert_contains(table, ",,,a.csv#4,false,");
}
END_TEST

START_TEST(results_as_lines_keep_types_and_text) {
    write_file("a.jsonl", "{\"a\": \"=1\", \"n\": 1.50}\n[1]\n");
    assert_status(sh("batchrun --records a.jsonl --results-to r.jsonl"), 0);
    ck_assert_str_eq(read_file("r.jsonl", NULL),
                     "{\"a\":\"=1\",\"n\":1.50,\"ok\":true,\"error\":null}\n"
                     "{\"value\":[1],\"ok\":true,\"error\":null}\n");
    assert_status(sh("batchrun a.jsonl --results-to r.csv"), 0);
    ck_assert_str_eq(read_file("r.csv", NULL), "item,ok,error\na.jsonl,true,\n");
}
END_TEST

START_TEST(columns_come_in_input_order_whichever_row_ends_first) {
    write_file("a.jsonl", "{\"b\": 1, \"a\": 1}\n{\"c\": 2, \"a\": 2, \"b\": 2}\n");
    const char *command = "batchrun --records a.jsonl --limit 2 --results-to r.csv -- sh -c "
                          "'[ $0 = 2 ] && exec touch second; "
                          "until [ -e second ]; do sleep 0.01; done; sleep 0.1' {a}";
    assert_status(sh("%s", command), 0);
    ck_assert_str_eq(read_file("r.csv", NULL), "b,a,c,ok,error\n1,1,,true,\n2,2,2,true,\n");
}
END_TEST

START_TEST(a_table_of_results_is_utf8_whatever_its_items_hold) {
    write_file("in/caf\xe9.json", "1");
    assert_status(sh("batchrun in --results-to r.csv"), 0);
    ck_assert_str_eq(read_file("r.csv", NULL), "item,ok,error\nin/caf\ufffd.json,true,\n");
    write_file("a.yaml", "far: .inf\nwide: \uff1d1\nquotes: '\"\"'\n");
    assert_status(sh("batchrun --records a.yaml --results-to r.csv"), 0);
    ck_assert_str_eq(read_file("r.csv", NULL),
                     "far,wide,quotes,ok,error\n.inf,\"'\uff1d1\",\"\"\"\"\"\",true,\n");
}
END_TEST

START_TEST(results_keep_the_numbers_that_json_lacks) {
    write_file("a.yaml", "low: -.inf\nrange: [1, .inf]\n");
    assert_status(sh("batchrun --records a.yaml --results-to r.jsonl"), 0);
    assert_contains(read_file("r.jsonl", NULL), "{\"low\":\"-.inf\",\"range\":[1,\".inf\"],");
    assert_status(sh("batchrun --records a.yaml --results-to r.csv"), 0);
    assert_contains(read_file("r.csv", NULL), "'-.inf\",\"[1,\"\".inf\"\"]\",true");
}
END_TEST

START_TEST(results_wider_than_a_spreadsheet_are_refused) {
    struct run run = sh("seq -f '{\"f%%.0f\": 1}' 16383 >a.jsonl; "
                        "batchrun --records a.jsonl --results-to r.csv");
    assert_status(run, 3);
    assert_contains(run.err, "over 16384 fields");
}
END_TEST

static const struct {
    unsigned levels;
    const char *type;
} depths[] = {{100, "array"}, {101, "string"}, {1000, "string"}};

START_TEST(a_deep_pick_is_kept_whole_by_every_output) {
    char *value = sh("for mark in [ ]; do yes $mark | head -n %u; done | tr -d '\\n' | tee a.json",
                     depths[_i].levels)
                      .out;
    const char *command = "batchrun a.json --pick all= --results-to r.csv --report r.json "
                          "--report r.html --resume -- cat";
    for (int night = 0; night < 2; night++) {
        struct run run = sh("%s", command);
        assert_status(run, 0);
        ck_assert_ptr_null(strstr(run.err, "no item has"));
        assert_contains(read_file("r.csv", NULL), value);
    }
    assert_status(sh("batchrun --merge r.json"), 0);
    assert_field(report(), "good.0.picked.all", value);
    ck_assert_str_eq(sh("jq -j '.good[0].picked.all | type' r.json").out, depths[_i].type);
}
END_TEST

START_TEST(a_run_that_stops_leaves_the_old_results) {
    write_file("a.jsonl", "1\nx\n2\n");
    write_file("r.csv", "old\n");
    assert_status(sh("batchrun --records a.jsonl --fail-fast --results-to r.csv"), 1);
    ck_assert_str_eq(read_file("r.csv", NULL), "old\n");
    assert_contains(read_file("r.partial.csv", NULL), "a.jsonl#2,false");
}
END_TEST

START_TEST(a_pick_that_no_item_has_gets_a_notice) {
    write_file("in/a.json", "{\"all\": {\"id\": 1}}");
    write_file("in/b.json", "{\"rare\": null}");
    const char *picks = "--pick all=/all --pick id=/id --pick rare=/rare";
    for (int night = 0; night < 2; night++) {
        struct run run = sh("batchrun in --resume %s -- cat", picks);
        assert_status(run, 0);
        assert_contains(run.err, "no item has a value for --pick 'id=/id'");
        assert_lacks(run.err, "all=");
        assert_lacks(run.err, "rare=");
    }
    assert_lacks(sh("batchrun in --dry-run %s -- cat", picks).err, "--pick");
    assert_lacks(sh("batchrun in %s -- false", picks).err, "--pick");
}
END_TEST

START_TEST(picked_values_survive_a_merge) {
    struct server *server = server_start();
    script(server, "/", {.body = "{\"v\": {\"x\": 1}}"});
    write_file("a.jsonl", "1\n2\n3\n");
    assert_status(sh("for n in 0 1; do batchrun --records a.jsonl --get %s/ --pick v=/v "
                     "--shard $n/2 --report r.json; done; batchrun --merge r.*.json",
                     server->url),
                  0);
    assert_field(report(), "good.*.picked.v.x", "1 1 1");
}
END_TEST

START_TEST(a_lookup_is_retried_resumed_and_repeated_like_a_fetch) {
    struct server *server = server_start();
    script(server, "/z?q=a%20b", HANG_UP, {.status = 500}, {.body = "{\"lat\": 1.5}"});
    script(server, "/z?q=c", {.status = 404}, {.body = "{\"lat\": 2}"});
    write_file("a.csv", "town,n\na b,1\nc,2\n");
    const char *command = text_of("batchrun --records a.csv --get '%s/z?q={town}' --resume "
                                  "--retry-delay 1ms --results-to r.csv --pick lat=/lat",
                                  server->url);
    assert_status(sh("%s", command), 1);
    assert_field(report(), "failed.0.status", "404");
    assert_status(sh("%s", command), 0);
    ck_assert_str_eq(read_file("r.csv", NULL),
                     "town,n,ok,error,lat\na b,1,true,,1.5\nc,2,true,,2\n");
    ck_assert_uint_eq(request_count(server), 5);
    assert_contains(request_at(server, 0).head, "GET /z");
    assert_status(sh("%s --pick again=/lat", command), 0);
    assert_field(report(), "good.*.picked.again", "1.5 2");
}
END_TEST

void add_tests(TCase *tests) {
    add_table_test(tests, a_denial_holds_unless_something_is_there, denials);
    add_table_test(tests, a_coded_reply_is_read, codings);
    tcase_add_test(tests, the_results_are_whole_after_resuming_and_run_no_formula);
    tcase_add_test(tests, results_as_lines_keep_types_and_text);
    tcase_add_test(tests, columns_come_in_input_order_whichever_row_ends_first);
    tcase_add_test(tests, a_table_of_results_is_utf8_whatever_its_items_hold);
    tcase_add_test(tests, results_keep_the_numbers_that_json_lacks);
    tcase_add_test(tests, results_wider_than_a_spreadsheet_are_refused);
    add_table_test(tests, a_deep_pick_is_kept_whole_by_every_output, depths);
    tcase_add_test(tests, a_run_that_stops_leaves_the_old_results);
    tcase_add_test(tests, a_pick_that_no_item_has_gets_a_notice);
    tcase_add_test(tests, picked_values_survive_a_merge);
    tcase_add_test(tests, a_lookup_is_retried_resumed_and_repeated_like_a_fetch);
}
