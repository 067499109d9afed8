/* The guarantee of --post, judged by the server's own log. */
#include <signal.h>
#include <stdatomic.h>

#include "journal/line.h"
#include "support/crash.h"
#include "support/server.h"

#define JOURNAL "batchrun-report.post.journal"
enum { MOST_RECORDS = 10000 };

static struct {
    atomic_uint stored[MOST_RECORDS];
    char keys[MOST_RECORDS][40];
    struct random random;
    unsigned lasts_requests;
} api = {.random = {1}};

/* A record is its own number. One with a key is stored only if that key is new. */
static void store(const struct request *request) {
    long number = strtol(request->body, NULL, 10);
    const char *key = strstr(request->head, "Idempotency-Key: ");
    char seen[sizeof *api.keys] = "";
    if (key)
        snprintf(seen, sizeof seen, "%.34s", key + strlen("Idempotency-Key: "));
    api.stored[number] += !key || strcmp(seen, api.keys[number]) != 0;
    memcpy(api.keys[number], seen, sizeof seen);
}

static struct reply calm(const struct request *request) {
    store(request);
    return (struct reply){.then = request->number_on_connection == api.lasts_requests ? THEN_HANG_UP
                                                                                      : THEN_GO_ON};
}

static struct reply moody(const struct request *request) {
    uint64_t mood = random_below(&api.random, 200);
    if (mood > 2)
        store(request);
    switch (mood) {
    case 0:
    case 3:
        return HANG_UP;
    case 1:
        return (struct reply){.status = 429};
    case 2:
    case 4:
        return (struct reply){.status = 500};
    case 5:
        return (struct reply){.status = 504};
    case 6:
        return (struct reply){.headers = "Connection: close\r\n", .then = THEN_HANG_UP};
    default:
        return (struct reply){.then = mood == 7 ? THEN_HANG_UP : THEN_GO_ON};
    }
}

static char *prepare(struct reply (*decide)(const struct request *), unsigned records,
                     struct server **out) {
    struct server *server = *out = server_start();
    server_decide(server, decide);
    assert_status(sh("seq 0 %u >a.jsonl", records - 1), 0);
    return text_of("--records a.jsonl --retry-delay 1ms --post %s/", server->url);
}

/* Returns how many are unconfirmed. */
static unsigned judge(unsigned records) {
    const struct br_value *written = report();
    assert_field(written, "summary.total", text_of("%u", records));
    const struct br_value *good = br__value_member(written, "good"),
                          *failed = br__value_member(written, "failed");
    BR_EACH_ELEMENT (entry, good)
        if (api.stored[strtol(field(entry, "index"), NULL, 10)] != 1)
            ck_abort_msg("%s is good, but was not stored exactly once", field(entry, "item"));
    BR_EACH_ELEMENT (entry, failed)
        if (api.stored[strtol(field(entry, "index"), NULL, 10)] > 1 ||
            strcmp(field(entry, "error.code"), "unconfirmed") != 0)
            ck_abort_msg("%s failed as %s, or was stored twice", field(entry, "item"),
                         field(entry, "error.code"));
    return failed->length;
}

/* Without a key, and with one. */
START_TEST(kills_and_a_moody_server_cause_no_duplicate_and_no_loss) {
    struct server *server;
    const char *arguments = text_of("%s --retries 20 %s", prepare(moody, MOST_RECORDS, &server),
                                    _i ? "--idempotency-key" : "");
    struct crashes crashes = {{_i}, JOURNAL, _i ? 35000 : 70000, 0};
    assert_status(run_through_crashes(&crashes, arguments), !_i);
    ck_assert_uint_ge(crashes.kills, 50);
    unsigned unconfirmed = judge(MOST_RECORDS);
    ck_assert_uint_le(unconfirmed, _i ? 0 : MOST_RECORDS / 10);
}
END_TEST

/* Leaves what was synced, as if on another boot, and then nothing or a hole. Returns the lines
 * lost. */
static size_t cut_the_power(bool leaves_hole) {
    size_t length, synced = 0, lost = 0;
    char *text = read_file(JOURNAL, &length), *header_end = strchr(text, '\n') + 1;
    struct br_buf out = {0};
    br__buf_add(&out, text, (size_t)(header_end - text));
    for (char *at = header_end, *end; (end = strchr(at, '\n')); at = end + 1) {
        struct br_journal_line line;
        ck_assert(br__journal_line_read(&line, at, (size_t)(end - at)));
        line.key.low += line.type == BR_LINE_BEGIN;
        br__journal_line_write(&out, &line);
        lost = line.type == BR_LINE_RESERVED ? 0 : lost + 1;
        synced = line.type == BR_LINE_RESERVED ? out.length : synced;
    }
    if (leaves_hole && synced)
        memset(out.data + synced, 0, (out.length - synced) / 2);
    write_bytes(JOURNAL, out.data, leaves_hole ? out.length : synced);
    br__buf_release(&out);
    return lost;
}

static struct reply stalls_once(const struct request *request) {
    store(request);
    return strtol(request->body, NULL, 10) == 300 ? SILENCE : (struct reply){0};
}

START_TEST(after_a_reboot_every_reserved_record_is_in_doubt) {
    struct server *server;
    const char *arguments = prepare(stalls_once, 2000, &server);
    struct run run = sh_start("exec batchrun -j 1 %s", arguments);
    wait_until(api.stored[300]);
    kill(run.pid, SIGKILL);
    sh_wait(run);
    ck_assert_uint_gt(cut_the_power(_i), 0);
    for (int again = 0; again < 2; again++) {
        assert_status(sh("batchrun --resume %s", arguments), 1);
        unsigned unconfirmed = judge(2000);
        ck_assert(unconfirmed > 1 && unconfirmed < 1000);
    }
}
END_TEST

static const struct {
    unsigned lasts_requests, idle_ms, records;
    const char *options;
} closers[] = {
    {1, 0, 300, ""}, {2, 0, 300, ""}, {5, 0, 400, "--rate 400/s"}, {0, 1000, 3, "--rate 1/s"}};

START_TEST(a_server_that_merely_closes_connections_causes_no_doubt) {
    struct server *server;
    api.lasts_requests = closers[_i].lasts_requests;
    const char *arguments = prepare(calm, closers[_i].records, &server);
    server_close_idle(server, closers[_i].idle_ms);
    assert_status(sh("batchrun %s %s", arguments, closers[_i].options), 0);
    ck_assert_uint_eq(judge(closers[_i].records), 0);
}
END_TEST

static struct reply hundred_a_second(const struct request *request) {
    static double window_ms;
    static unsigned served;
    if (request->ms >= window_ms + 1000) {
        window_ms = request->ms;
        served = 0;
    }
    return served++ < 100 ? calm(request) : (struct reply){.status = 429};
}

START_TEST(a_servers_own_rate_limit_fails_no_record) {
    struct server *server;
    assert_status(sh("batchrun %s --retry-delay 300ms", prepare(hundred_a_second, 250, &server)),
                  0);
    ck_assert_uint_eq(judge(250), 0);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, kills_and_a_moody_server_cause_no_duplicate_and_no_loss, 0, 2);
    tcase_add_loop_test(tests, after_a_reboot_every_reserved_record_is_in_doubt, 0, 2);
    add_table_test(tests, a_server_that_merely_closes_connections_causes_no_doubt, closers);
    tcase_add_test(tests, a_servers_own_rate_limit_fails_no_record);
}
