/* br_read_file() and br_fetch(). */
#include "support/cli.h"
#include "support/loop.h"
#include "support/server.h"

static struct br_promise *kept;

/* It lasts until the next call, or until forget(). */
static void *value_of(struct br_promise *promise) {
    br_promise_release(kept);
    kept = promise;
    assert_ok(br_promise_wait(promise));
    return br_promise_value(promise);
}

static void forget(void) {
    br_promise_release(kept);
}

static const char *code_of(struct br_promise *promise) {
    struct br_error *err = br_promise_wait(promise);
    const char *name = err ? br_code_name(err->code) : "good";
    br_error_free(err);
    br_promise_release(promise);
    return name;
}

static const size_t sizes[] = {0, 1, 4096, 5 * BR_MIB + 1};

START_TEST(a_file_comes_whole) {
    char *content = test_alloc(sizes[_i] + 1);
    for (size_t i = 0; i < sizes[_i]; i++)
        content[i] = (char)(i % 251);
    write_bytes("a", content, sizes[_i]);
    const struct br_bytes *bytes = value_of(br_read_file(runtime, "a", NULL));
    ck_assert_uint_eq(bytes->length, sizes[_i]);
    ck_assert(memcmp(bytes->data, content, sizes[_i]) == 0 && !bytes->data[bytes->length]);
    forget();
}
END_TEST

START_TEST(a_file_that_cannot_be_had_rejects) {
    assert_status(sh("mkfifo pipe; echo 123 >a"), 0);
    ck_assert_str_eq(code_of(br_read_file(runtime, "absent", NULL)), "not-found");
    ck_assert_str_eq(code_of(br_read_file(runtime, "pipe", NULL)), "unreadable");
    struct br_read_file_options options = {.max_size = 3};
    ck_assert_str_eq(code_of(br_read_file(runtime, "a", &options)), "too-large");
    options = (struct br_read_file_options){.signal = br_signal_new(runtime)};
    br_signal_abort(options.signal, NULL);
    ck_assert_str_eq(code_of(br_read_file(runtime, "a", &options)), "cancelled");
    br_signal_release(options.signal);
}
END_TEST

START_TEST(any_status_comes_with_its_headers_and_body_over_one_connection) {
    struct server *server = server_start();
    script(server, "/old",
           {.status = 302, .headers = "Location: /new\r\nX-A: 0\r\n", .body = "no"});
    script(server, "/new", {.headers = "X-A: 1\r\nX-A: 2\r\n", .body = "a\0b", .length = 3});
    script(server, "/busy", {.status = 429, .headers = "Retry-After: 9999\r\n", .body = "later"});
    const struct br_response *response =
        value_of(br_fetch(runtime, text_of("%s/busy", server->url), NULL));
    ck_assert_int_eq(response->status, 429);
    ck_assert_str_eq(response->body.data, "later");
    response = value_of(br_fetch(runtime, text_of("%s/old", server->url), NULL));
    ck_assert_int_eq(response->status, 200);
    ck_assert(response->body.length == 3 && memcmp(response->body.data, "a\0b", 4) == 0);
    ck_assert_str_eq(br_response_header(response, "x-a"), "1");
    ck_assert_ptr_null(br_response_header(response, "Location"));
    size_t repeats = 0;
    for (size_t i = 0; i < response->header_count; i++)
        repeats += strcmp(response->headers[i].name, "X-A") == 0;
    ck_assert_uint_eq(repeats, 2);
    ck_assert_uint_eq(connection_count(server), 1);
    forget();
}
END_TEST

START_TEST(a_body_goes_out_once) {
    struct server *server = server_start();
    script(server, "/", {.status = 500, .body = "oops"}, {.status = 200}, HANG_UP);
    char body[] = "data";
    struct br_fetch_options options = {.headers = {(const char *[]){"X-B: 1"}, 1},
                                       .body = {body, 4}};
    struct br_promise *promise = br_fetch(runtime, server->url, &options);
    *body = 'D';
    ck_assert_str_eq(((struct br_response *)value_of(promise))->body.data, "oops");
    ck_assert_str_eq(request_at(server, 0).body, "data");
    assert_contains(request_at(server, 0).head, "POST / ");
    assert_contains(request_at(server, 0).head, "X-B: 1");
    assert_lacks(request_at(server, 0).head, "Content-Type");
    value_of(br_fetch(runtime, server->url, &(struct br_fetch_options){.method = "delete"}));
    assert_contains(request_at(server, 1).head, "DELETE / ");
    ck_assert_str_eq(code_of(br_fetch(runtime, server->url, &options)), "unconfirmed");
    ck_assert_uint_eq(request_count(server), 3);
    options.method = "GET";
    ck_assert_str_eq(code_of(br_fetch(runtime, server->url, &options)), "usage");
    forget();
}
END_TEST

START_TEST(a_fetch_ends_at_its_signal_or_its_limit) {
    struct server *server = server_start();
    script(server, "/silent", SILENCE);
    script(server, "/flood", {.then = THEN_FLOOD});
    script(server, "/cut", {.body = "a", .promised = 9, .then = THEN_HANG_UP});
    struct br_fetch_options options = {.signal = br_signal_timeout(runtime, 50)};
    struct br_promise *promise = br_fetch(runtime, text_of("%s/silent", server->url), &options);
    br_signal_release(options.signal);
    ck_assert_str_eq(code_of(promise), "timeout");
    options = (struct br_fetch_options){.max_size = 100000};
    ck_assert_str_eq(code_of(br_fetch(runtime, text_of("%s/flood", server->url), &options)),
                     "too-large");
    ck_assert_str_eq(code_of(br_fetch(runtime, text_of("%s/cut", server->url), NULL)), "network");
    ck_assert_str_ne(code_of(br_fetch(runtime, "no address", NULL)), "good");
}
END_TEST

void add_tests(TCase *tests) {
    use_runtime(tests);
    add_table_test(tests, a_file_comes_whole, sizes);
    tcase_add_test(tests, a_file_that_cannot_be_had_rejects);
    tcase_add_test(tests, any_status_comes_with_its_headers_and_body_over_one_connection);
    tcase_add_test(tests, a_body_goes_out_once);
    tcase_add_test(tests, a_fetch_ends_at_its_signal_or_its_limit);
}
