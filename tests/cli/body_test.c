/* --body and --form: what the server gets, and what is refused before anything is sent. */
#include "support/cli.h"
#include "support/server.h"

#define RECORD                                                                                     \
    "{\"id\": 12345678901234567890.10, \"name\": \"A \\\"b\\\" & é\", \"no\": null, "             \
    "\"tags\": [1, {\"x\": true}], \"a b [c]\": 1}"

static const struct {
    const char *options, *sent, *problem;
} shapes[] = {
    {"--body '{\"n\": \"{id}\", \"t\": \"{tags}\", \"z\": \"{no}\"}'",
     "{\"n\":12345678901234567890.10,\"t\":[1,{\"x\":true}],\"z\":null}"},
    {"--body '{\"a\": \"{gone}\", \"b\": {\"c\": \"{gone}\"}, \"d\": 1.0, \"e\": \"{gone}\"}'",
     "{\"b\":{},\"d\":1.0}"},
    {"--body '[\"{gone|null}\", \"{gone|{\\\"k\\\": [0]}}\", \"{no|1}\", \"x{no|1}\"]'",
     "[null,{\"k\":[0]},null,\"x1\"]"},
    {"--body '\"{name}: ${/tags/0}, {tags}\"'", "\"A \\\"b\\\" & é: $1, [1,{\\\"x\\\":true}]\""},
    {"--body '{\"k{/tags/0}\": \"{#}\", \"v\": \"{a b [c]}\"}'", "{\"k1\":1,\"v\":1}"},
    {"--body '[\"{{name}}\", \"query { a { b } }\", \"{\"]'",
     "[\"{name}\",\"query { a { b } }\",\"{\"]"},
    {"--body '{\"fields\": \"{/tags/1}\"}' -H 'X-Id: {id}'", "{\"fields\":{\"x\":true}}"},
    {"--body @shape.json", "[[1,{\"x\":true}]]"},
    {"--batch 5 --batch-as lines --body '{\"index\": {}} {\"t\": \"{/tags/0}\"}'",
     "{\"index\":{}}\n{\"t\":1}\n"},
    {"--form 'n={name}' --form 'g={gone}' --form 'z={no}' --form 'a b=@@{/tags/0}'",
     "n=A+%22b%22+%26+%C3%A9&a+b=%401"},
    {"--body '[\"{gone}\", 1]'", NULL, "cannot be left out here"},
    {"--body '{\"a\": \"x{gone}\"}'", NULL, "{gone} is not a field"},
    {"--body '{\"a\": \"x{no}\"}'", NULL, "{no} is null"},
    {"--body '{\"a\": \"{1,2}\"}'", NULL, "write {{1,2}}"},
};

START_TEST(a_record_takes_its_new_shape_or_fails_alone) {
    struct server *server = server_start();
    write_file("a.jsonl", RECORD "\n");
    write_file("shape.json", "\xef\xbb\xbf[\r\n  \"{tags}\"\r\n]\r\n");
    struct run run =
        sh("batchrun --records a.jsonl --post %s/ %s", server->url, shapes[_i].options);
    assert_status(run, !shapes[_i].sent);
    ck_assert_uint_eq(request_count(server), !!shapes[_i].sent);
    if (shapes[_i].sent) {
        ck_assert_str_eq(request_at(server, 0).body, shapes[_i].sent);
    } else {
        assert_field(report(), "failed.0.error.code", "template");
        assert_contains(field(report(), "failed.0.error.message"), shapes[_i].problem);
    }
}
END_TEST

static const struct {
    const char *options, *complaint;
} mistakes[] = {
    {"--body '{\"a\": {a}}'", "a placeholder goes in quotes"},
    {"--body ' '", "stops being JSON"},
    {"--body '{} {}'", "two with --batch-as lines"},
    {"--batch 2 --batch-as lines --body '1 2 3'", "goes on at byte 5"},
    {"--body '\"{a|none}\"'", "must be JSON"},
    {"--body @missing.json", "cannot read 'missing.json'"},
    {"--body '{}' --form a=1", "--form goes with neither"},
    {"--form a", "NAME=VALUE"},
    {"--form a=@secret.txt", "only the item itself"},
    {"--form a=1 -H 'Content-Type: application/json'", "contradicts the body"},
    {"--form a=@{} -H 'content-type: multipart/form-data'", "contradicts the body"},
    {"-H 'Content-Type: application/x-www-form-urlencoded'", "contradicts the body"},
    {"--batch 2 -H 'Content-Type: application/x-ndjson'", "contradicts the body"},
    {"--batch 2 --batch-as '{\"docs\": []}'", "holds \"{records}\" once"},
    {"--batch 2 --batch-as '[\"{records}\", \"{a}\"]'", "a batch has no fields"},
    {"--batch 2 -H 'X-Id: {a}'", "cannot have a placeholder"},
    {"--batch 2 --each ''", "--each needs --expect"},
    {"--batch 2 --match /a=/b", "--match goes with --each"},
    {"--each '' --expect '!/error'", "go with --batch"},
    {"--expect '!/a=1'", "--expect takes"},
    {"--pick id", "--pick takes"},
    {"--pick a=/a --pick a=/b", "a name of its own"},
    {"--pick ok=/ok --results-to r.csv", "another name"},
    {"--results-to r.txt", ".csv or .jsonl"},
};

START_TEST(a_bad_template_is_refused_before_anything_is_sent) {
    struct server *server = server_start();
    write_file("a.jsonl", "{\"a\": 1}\n");
    struct run run =
        sh("batchrun --records a.jsonl --post %s/ %s", server->url, mistakes[_i].options);
    assert_status(run, 2);
    assert_contains(run.err, mistakes[_i].complaint);
    ck_assert_uint_eq(request_count(server), 0);
}
END_TEST

START_TEST(the_schema_the_address_and_the_rejects_see_the_input) {
    struct server *server = server_start();
    write_file("a.csv", "Nr,Qty,Note\n7,2,\n8,0,x\n");
    write_file("s.json", "{\"properties\": {\"Qty\": {\"type\": \"integer\", \"minimum\": 1}}}");
    assert_status(sh("batchrun --records a.csv --schema s.json --post '%s/{Nr}' --failed-to no.csv "
                     "--body '{\"amount\": \"{Qty}\"}'",
                     server->url),
                  1);
    ck_assert_str_eq(targets(server), "/7");
    ck_assert_str_eq(request_at(server, 0).body, "{\"amount\":2}");
    ck_assert_str_eq(read_file("no.csv", NULL), "Nr,Qty,Note\n8,0,x\n");
}
END_TEST

START_TEST(a_misspelt_name_does_not_go_unnoticed) {
    struct server *server = server_start();
    write_file("a.csv", "name,age\nA,1\n");
    write_file("a.jsonl", "{\"name\": \"A\"}\n");
    const char *options = text_of("--post %s/ --body '{\"n\": \"{nmae}\"}'", server->url);
    assert_status(sh("batchrun --records a.csv %s", options), 1);
    assert_field(report(), "failed.0.error.message", "{nmae} is not a column of this table");
    ck_assert_uint_eq(request_count(server), 0);
    assert_contains(sh("batchrun --restart --records a.jsonl %s", options).err,
                    "no record had a value for {nmae}");
}
END_TEST

static const size_t attached_sizes[] = {0, 5, 1200000};

START_TEST(a_file_is_attached_to_a_multipart_form) {
    struct server *server = server_start();
    char *content = memset(test_alloc(attached_sizes[_i] + 1), 'x', attached_sizes[_i]);
    content[attached_sizes[_i]] = '\0';
    write_file("in/a\"b.bin", content);
    assert_status(sh("batchrun in --post %s/ --form 'title={/.}' --form 'file=@{}' --form n={#}",
                     server->url),
                  0);
    struct request request = request_at(server, 0);
    const char *given = strstr(request.head, "multipart/form-data; boundary=");
    ck_assert(given);
    char *boundary = test_copy(strchr(given, '=') + 1, strcspn(strchr(given, '=') + 1, "\r"));
    char *part = text_of("--%s\r\nContent-Disposition: form-data; name=", boundary);
    char *wanted = text_of("%s\"title\"\r\n\r\na\"b\r\n%s\"file\"; filename=\"a%%22b.bin\"\r\n"
                           "Content-Type: application/octet-stream\r\n\r\n%s\r\n"
                           "%s\"n\"\r\n\r\n1\r\n--%s--\r\n",
                           part, part, content, part, boundary);
    ck_assert_msg(strcmp(request.body, wanted) == 0, "got %.600s", request.body);
}
END_TEST

START_TEST(a_dry_run_shows_the_requests_as_they_would_go) {
    struct server *server = server_start();
    write_file("a.csv", "a,b\n1,x\n2,y\n3,z\n");
    const char *start = text_of("batchrun --dry-run --records a.csv --post %s/p", server->url);
    ck_assert_str_eq(
        sh("%s --body '[\"{a}\"]' --batch 2 --batch-as '{\"d\":\"{records}\"}'", start).out,
        text_of("POST %s/p '{\"d\":[[\"1\"],[\"2\"]]}'\nPOST %s/p '{\"d\":[[\"3\"]]}'\n",
                server->url, server->url));
    assert_contains(sh("%s --form 'k={a}' --form 'l={b}'", start).out, "/p 'k=3&l=z'\n");
    assert_contains(sh("batchrun --dry-run --records a.csv --get '%s/p?q={b}'", server->url).out,
                    text_of("GET '%s/p?q=z'\n", server->url));
    ck_assert_uint_eq(request_count(server), 0);
}
END_TEST

static const char *const saved_as[] = {"cat", "sed '1s/^/\\xef\\xbb\\xbf/'", "iconv -t UTF-16"};

START_TEST(templates_and_headers_are_read_as_editors_save_them) {
    struct server *server = server_start();
    write_file("a.csv", "a\n1\n");
    sh("echo '{\"b\": \"{a}\"}' | %s >body.json", saved_as[_i]);
    sh("printf 'X-Team: one\\r\\n' | %s >headers", saved_as[_i]);
    assert_status(
        sh("batchrun --records a.csv --post %s/ --body @body.json -H @headers", server->url), 0);
    ck_assert_str_eq(request_at(server, 0).body, "{\"b\":\"1\"}");
    assert_contains(request_at(server, 0).head, "X-Team: one\r\n");
}
END_TEST

void add_tests(TCase *tests) {
    add_table_test(tests, a_record_takes_its_new_shape_or_fails_alone, shapes);
    add_table_test(tests, a_bad_template_is_refused_before_anything_is_sent, mistakes);
    tcase_add_test(tests, the_schema_the_address_and_the_rejects_see_the_input);
    add_table_test(tests, templates_and_headers_are_read_as_editors_save_them, saved_as);
    tcase_add_test(tests, a_misspelt_name_does_not_go_unnoticed);
    add_table_test(tests, a_file_is_attached_to_a_multipart_form, attached_sizes);
    tcase_add_test(tests, a_dry_run_shows_the_requests_as_they_would_go);
}
