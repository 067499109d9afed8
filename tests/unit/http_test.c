/* The client's default timeouts, scaled down, and how the gate adapts to a host. */
#include "http/client.h"

#include <sys/socket.h>

#include "http/fault.h"
#include "support/cli.h"
#include "support/server.h"

enum { PLACES = 24 };

static struct br_runtime *runtime;

static struct br_error *accept_open(const struct br_exchange *exchange, void *user) {
    (void)exchange, (void)user;
    return NULL;
}

static struct br_error *accept_bytes(const char *bytes, size_t length, void *user) {
    (void)bytes, (void)length, (void)user;
    return NULL;
}

static struct br_promise *note_close(bool whole, void *user) {
    *(const char **)user = whole ? "whole" : "cut";
    return NULL;
}

/* The error's text, or "good". */
static const char *send_one(struct br_http_options options, const struct br_http_request *request) {
    assert_ok(br_runtime_new(NULL, &runtime));
    struct br_http *http = br__http_new(runtime, &options);
    struct br_queue_place place = {0};
    struct br_http_reply reply = {0};
    struct br_promise *promise = br__http_send(http, &place, request, &reply);
    struct br_error *err = br_promise_wait(promise);
    char *words = br_error_text(err);
    const char *text = err ? text_of("%s: %s", br_code_name(err->code), words) : "good";
    free(words);
    br_error_free(err);
    br_promise_release(promise);
    br__place_leave(&place);
    br__http_free(http);
    ck_assert(br_runtime_free(runtime));
    return text;
}

static const struct {
    struct reply reply;
    bool wants_body;
    uint64_t silence_ms, unwanted_ms, timeout_ms;
    const char *result, *body;
} waits[] = {
    {{.raw = "", .then = THEN_STALL},
     true,
     50,
     50,
     0,
     "timeout: the server was silent for 50 ms",
     ""},
    {{.promised = 99, .then = THEN_STALL},
     true,
     500,
     1,
     0,
     "timeout: the server was silent for 500 ms",
     "cut"},
    {{.promised = 99, .then = THEN_STALL}, false, 60000, 50, 0, "good", ""},
    {{.delay_ms = 100}, true, 10, 60000, 60000, "good", "whole"},
};

START_TEST(silence_ends_as_it_should) {
    static const struct br_http_sink sink = {
        .open = accept_open, .write = accept_bytes, .close = note_close};
    struct server *server = server_start();
    script(server, "/", waits[_i].reply);
    struct br_http_options options = BR_HTTP_OPTIONS_DEFAULT;
    options.silence_ms = waits[_i].silence_ms;
    options.unwanted_ms = waits[_i].unwanted_ms;
    options.timeout_ms = waits[_i].timeout_ms;
    const char *body = "";
    const struct br_http_request request = {
        .url = server->url, .sink = waits[_i].wants_body ? &sink : NULL, .user = &body};
    ck_assert_str_eq(send_one(options, &request), waits[_i].result);
    ck_assert_str_eq(body, waits[_i].body);
    wait_until(open_requests(server) == 0);
}
END_TEST

static struct br_error *count_bytes(const char *bytes, size_t length, void *user) {
    (void)bytes;
    *(uint64_t *)user += length;
    return NULL;
}

static struct br_promise *wait_after_first_bytes(void *user) {
    static bool has_waited;
    if (has_waited)
        return NULL;
    has_waited = true;
    ck_assert_uint_lt(*(uint64_t *)user, BR_MIB);
    return br_sleep(runtime, 700, NULL);
}

START_TEST(a_wait_for_the_sink_counts_for_the_timeout_but_is_no_silence) {
    static const struct br_http_sink sink = {
        .open = accept_open, .write = count_bytes, .room = wait_after_first_bytes};
    struct server *server = server_start();
    script(server, "/", {.size = 4 * BR_MIB});
    struct br_http_options options = BR_HTTP_OPTIONS_DEFAULT;
    options.silence_ms = 500;
    options.timeout_ms = _i ? 500 : 0;
    uint64_t count = 0;
    const struct br_http_request request = {.url = server->url, .sink = &sink, .user = &count};
    assert_contains(send_one(options, &request), _i ? "timeout" : "good");
    ck_assert(_i ? count < BR_MIB : count == 4 * BR_MIB);
}
END_TEST

START_TEST(unanswered_handshake_is_a_failure_to_connect) {
    int port;
    ck_assert_int_eq(listen(bind_loopback(&port), 1), 0);
    struct br_http_options options = BR_HTTP_OPTIONS_DEFAULT;
    options.connect_ms = 50;
    const struct br_http_request request = {.url = text_of("https://127.0.0.1:%d", port)};
    ck_assert_str_eq(send_one(options, &request), "timeout: could not connect within 50 ms");
}
END_TEST

static const struct {
    const char *text;
    uint64_t ms;
} retry_afters[] = {
    {"2", 2000},
    {"0", 0},
    {"1.5", 2000},
    {"-5", 0},
    {"soon", 0},
    {"", 0},
    {"Wed, 21 Oct 2015 07:28:00 GMT", 0},
    {"99999999999999999999999", UINT32_MAX *UINT64_C(1000)},
};

START_TEST(retry_after_is_read_and_clamped) {
    assert_ok(br__curl_load());
    ck_assert_uint_eq(br__fault_wait_ms(retry_afters[_i].text), retry_afters[_i].ms);
}
END_TEST

static void do_nothing(void *user) {
    (void)user;
}

/* Lets every pause pass and every place that may start do so. */
static unsigned count_running(const struct br_queue_place places[PLACES]) {
    assert_ok(br_runtime_run(runtime));
    unsigned count = 0;
    for (size_t i = 0; i < PLACES; i++)
        count += places[i].state == BR_PLACE_RUNNING;
    return count;
}

static void end_round(struct br_queue_place places[PLACES], bool served) {
    for (size_t i = 0; i < PLACES; i++) {
        if (places[i].state != BR_PLACE_RUNNING)
            continue;
        if (served)
            br__place_served(&places[i]);
        else
            br__place_refused(&places[i], 1);
        br__place_leave(&places[i]);
    }
}

START_TEST(concurrency_halves_once_a_round_and_grows_back) {
    static const struct {
        unsigned running;
        bool served;
    } rounds[] = {{4, false}, {2, false}, {1, false}, {1, true},
                  {2, true},  {3, true},  {4, true},  {4, true}};
    assert_ok(br_runtime_new(NULL, &runtime));
    const struct br_http_options options = {.limit = 8, .per_host = 4};
    struct br_gate *gate = br__gate_new(runtime, &options);
    struct br_queue_place places[PLACES] = {0};
    for (size_t i = 0; i < PLACES; i++)
        assert_ok(br__gate_enter(gate, &places[i], "host", false, do_nothing, NULL));
    for (size_t i = 0; i < BR_COUNT(rounds); i++) {
        ck_assert_uint_eq(count_running(places), rounds[i].running);
        end_round(places, rounds[i].served);
    }
    /* Some have been admitted by now, and have not been told yet. */
    for (size_t i = 0; i < PLACES; i++)
        br__place_leave(&places[i]);
    ck_assert_uint_eq(count_running(places), 0);
    br__gate_free(gate);
    ck_assert(br_runtime_free(runtime));
}
END_TEST

START_TEST(turn_that_waits_for_the_run_obeys_a_later_refusal) {
    assert_ok(br_runtime_new(NULL, &runtime));
    const struct br_http_options options = {.limit = 2};
    struct br_gate *gate = br__gate_new(runtime, &options);
    struct br_queue_place places[PLACES] = {0};
    const char *const hosts[] = {"busy", "other", "busy"};
    for (size_t i = 0; i < BR_COUNT(hosts); i++)
        assert_ok(br__gate_enter(gate, &places[i], hosts[i], false, do_nothing, NULL));
    ck_assert_uint_eq(count_running(places), 2);
    br__place_refused(&places[0], 1);
    br__place_leave(&places[1]);
    ck_assert_uint_eq(count_running(places), 1);
    ck_assert(br__gate_has_room(gate));
    br__place_leave(&places[0]);
    ck_assert_uint_eq(count_running(places), 1);
    br__place_leave(&places[2]);
    br__gate_free(gate);
    ck_assert(br_runtime_free(runtime));
}
END_TEST

static void note_time(void *user) {
    *(double *)user = server_clock_ms();
}

START_TEST(late_send_holds_back_the_start_a_second_after_it) {
    assert_ok(br_runtime_new(NULL, &runtime));
    const struct br_http_options options = {.limit = PLACES, .interval_ns = 250 * BR_NS_PER_MS};
    struct br_gate *gate = br__gate_new(runtime, &options);
    struct br_queue_place places[PLACES] = {0};
    double started[5];
    assert_ok(br__gate_enter(gate, &places[0], "host", false, note_time, &started[0]));
    ck_assert_uint_eq(count_running(places), 1);
    sleep_ms(200);
    double sent = server_clock_ms();
    br__place_sent(&places[0]);
    for (size_t i = 1; i < BR_COUNT(started); i++)
        assert_ok(br__gate_enter(gate, &places[i], "host", false, note_time, &started[i]));
    ck_assert_uint_eq(count_running(places), 5);
    ck_assert_double_ge(started[4] - sent, 1000);
    end_round(places, true);
    br__gate_free(gate);
    ck_assert(br_runtime_free(runtime));
}
END_TEST

void add_tests(TCase *tests) {
    add_table_test(tests, silence_ends_as_it_should, waits);
    tcase_add_loop_test(tests, a_wait_for_the_sink_counts_for_the_timeout_but_is_no_silence, 0, 2);
    tcase_add_test(tests, unanswered_handshake_is_a_failure_to_connect);
    add_table_test(tests, retry_after_is_read_and_clamped, retry_afters);
    tcase_add_test(tests, concurrency_halves_once_a_round_and_grows_back);
    tcase_add_test(tests, turn_that_waits_for_the_run_obeys_a_later_refusal);
    tcase_add_test(tests, late_send_holds_back_the_start_a_second_after_it);
}
