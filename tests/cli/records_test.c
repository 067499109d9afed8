#include "support/cli.h"
#include "support/server.h"

#define SHOW "-k -- cat"

static const struct {
    const char *name, *text, *options, *records, *failed;
} sources[] = {
    {"a.csv", "Orders\r\nid;note\r\n007;\"a;\nb\"\r\n8;x;y\r\n\r\n9;", "",
     "{\"id\":\"007\",\"note\":\"a;\\nb\"}\n{\"id\":\"9\",\"note\":\"\"}\n",
     "Orders\r\nid;note\r\n8;x;y\r\n"},
    {"a.csv", "id,note\n0,a\n1,\"Call\nSmith, John\nsaid \"no\" twice\"\n2,b\n", "",
     "{\"id\":\"0\",\"note\":\"a\"}\n{\"id\":\"2\",\"note\":\"b\"}\n",
     "id,note\n1,\"Call\nSmith, John\nsaid \"no\" twice\"\n"},
    {"a.csv", "id,note\n0,a\n1,\"open\n2,\"b\"\n", "",
     "{\"id\":\"0\",\"note\":\"a\"}\n{\"id\":\"2\",\"note\":\"b\"}\n", "id,note\n1,\"open\n"},
    {"a.jsonl", "{\"n\": 1.50}\r\n\n{\"n\": }\n[12345678901234567890123]", "",
     "{\"n\": 1.50}\n[12345678901234567890123]\n", "{\"n\": }\n"},
    {"a.yaml", "a: NO\n---\nb: [\n---\nc: 0x10\n", "", "{\"a\":\"NO\"}\n{\"c\":16}\n",
     "---\nb: [\n"},
    {"a.json", "[1 ,{\"a\":\n2}, \"x\"]", "--schema schema.json", "1\n\"x\"\n",
     "[\n{\"a\":\n2}\n]\n"},
    {"a.json", "{\"x\": [[0]], \"a/b\": [0, {\"c\": [1, {}, 3]}], \"z\": 1}",
     "--at /a~1b/1/c --schema schema.json", "1\n3\n", "[\n{}\n]\n"},
    {"a.csv", "n,m\nZo\xeb,1\n\xe9\n", "--encoding latin1", "{\"n\":\"Zoë\",\"m\":\"1\"}\n",
     "n,m\n\xe9\n"},
};

START_TEST(a_bad_record_fails_alone_and_comes_back_verbatim) {
    write_file(sources[_i].name, sources[_i].text);
    write_file("schema.json", "{\"not\": {\"type\": \"object\"}}");
    struct run run = sh("batchrun --records %s %s --failed-to failed-%s --good-to good-%s " SHOW,
                        sources[_i].name, sources[_i].options, sources[_i].name, sources[_i].name);
    assert_status(run, 1);
    ck_assert_str_eq(run.out, sources[_i].records);
    assert_field(report(), "failed.*.item", text_of("%s#2", sources[_i].name));
    ck_assert_str_eq(read_file(text_of("failed-%s", sources[_i].name), NULL), sources[_i].failed);
    const char *encoding = strstr(sources[_i].options, "--encoding");
    ck_assert_str_eq(
        sh("batchrun --records good-%s %s " SHOW, sources[_i].name, encoding ? encoding : "").out,
        sources[_i].records);
}
END_TEST

static const struct {
    const char *make, *message, *good;
} breaks[] = {
    {"printf '[1, 2, {\"a\":' >in.json", "in.json:1:13: file ends inside an object", "2"},
    {"printf '[1, 2' >in.json", "file ends inside a number", "1"},
    {"printf '[1, {}' >in.json", "file ends where ',' or ']' should follow", "2"},
    {"printf '[1]\\n[2]' >in.json", "in.json:2:1: expected the end of the file", "1"},
    {"printf '{\"data\": []}' >in.json", "name the array of records with --at", "0"},
    {"seq 3 | gzip | head -c -4 >in.jsonl.gz", "cut short", NULL},
    {"echo text >in.txt", "which has no records", "0"},
};

START_TEST(a_source_that_breaks_off_is_exit_3) {
    struct run run = sh("%s; batchrun --records in.*", breaks[_i].make);
    assert_status(run, 3);
    assert_contains(run.err, breaks[_i].message);
    assert_field(report(), "summary.failed", "1");
    if (breaks[_i].good)
        assert_field(report(), "summary.good", breaks[_i].good);
}
END_TEST

START_TEST(a_missing_column_stops_every_row) {
    write_file("a.csv", "id,name\n1,a\n2,b\n");
    write_file("schema.json", "{\"required\": [\"id\", \"qty\"]}");
    struct run run = sh("batchrun --records a.csv --schema schema.json " SHOW);
    assert_status(run, 3);
    ck_assert_str_eq(run.out, "");
    assert_field(report(), "summary.total", "1");
}
END_TEST

START_TEST(fields_fill_placeholders) {
    write_file("a.jsonl",
               "{\"id\": 7, \"my name\": \"a $b\", \"x\": {\"y\": [\"deep\"]}}\n{\"id\": 8}\n");
    struct run run = sh("batchrun --records a.jsonl -- echo {id} '{my name}' {/x/y/0} '{{id}}' "
                        "'${id}' '{print $1}' {x}");
    ck_assert_str_eq(run.out, "7 a $b deep {id} ${id} {print $1} {\"y\":[\"deep\"]}\n");
    assert_field(report(), "failed.0.error.message", "{my name} is not a field of this record");
    ck_assert_str_eq(sh("batchrun --records a.jsonl -k --shell 'echo \"<{id}>\"'").out,
                     "<7>\n<8>\n");
    assert_status(sh("printf '{\"a\": \"%%s\"}\\n' '' . .. | batchrun --records --format jsonl - "
                     "-- echo out/{a}"),
                  1);
    assert_field(report(), "summary.codes", "{\"template\":3}");
}
END_TEST

START_TEST(a_csv_saved_again_holds_the_same_records) {
    write_file("a.csv", "id,note\n1,x\n2,y\n2,y\n");
    assert_status(sh("batchrun --records a.csv " SHOW), 0);
    write_file("b.csv", "\xef\xbb\xbf\"Note\";\"ID\"\r\n\"y\";\"2\"\r\n\"z\";\"3\"\r\n\"x\";"
                        "\"1\"\r\n\"y\";\"2\"\r\n\"y\";\"2\"\r\n");
    write_file("schema.json", "{\"properties\": {\"id\": {\"type\": \"integer\"}}}");
    ck_assert_str_eq(sh("batchrun --records b.csv --schema schema.json --resume " SHOW).out,
                     "{\"Note\":\"z\",\"id\":3}\n{\"Note\":\"y\",\"id\":2}\n");
}
END_TEST

START_TEST(a_spreadsheets_spelling_makes_no_new_record) {
    write_file("a.csv", "n,m,ok,note\n4.50,-3.0,true,\"a\nb\"\n10,007,,\n");
    assert_status(sh("batchrun --records a.csv " SHOW), 0);
    write_file("a.csv", "n;m;ok;note\r\n4,5;-3;TRUE;\"a\r\nb\"\r\n1;007;;\r\n10;7;;\r\n");
    assert_status(sh("batchrun --records a.csv --resume " SHOW), 0);
    assert_field(report(), "good.*.resumed", "true - -");
}
END_TEST

START_TEST(records_from_a_pipe_start_before_it_ends) {
    assert_status(
        sh("(echo '[\"first\",'; until [ -e first ]; do sleep 0.01; done; echo '\"second\"]') | "
           "batchrun --records --format json - --shell 'touch $(tr -d \\\")'"),
        0);
    ck_assert(file_exists("second"));
}
END_TEST

START_TEST(a_large_array_streams_past_a_large_neighbour) {
    const char *many =
        text_of("yes '{\"a\": \"%0100d\"},' | head -n %d", 0, SANITIZED ? 20000 : 500000);
    struct run run = sh("(echo '{\"skip\": ['; %s; echo '0], \"data\": ['; %s; echo '0]}') | "
                        "batchrun --records --format json --at /data - --report /dev/null",
                        many, many);
    assert_status(run, 0);
    assert_contains(run.err, SANITIZED ? "20001 good" : "500001 good");
    ck_assert(SANITIZED || run.peak_kib < 32 * 1024L);
}
END_TEST

START_TEST(pages_are_followed_by_link_or_by_pointer) {
    struct server *server = server_start();
    script(server, "/link/1",
           {.body = "[1, 2]",
            .headers = "Link: </x>; rel=last\r\nLink: <a,b>; title=\"rel=next, no\", <2?p=,>; "
                       "REL=\"prev next\"\r\n"});
    script(server, "/link/2", {.status = 503}, {.body = "[3]"});
    ck_assert_str_eq(
        sh("batchrun --records %s/link/1 --retry-delay 1ms -H 'X-Key: k' " SHOW, server->url).out,
        "1\n2\n3\n");
    assert_field(report(), "good.2.item", text_of("%s/link/1#3", server->url));
    ck_assert_str_eq(targets(server), "/link/1 /link/2?p=, /link/2?p=,");
    assert_contains(request_at(server, 2).head, "X-Key: k");

    script(server, "/at/1", {.body = "{\"data\": [4], \"more\": \"/at/2\"}"});
    script(server, "/at/2", {.body = "{\"more\": null, \"data\": [5]}"});
    ck_assert_str_eq(
        sh("batchrun --records %s/at/1 --at /data --next /more " SHOW, server->url).out, "4\n5\n");
    assert_contains(sh("batchrun --records %s/at/1 --at /data --next /typo", server->url).err,
                    "nothing at the pointer of --next");
}
END_TEST

static const struct {
    const char *next, *message;
} bad_pages[] = {{"/1", "page 2: it has the address of an earlier page"},
                 {"/gone", "page 2: HTTP 404"},
                 {NULL, "page 2: it is on another origin"}};

START_TEST(a_bad_page_ends_the_source_aloud) {
    struct server *server = server_start(), *other = server_start();
    script(server, "/1",
           {.body = "[1]",
            .headers = text_of("Link: <%s>; rel=next\r\n",
                               bad_pages[_i].next ? bad_pages[_i].next : other->url)});
    script(server, "/gone", {.status = 404});
    struct run run = sh("batchrun --records %s/1", server->url);
    assert_status(run, 3);
    assert_contains(run.err, bad_pages[_i].message);
    assert_field(report(), "summary.good", "1");
    ck_assert_uint_eq(request_count(other), 0);
}
END_TEST

static struct reply endless_pages(const struct request *request) {
    static _Thread_local char link[64];
    snprintf(link, sizeof link, "Link: </%ld>; rel=next\r\n",
             strtol(request->target + 1, NULL, 10) + 1);
    return (struct reply){.body = "[0,1,2,3,4,5,6,7,8,9]", .headers = link};
}

START_TEST(pages_are_fetched_only_as_the_run_needs_them) {
    struct server *server = server_start();
    server_decide(server, endless_pages);
    assert_status(
        sh("batchrun --records %s/0 -j 1 --deadline 500ms --shell 'exec sleep 60'", server->url),
        3);
    ck_assert_uint_le(request_count(server), 10);
}
END_TEST

void add_tests(TCase *tests) {
    add_table_test(tests, a_bad_record_fails_alone_and_comes_back_verbatim, sources);
    add_table_test(tests, a_source_that_breaks_off_is_exit_3, breaks);
    tcase_add_test(tests, a_missing_column_stops_every_row);
    tcase_add_test(tests, fields_fill_placeholders);
    tcase_add_test(tests, a_csv_saved_again_holds_the_same_records);
    tcase_add_test(tests, a_spreadsheets_spelling_makes_no_new_record);
    tcase_add_test(tests, records_from_a_pipe_start_before_it_ends);
    tcase_add_test(tests, a_large_array_streams_past_a_large_neighbour);
    tcase_add_test(tests, pages_are_followed_by_link_or_by_pointer);
    add_table_test(tests, a_bad_page_ends_the_source_aloud, bad_pages);
    tcase_add_test(tests, pages_are_fetched_only_as_the_run_needs_them);
}
