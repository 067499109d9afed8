#include "support/loop.h"

static struct br_promise *note_then(void *value, void *word) {
    (void)value;
    note(word);
    return NULL;
}

static struct br_promise *resolved(const char *text) {
    return br_promise_resolved(runtime, (void *)text, NULL);
}

static struct br_promise *rejected(const char *text) {
    return br_promise_rejected(runtime, br_error_new(BR_HTTP, "%s", text));
}

static void queue_nested(void *word) {
    note(word);
    assert_ok(br_microtask_queue(runtime, note, "nested"));
}

/* Once through br_runtime_run(), and once as a program that runs the loop itself. */
START_TEST(plain_code_then_microtasks_then_timers) {
    struct br_timer *first = br_timer_new(runtime, queue_nested, "timer1");
    struct br_timer *second = br_timer_new(runtime, note, "timer2");
    br_timer_start(first, 0, 0);
    br_timer_start(second, 0, 0);
    br_promise_release(
        br_promise_then(br_promise_then(resolved(""), note_then, "then1"), note_then, "then2"));
    assert_ok(br_microtask_queue(runtime, queue_nested, "microtask"));
    uv_sleep(5);
    note("plain");
    if (_i)
        uv_run(br_runtime_loop(runtime), UV_RUN_DEFAULT);
    else
        assert_ok(br_runtime_run(runtime));
    ck_assert_str_eq(events(), "plain then1 microtask then2 nested timer1 nested timer2");
    br_timer_free(first);
    br_timer_free(second);
}
END_TEST

START_TEST(runtime_shares_a_programs_own_loop) {
    uv_loop_t loop;
    struct br_runtime *guest;
    ck_assert_int_eq(uv_loop_init(&loop), 0);
    assert_ok(br_runtime_new(&loop, &guest));
    assert_ok(br_microtask_queue(guest, note, "ran"));
    uv_run(&loop, UV_RUN_DEFAULT);
    ck_assert_str_eq(events(), "ran");
    br_runtime_free(guest);
    uv_run(&loop, UV_RUN_DEFAULT);
    ck_assert_int_eq(uv_loop_close(&loop), 0);
}
END_TEST

START_TEST(a_promise_settles_once_and_frees_its_value_once) {
    struct br_promise *promise = br_promise_new(runtime);
    br_promise_resolve(promise, "first", note);
    br_promise_resolve(promise, "second", note);
    br_promise_reject(promise, br_error_new(BR_HTTP, "third"));
    ck_assert_str_eq(events(), "second");
    ck_assert_str_eq(outcome_of(br_promise_then(promise, note_then, "then")), "first");
    ck_assert_str_eq(events(), "second then first");
}
END_TEST

static struct br_promise *wrap_error(const struct br_error *error, void *user) {
    (void)user;
    return br_promise_rejected(runtime, br_error_wrap(br_error_ref(error), "outer"));
}

static struct br_promise *recover(const struct br_error *error, void *user) {
    note((void *)error->message);
    return user;
}

static struct br_promise *clean_up(void *returned) {
    note("finally");
    return returned ? later(1, returned) : NULL;
}

START_TEST(errors_skip_then_and_keep_their_cause) {
    struct br_promise *chain = br_promise_then(rejected("inner"), note_then, "skipped");
    ck_assert_str_eq(outcome_of(br_promise_catch(chain, wrap_error, NULL)), "!outer: inner");
    ck_assert_str_eq(outcome_of(br_promise_catch(resolved("fine"), recover, NULL)), "fine");
    ck_assert_str_eq(outcome_of(br_promise_catch(rejected("caught"), recover, NULL)), "");
    ck_assert_str_eq(outcome_of(br_promise_catch(rejected("too"), recover, later(1, "adopted"))),
                     "adopted");
    ck_assert_str_eq(events(), "caught too");
}
END_TEST

START_TEST(finally_passes_the_outcome_on_unless_it_fails) {
    ck_assert_str_eq(outcome_of(br_promise_finally(resolved("value"), clean_up, NULL)), "value");
    ck_assert_str_eq(outcome_of(br_promise_finally(resolved("value"), clean_up, "other")), "value");
    ck_assert_str_eq(outcome_of(br_promise_finally(rejected("error"), clean_up, "other")),
                     "!error");
    ck_assert_str_eq(outcome_of(br_promise_finally(resolved("value"), clean_up, "!worse")),
                     "!worse");
    ck_assert_str_eq(events(), "finally finally finally finally");
}
END_TEST

START_TEST(a_promise_that_cannot_settle_is_an_error_and_no_hang) {
    struct br_promise *itself = br_promise_new(runtime);
    br_promise_adopt(itself, br_promise_ref(itself));
    ck_assert_str_eq(outcome_of(itself), "!a promise cannot wait for itself");
    assert_contains(outcome_of(br_promise_then(br_promise_new(runtime), note_then, "never")),
                    "dropped");
    assert_contains(outcome_of(br_promise_new(runtime)), "nothing is left");
    ck_assert_str_eq(events(), "");
}
END_TEST

enum { CHAIN_LENGTH = 1000000 };

static struct {
    size_t calls;
    uintptr_t lowest, highest;
} stack = {.lowest = UINTPTR_MAX};

static struct br_promise *step(void *value, void *nests) {
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    stack.lowest = BR_MIN(stack.lowest, here);
    stack.highest = BR_MAX(stack.highest, here);
    return ++stack.calls < CHAIN_LENGTH && nests ? br_promise_then(resolved(value), step, nests)
                                                 : NULL;
}

/* A chain built up front, and a loop in which each step returns the next. */
START_TEST(a_million_continuations_need_no_stack) {
    struct br_promise *chain = resolved("end");
    for (size_t i = 0; i < (_i ? 1 : CHAIN_LENGTH); i++)
        chain = br_promise_then(chain, step, _i ? &stack : NULL);
    ck_assert_str_eq(outcome_of(chain), "end");
    ck_assert_uint_eq(stack.calls, CHAIN_LENGTH);
    ck_assert_uint_eq(stack.lowest, stack.highest);
}
END_TEST

static void note_rejection(const struct br_error *error, void *user) {
    (void)user;
    note((void *)error->message);
}

static void catch_it(void *promise) {
    br_promise_release(br_promise_catch(promise, recover, NULL));
}

START_TEST(an_unhandled_rejection_is_reported) {
    br_promise_release(br_promise_then(later(1, "!lost"), note_then, "skipped"));
    struct br_timer *distant = br_timer_new(runtime, note, "too late");
    br_timer_start(distant, 3600000, 0);
    struct br_error *err = br_runtime_run(runtime);
    ck_assert_str_eq(err->message, "unhandled rejection");
    ck_assert_str_eq(err->cause->message, "lost");
    br_error_free(err);
    br_timer_free(distant);

    br_runtime_set_hooks(runtime, &(struct br_hooks){.unhandled_rejection = note_rejection});
    br_promise_release(rejected("hooked"));
    br_promise_ignore(rejected("ignored"));
    assert_ok(br_microtask_queue(runtime, catch_it, rejected("in-time")));
    assert_ok(br_runtime_run(runtime));
    ck_assert_str_eq(events(), "in-time hooked");
}
END_TEST

typedef struct br_promise *combinator(struct br_runtime *, struct br_promise *const *, size_t);

/* The inputs settle from last to first. */
static const struct {
    combinator *combine;
    const char *inputs[4], *outcome;
} combinations[] = {
    {br_promise_all, {"a", "b", "c"}, "[a b c]"},
    {br_promise_all, {"!a", "!b", "c"}, "!b"},
    {br_promise_all, {NULL}, "[]"},
    {br_promise_all_settled, {"a", "!b", "c"}, "[a !b c]"},
    {br_promise_all_settled, {NULL}, "[]"},
    {br_promise_any, {"a", "b", "!c"}, "b"},
    {br_promise_any, {"!a", "!b", "!c"}, "!all 3 failed a b c"},
    {br_promise_any, {NULL}, "!there was nothing to try"},
    {br_promise_race, {"!a", "b"}, "b"},
    {br_promise_race, {"a", "!b"}, "!b"},
    {br_promise_race, {NULL}, "pending"},
};

static char *describe(const struct br_promise *promise, bool lists) {
    const struct br_error *error = br_promise_error(promise);
    if (br_promise_state(promise) == BR_PENDING)
        return "pending";
    if (!error && !lists)
        return br_promise_value(promise);
    char *text = error ? text_of("!%s", error->message) : "";
    for (size_t i = 0; error && i < error->error_count; i++)
        text = text_of("%s %s", text, error->errors[i]->message);
    const struct br_results *results = br_promise_value(promise);
    for (size_t i = 0; results && i < results->count; i++) {
        const struct br_result *result = &results->items[i];
        text = text_of("%s%s%s%s", text, i ? " " : "", result->error ? "!" : "",
                       result->error ? result->error->message : (char *)result->value);
    }
    return error ? text : text_of("[%s]", text);
}

START_TEST(combinators_follow_javascripts_rules) {
    const char *const *texts = combinations[_i].inputs;
    combinator *combine = combinations[_i].combine;
    struct br_promise *inputs[4] = {0};
    size_t count = 0;
    for (; texts[count]; count++)
        inputs[count] = br_promise_ref(br_promise_new(runtime));
    struct br_promise *whole = combine(runtime, inputs, count);
    br_promise_ignore(br_promise_ref(whole));
    while (count--) {
        br_promise_adopt(inputs[count], *texts[count] == '!' ? rejected(texts[count] + 1)
                                                             : resolved(texts[count]));
        br_promise_release(inputs[count]);
        assert_ok(br_runtime_run(runtime));
    }
    assert_ok(br_runtime_run(runtime));
    bool lists = combine == br_promise_all || combine == br_promise_all_settled;
    ck_assert_str_eq(describe(whole, lists), combinations[_i].outcome);
    br_promise_release(whole);
}
END_TEST

START_TEST(a_decided_combinator_does_not_wait_for_the_rest) {
    struct br_promise *slow = br_promise_new(runtime);
    struct br_promise *failing[] = {br_promise_ref(slow), rejected("no")};
    ck_assert_str_eq(outcome_of(br_promise_all(runtime, failing, 2)), "!no");
    struct br_promise *winning[] = {br_promise_ref(slow), resolved("yes")};
    ck_assert_str_eq(outcome_of(br_promise_any(runtime, winning, 2)), "yes");
    br_promise_release(slow);
}
END_TEST

void add_tests(TCase *tests) {
    use_runtime(tests);
    tcase_add_loop_test(tests, plain_code_then_microtasks_then_timers, 0, 2);
    tcase_add_test(tests, runtime_shares_a_programs_own_loop);
    tcase_add_test(tests, a_promise_settles_once_and_frees_its_value_once);
    tcase_add_test(tests, errors_skip_then_and_keep_their_cause);
    tcase_add_test(tests, finally_passes_the_outcome_on_unless_it_fails);
    tcase_add_test(tests, a_promise_that_cannot_settle_is_an_error_and_no_hang);
    tcase_add_loop_test(tests, a_million_continuations_need_no_stack, 0, 2);
    tcase_add_test(tests, an_unhandled_rejection_is_reported);
    add_table_test(tests, combinators_follow_javascripts_rules, combinations);
    tcase_add_test(tests, a_decided_combinator_does_not_wait_for_the_rest);
}
