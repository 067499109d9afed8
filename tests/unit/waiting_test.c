/* Abort signals, retries and the limiter. */
#include "support/loop.h"

enum { HOUR_MS = 3600000 };

static uint64_t ms_since(uint64_t start_ns) {
    return (uv_hrtime() - start_ns) / BR_NS_PER_MS;
}

START_TEST(a_timeout_is_told_apart_from_a_cancel) {
    struct br_signal *manual = br_signal_new(runtime), *timeout = br_signal_timeout(runtime, 5);
    struct br_signal *either =
        br_signal_any(runtime, (struct br_signal *[]){NULL, manual, timeout}, 3);
    ck_assert_ptr_null(br_signal_reason(either));
    ck_assert_str_eq(outcome_of(br_sleep(runtime, HOUR_MS, either)), "!timed out after 5 ms");
    br_signal_abort(manual, NULL);
    br_signal_abort(manual, br_error_new(BR_HTTP, "too late"));
    ck_assert_int_eq(br_signal_reason(either)->code, BR_TIMEOUT);
    ck_assert_int_eq(br_signal_reason(manual)->code, BR_CANCELLED);

    struct br_signal *born_aborted = br_signal_any(runtime, &manual, 1);
    ck_assert_str_eq(outcome_of(br_sleep(runtime, HOUR_MS, born_aborted)), "!cancelled");
    br_signal_release(born_aborted);
    br_signal_release(either);
    br_signal_release(timeout);
    br_signal_release(manual);
    br_signal_release(br_signal_timeout(runtime, HOUR_MS)); /* must not keep the loop alive */
}
END_TEST

START_TEST(a_timer_never_fires_early_after_slow_work) {
    uv_sleep(30);
    uint64_t start = uv_hrtime();
    outcome_of(br_sleep(runtime, 20, NULL));
    ck_assert_uint_ge(ms_since(start), 20);
}
END_TEST

static const struct {
    unsigned failures;
    uint32_t random;
    uint64_t ms;
} waits[] = {{1, 0, 300},          {3, 0, 1200},          {6, 0, 8000}, {4000000000U, 0, 8000},
             {1, UINT32_MAX, 390}, {9, UINT32_MAX, 10400}};

START_TEST(backoff_doubles_up_to_its_cap_and_adds_jitter) {
    ck_assert_uint_eq(br_backoff_ms(&BR_BACKOFF_DEFAULT, waits[_i].failures, waits[_i].random),
                      waits[_i].ms);
}
END_TEST

static struct br_promise *follow_script(unsigned number, void *script) {
    const char *text = ((const char **)script)[number - 1];
    note((void *)text);
    return later(0, text);
}

static struct br_repeat judge(const struct br_error *error, void *user) {
    (void)user;
    bool busy = strcmp(error->message, "busy") == 0;
    return (struct br_repeat){.allowed = strcmp(error->message, "fatal") != 0,
                              .uncounted = busy,
                              .wait_ms = busy ? 20 : 0};
}

static const struct {
    const char *script[5], *events, *outcome;
    uint64_t least_ms;
} attempts[] = {
    {{"!a", "!b", "ok"}, "!a !b ok", "ok", 15},
    {{"!a", "!b", "!c", "ok"}, "!a !b !c", "!c", 15},
    {{"!fatal", "ok"}, "!fatal", "!fatal", 0},
    {{"!busy", "!busy", "!busy", "ok"}, "!busy !busy !busy ok", "ok", 60},
};

START_TEST(retry_repeats_what_its_caller_allows) {
    uint64_t start = uv_hrtime();
    const struct br_retry_options options = {.attempt = follow_script,
                                             .judge = judge,
                                             .retries = 2,
                                             .backoff = {.base_ms = 5, .cap_ms = 100},
                                             .user = (void *)attempts[_i].script};
    ck_assert_str_eq(outcome_of(br_retry(runtime, &options)), attempts[_i].outcome);
    ck_assert_str_eq(events(), attempts[_i].events);
    ck_assert_uint_ge(ms_since(start), attempts[_i].least_ms);
}
END_TEST

START_TEST(an_abort_ends_the_wait_between_attempts) {
    struct br_signal *signal = br_signal_timeout(runtime, 50);
    const struct br_retry_options options = {.attempt = follow_script,
                                             .judge = judge,
                                             .retries = 2,
                                             .signal = signal,
                                             .backoff.base_ms = HOUR_MS,
                                             .user = (void *)attempts[0].script};
    ck_assert_int_eq(*outcome_of(br_retry(runtime, &options)), '!');
    ck_assert_str_eq(events(), "!a");
    br_signal_release(signal);
}
END_TEST

static struct br_promise *note_start(void *word) {
    note(word);
    return later(1, word);
}

START_TEST(a_limiter_serves_in_order_and_forgets_the_aborted) {
    struct br_limiter *limiter = br_limiter_new(runtime, &(struct br_limiter_options){.limit = 2});
    struct br_signal *signal = br_signal_new(runtime);
    const char *words[] = {"a", "!b", "gone", "c", "d"};
    struct br_promise *runs[BR_COUNT(words)];
    for (size_t i = 0; i < BR_COUNT(words); i++)
        runs[i] = br_limiter_run(limiter, i == 2 ? signal : NULL, note_start, (void *)words[i]);
    struct br_promise *aborted = br_promise_ref(runs[2]);
    struct br_promise *all = br_promise_all_settled(runtime, runs, BR_COUNT(runs));
    br_signal_abort(signal, NULL);
    assert_ok(br_promise_wait(all));
    ck_assert_str_eq(outcome_of(aborted), "!cancelled");
    ck_assert_str_eq(events(), "a !b c d");
    ck_assert_uint_eq(br_limiter_peak(limiter), 2);
    br_promise_release(all);
    br_signal_release(signal);
    br_limiter_free(limiter);
}
END_TEST

START_TEST(a_limiter_spaces_starts_and_pauses) {
    const struct br_limiter_options options = {.interval_ns = 10 * BR_NS_PER_MS};
    struct br_limiter *limiter = br_limiter_new(runtime, &options);
    uint64_t start = uv_hrtime();
    br_limiter_pause(limiter, 30);
    br_limiter_pause(limiter, 1);
    for (uint64_t i = 0; i < 5; i++) {
        outcome_of(br_limiter_acquire(limiter, NULL));
        ck_assert_uint_ge(ms_since(start), 30 + 10 * i);
        br_limiter_release(limiter);
    }
    br_limiter_free(limiter);
}
END_TEST

void add_tests(TCase *tests) {
    use_runtime(tests);
    tcase_add_test(tests, a_timeout_is_told_apart_from_a_cancel);
    tcase_add_test(tests, a_timer_never_fires_early_after_slow_work);
    add_table_test(tests, backoff_doubles_up_to_its_cap_and_adds_jitter, waits);
    add_table_test(tests, retry_repeats_what_its_caller_allows, attempts);
    tcase_add_test(tests, an_abort_ends_the_wait_between_attempts);
    tcase_add_test(tests, a_limiter_serves_in_order_and_forgets_the_aborted);
    tcase_add_test(tests, a_limiter_spaces_starts_and_pauses);
}
