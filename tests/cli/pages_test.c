/* How one page leads to the next, and how pages end. */
#include <stdio.h>
#include <stdlib.h>

#include "support/cli.h"
#include "support/server.h"

static struct server *server;
static const struct reply *replies;

static void start(void) {
    server = server_start();
}

static struct reply in_order(const struct request *request) {
    (void)request;
    static size_t served;
    return replies[served].body || replies[served].status ? replies[served++]
                                                          : (struct reply){.status = 404};
}

#define PAGE(json)                                                                                 \
    { .body = (json) }
#define LINKED(json, to)                                                                           \
    { .body = (json), .headers = "Link: <" to ">; rel=next\r\n" }
#define CSV(text)                                                                                  \
    { .body = (text), .headers = "Content-Type: text/csv\r\n" }

/* clang-format off */
static const struct {
    const char *path, *options;
    struct reply replies[4];
    const char *targets, *good, *failure;
} sources[] = {
    {"/a?k=1", "--at /d --page c=/m/c",
     {PAGE("{\"m\": {\"c\": \"a b/+&=\"}, \"d\": [1]}"), PAGE("{\"d\": [], \"m\": {\"c\": 70}}"), PAGE("{\"d\": [2], \"m\": {\"c\": \"\"}}")},
     "/a?k=1 /a?k=1&c=a%20b%2F%2B%26%3D /a?k=1&c=70", "2", NULL},
    {"/a", "--page after=last:/id",
     {PAGE("[{\"id\": 1}, {\"id\": 12345678901234567890}]"), PAGE("[{\"id\": \"x\"}]"), PAGE("[]")},
     "/a /a?after=12345678901234567890 /a?after=x", "3", NULL},
    {"/a?xp=5&p=0&n=2", "--page p=number", {PAGE("[1, 2]"), PAGE("[3]"), PAGE("[]")},
     "/a?xp=5&p=0&n=2 /a?xp=5&p=1&n=2 /a?xp=5&p=2&n=2", "3", NULL},
    {"/a", "--page p=number", {PAGE("[1]"), {.status = 204, .body = ""}}, "/a /a?p=2", "1", NULL},
    {"/a", "--at /d --page p=number", {PAGE("{\"number\": 0, \"d\": [1]}"), PAGE("{\"d\": []}")},
     "/a /a?p=1", "1", NULL},
    {"/a?p%5Bo%5D=10", "--page 'p[o]=offset'", {CSV("n\n1\n2\n"), CSV("n\n3\n"), CSV("n\n")},
     "/a?p%5Bo%5D=10 /a?p[o]=12 /a?p[o]=13", "3", NULL},
    {"/a", "--at /r/1/d --page c=/r/0", {PAGE("{\"r\": [7, {\"d\": [1]}]}"), PAGE("{\"r\": [null, {\"d\": [2]}]}")},
     "/a /a?c=7", "2", NULL},

    /* Ends. */
    {"/a", "--at /d --next /next", {PAGE("{\"d\": [1], \"next\": \"/b\"}"), PAGE("{\"d\": null, \"next\": null}")},
     "/a /b", "1", NULL},
    {"/a", "", {LINKED("[1]", "/b"), {.status = 204, .body = ""}}, "/a /b", "1", NULL},
    {"/a", "", {LINKED("[1]", "/b"), LINKED("[]", "/b")}, "/a /b", "1", NULL},
    {"/a", "--at /d --page c=/c", {PAGE("{\"d\": [1], \"c\": 5}"), PAGE("{\"d\": [], \"c\": 5}")}, "/a /a?c=5", "1", NULL},
    {"/a", "--at /d", {PAGE("{\"d\": [{\"next\": \"/b\"}], \"next\": null, \"has_more\": false, \"next_cursor\": 0}")},
     "/a", "1", NULL},

    /* More, and no way to it. */
    {"/a", "--at /value", {PAGE("{\"value\": [1], \"@odata.nextLink\": \"/b\"}")}, "/a", "1", "--next /@odata.nextLink"},
    {"/a", "--at /d", {PAGE("{\"d\": [1], \"_links\": {\"next\": {\"href\": \"/b\"}}}")}, "/a", "1", "--next /_links/next/href"},
    {"/a", "--at /d", {PAGE("{\"meta\": {\"nextPageToken\": \"x\"}, \"d\": [1]}")}, "/a", "1", "--page NAME=/meta/nextPageToken"},
    {"/a", "--at /d", {PAGE("{\"d\": [1], \"has_more\": true}")}, "/a", "1", "--next or --page"},
    {"/a", "--at /d --next /nxet", {PAGE("{\"d\": [1], \"next\": \"/b\"}")}, "/a", "1", "--next /next"},
    {"/a", "--at /d --next /nxet", {LINKED("{\"d\": [1]}", "/b")}, "/a", "1", "--next finds none at /nxet"},
    {"/a", "--at /d --next /c", {PAGE("{\"d\": [1], \"c\": \"eyJp\"}")}, "/a /eyJp", "1", "--page NAME=/c"},
    {"/a", "--at /d --next /c", {PAGE("{\"d\": [1], \"c\": 2}")}, "/a", "1", "a cursor needs --page"},
    {"/a", "--page after=last:/di", {PAGE("[{\"id\": 1}]")}, "/a", "1", "nothing at /di"},
    {"/a", "--page pgae=number", {PAGE("[1, 2]"), PAGE("[1, 2]")}, "/a /a?pgae=2", "2", "the parameter 'pgae'"},
    {"/a", "--page pgae=number", {CSV("n\n1\n"), CSV("n\n1\n")}, "/a /a?pgae=2", "1", "the parameter 'pgae'"},
    {"/a", "--at /d --page p=number", {PAGE("{\"d\": [1]}"), PAGE("{\"error\": \"busy\"}")}, "/a /a?p=2", "1", "no array at /d"},
    {"/a", "--at /d --page c=/c", {PAGE("{\"d\": [1, 2], \"c\": \"cu")}, "/a", "2", "string"},
};
/* clang-format on */

START_TEST(pages_are_read_to_their_end_or_the_run_says_why_not) {
    replies = sources[_i].replies;
    server_decide(server, in_order);
    struct run run =
        sh("batchrun --records '%s%s' %s", server->url, sources[_i].path, sources[_i].options);
    assert_status(run, sources[_i].failure ? 3 : 0);
    ck_assert_str_eq(targets(server), sources[_i].targets);
    assert_field(report(), "summary.good", sources[_i].good);
    if (sources[_i].failure)
        assert_contains(run.err, sources[_i].failure);
}
END_TEST

static struct reply empty_for_ever(const struct request *request) {
    static _Thread_local char link[64];
    snprintf(link, sizeof link, "Link: </%ld>; rel=next\r\n",
             strtol(request->target + 1, NULL, 10) + 1);
    return (struct reply){.body = "[]", .headers = link};
}

START_TEST(a_hundred_empty_pages_end_the_run) {
    server_decide(server, empty_for_ever);
    struct run run = sh("batchrun --records %s/1", server->url);
    assert_status(run, 3);
    assert_contains(run.err, "100 pages in a row are empty");
    ck_assert_uint_eq(request_count(server), 100);
}
END_TEST

enum { ROWS = 250, PAGE_SIZE = 50 };

/* Lists the rows that are left at "/old?page=N", and deletes one at "/old/ID". */
static struct reply shrinking_table(const struct request *request) {
    static bool is_deleted[ROWS];
    static _Thread_local char page[PAGE_SIZE * 16];
    long number = strtol(request->target + strcspn(request->target, "0123456789"), NULL, 10);
    if (strncmp(request->head, "DELETE", strlen("DELETE")) == 0) {
        is_deleted[number] = true;
        return (struct reply){0};
    }
    char *end = stpcpy(page, "[");
    for (int id = 0, left = 0; id < ROWS; id++)
        if (!is_deleted[id] && left++ / PAGE_SIZE == number - 1)
            end += sprintf(end, "%s{\"id\":%d}", end == page + 1 ? "" : ",", id);
    stpcpy(end, "]");
    return (struct reply){.body = page};
}

START_TEST(deleting_what_the_pages_list_leaves_nothing) {
    server_decide(server, shrinking_table);
    const char *command =
        text_of("batchrun --records '%s/old?page=1' --page page=number", server->url);
    assert_status(sh("%s -X DELETE --post '%s/old/{id}'", command, server->url), 0);
    assert_field(report(), "summary.good", "250");
    assert_status(sh("%s --allow-empty --restart", command), 0);
    assert_field(report(), "summary.good", "0");
}
END_TEST

START_TEST(the_source_and_the_target_each_get_their_own_headers) {
    struct server *target = _i ? server_start() : server;
    script(server, "/page", {.body = "[1]"});
    assert_status(sh("batchrun --records %s/page --source-header 'X-Key: reads' --post %s/ "
                     "-H 'X-Key: writes' --header-command 'echo X-Who: me'",
                     server->url, target->url),
                  0);
    const char *read = request_at(server, 0).head, *write = request_at(target, !_i).head;
    assert_contains(read, "reads");
    assert_lacks(read, "writes");
    ck_assert_int_eq(strstr(read, "X-Who") != NULL, target == server);
    assert_contains(write, "writes");
    assert_lacks(write, "reads");
}
END_TEST

static const char *const misuses[] = {"--records $URL --page p",
                                      "--records $URL --page =number",
                                      "--records $URL --page p=id",
                                      "--records $URL --page p=last:id",
                                      "--records $URL --page 'a&b=/c'",
                                      "--records $URL --page p=number --next /n",
                                      "$URL --page p=number",
                                      "--records a.json --page p=number",
                                      "$URL --source-header 'X-Key: k'",
                                      "--records $URL --source-header X-Key"};

START_TEST(a_wrong_option_is_refused_before_any_request) {
    write_file("a.json", "[1]");
    assert_status(sh("URL=%s; batchrun %s", server->url, misuses[_i]), 2);
    ck_assert_uint_eq(request_count(server), 0);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, start, NULL);
    add_table_test(tests, pages_are_read_to_their_end_or_the_run_says_why_not, sources);
    tcase_add_test(tests, a_hundred_empty_pages_end_the_run);
    tcase_add_test(tests, deleting_what_the_pages_list_leaves_nothing);
    tcase_add_loop_test(tests, the_source_and_the_target_each_get_their_own_headers, 0, 2);
    add_table_test(tests, a_wrong_option_is_refused_before_any_request, misuses);
}
