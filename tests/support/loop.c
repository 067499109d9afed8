#include "support/loop.h"

struct br_runtime *runtime;
static struct br_buf words;

static void open_runtime(void) {
    assert_ok(br_runtime_new(NULL, &runtime));
}

static void close_runtime(void) {
    assert_ok(br_runtime_run(runtime));
    ck_assert_msg(br_runtime_free(runtime), "a handle is still open");
    runtime = NULL;
}

void use_runtime(TCase *tests) {
    tcase_add_checked_fixture(tests, open_runtime, close_runtime);
}

void note(void *word) {
    br__buf_printf(&words, "%s%s", words.length ? " " : "", (char *)word);
}

const char *events(void) {
    return br__buf_text(&words);
}

char *outcome_of(struct br_promise *promise) {
    struct br_error *err = br_promise_wait(promise);
    char *text = br_error_text(err), *value = br_promise_value(promise);
    char *outcome = err ? text_of("!%s", text) : text_of("%s", value ? value : "");
    free(text);
    br_error_free(err);
    br_promise_release(promise);
    return outcome;
}

static struct br_promise *settle_with(void *value, void *user) {
    (void)value;
    const char *text = user;
    return *text == '!' ? br_promise_rejected(runtime, br_error_new(BR_NETWORK, "%s", text + 1))
                        : br_promise_resolved(runtime, strdup(text), free);
}

struct br_promise *later(unsigned ms, const char *text) {
    return br_promise_then(br_sleep(runtime, ms, NULL), settle_with, (void *)text);
}
