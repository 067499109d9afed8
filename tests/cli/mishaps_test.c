/* The guarantee of --post under every order of three mishaps, which chance would seldom bring. */
#include <limits.h>
#include <stdatomic.h>

#include "support/cli.h"
#include "support/server.h"

enum mishap { NONE, DROPPED, BROKEN, SLOWED, TOO_LARGE, REFUSED, REDIRECTED, MISHAPS };

/*
 * A record is its own number, and each four share a story, whose digits are its mishaps. The first
 * two of them meet none, so that the other two find a connection that has been used.
 */
enum { STORIES = MISHAPS * MISHAPS * MISHAPS, RECORDS = 4 * STORIES };

static struct {
    atomic_uint stored[RECORDS];
    unsigned stories[RECORDS];
    char keys[RECORDS][40];
    atomic_bool is_well;
} api;

static void store(long number, const char *head) {
    const char *key = strstr(head, "Idempotency-Key: ");
    char seen[sizeof *api.keys] = "";
    if (key)
        snprintf(seen, sizeof seen, "%.34s", key + strlen("Idempotency-Key: "));
    api.stored[number] += !key || strcmp(seen, api.keys[number]) != 0;
    memcpy(api.keys[number], seen, sizeof seen);
}

static struct reply tell_story(const struct request *request) {
    char *at = request->body + (*request->body == '[');
    enum mishap mishap = api.is_well ? NONE : api.stories[strtol(at, NULL, 10)] % MISHAPS;
    do {
        long number = strtol(at, &at, 10);
        api.stories[number] /= MISHAPS;
        if (mishap <= BROKEN)
            store(number, request->head);
    } while (*at++ == ',');
    const struct reply replies[] = {
        [NONE] = {.body = "{}"},
        [DROPPED] = HANG_UP,
        [BROKEN] = {.status = 500},
        [SLOWED] = {.status = 429},
        [TOO_LARGE] = {.status = 413},
        [REFUSED] = {.status = 422},
        [REDIRECTED] = {.status = 307, .headers = "Location: /\r\n"},
    };
    return replies[mishap];
}

static void compare_with_server(unsigned most_copies) {
    const struct br_value *written = report();
    assert_field(written, "summary.total", text_of("%d", RECORDS));
    BR_EACH_ELEMENT (entry, br__value_member(written, "good")) {
        unsigned stored = api.stored[strtol(field(entry, "index"), NULL, 10)];
        if (!stored || stored > most_copies)
            ck_abort_msg("%s is good, and stored %u times", field(entry, "item"), stored);
    }
    BR_EACH_ELEMENT (entry, br__value_member(written, "failed")) {
        unsigned stored = api.stored[strtol(field(entry, "index"), NULL, 10)];
        const char *code = field(entry, "error.code");
        if (stored > (strcmp(code, "unconfirmed") == 0 ? most_copies : 0))
            ck_abort_msg("%s failed as %s, and is stored %u times", field(entry, "item"), code,
                         stored);
    }
}

static const struct {
    const char *options;
    unsigned most_copies;
} manners[] = {
    {"", 1},
    {"--batch 2 --bisect", 1},
    {"--idempotency-key", 1},
    {"--idempotency-key --batch 2 --bisect", 1},
    {"-X PUT", UINT_MAX},
    {"-X PUT --batch 2 --bisect", UINT_MAX},
};

START_TEST(what_the_server_has_is_good_or_unconfirmed_and_not_stored_again) {
    for (unsigned number = 0; number < RECORDS; number++)
        api.stories[number] = number % 4 < 2 ? NONE : number / 4;
    struct server *server = server_start();
    server_decide(server, tell_story);
    assert_status(sh("seq 0 %d >a.jsonl", RECORDS - 1), 0);
    const char *command = text_of("batchrun --records a.jsonl -j 1 --retries 1 --retry-delay 1ms "
                                  "--post %s/ %s",
                                  server->url, manners[_i].options);
    assert_status(sh("%s", command), 1);
    compare_with_server(manners[_i].most_copies);
    api.is_well = true;
    ck_assert_int_le(sh("%s --resume", command).status, 1);
    compare_with_server(manners[_i].most_copies);
}
END_TEST

void add_tests(TCase *tests) {
    add_table_test(tests, what_the_server_has_is_good_or_unconfirmed_and_not_stored_again, manners);
}
