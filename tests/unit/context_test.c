#include <inttypes.h>

#include "support/loop.h"

enum { FLOWS = 4, HOPS = 40 };

static const char key = 0;
static struct br_workers *workers;
static struct br_limiter *limiter;
static struct random delays = {7};
static unsigned switches;

struct flow {
    struct br_promise *done;
    unsigned hops;
    _Atomic unsigned strays;
    _Atomic bool destroyed;
};

static void look(struct flow *flow) {
    flow->strays += flow->destroyed;
    flow->strays += (uintptr_t)br_context_get(&key) - (uintptr_t)flow > 0;
}

static struct br_error *look_on_worker(struct br_worker *worker, void *flow, void **value) {
    (void)worker, (void)value;
    look(flow);
    return NULL;
}

static struct br_promise *look_in_slot(void *flow) {
    look(flow);
    return br_sleep(runtime, 1, NULL);
}

static struct br_promise *hop(void *value, void *user) {
    (void)value;
    static struct flow *last;
    struct flow *flow = user;
    look(flow);
    switches += last != flow;
    last = flow;
    if (++flow->hops == HOPS)
        return NULL;
    uint64_t way = random_below(&delays, 4);
    struct br_promise *next =
        way == 0 ? br_sleep(runtime, random_below(&delays, 3), NULL)
        : way == 1
            ? br_workers_call(workers, &(struct br_call){.run = look_on_worker, .user = flow})
        : way == 2 ? br_limiter_run(limiter, NULL, look_in_slot, flow)
                   : br_promise_resolved(runtime, NULL, NULL);
    return br_promise_then(next, hop, flow);
}

static void start_flow(void *user) {
    struct flow *flow = user;
    flow->done = hop(NULL, flow);
}

static void mark_destroyed(void *flow) {
    ((struct flow *)flow)->destroyed = true;
}

START_TEST(four_interleaved_contexts_never_mix) {
    static struct flow flows[FLOWS];
    assert_ok(br_workers_new(runtime, &(struct br_workers_options){.threads = 2}, &workers));
    limiter = br_limiter_new(runtime, &(struct br_limiter_options){.limit = 1});
    for (size_t i = 0; i < FLOWS; i++)
        assert_ok(br_context_run(&key, &flows[i], mark_destroyed, start_flow, &flows[i]));
    ck_assert_ptr_null(br_context_get(&key));
    for (size_t i = 0; i < FLOWS; i++)
        ck_assert_str_eq(outcome_of(flows[i].done), "");
    br_workers_free(workers);
    br_limiter_free(limiter);
    assert_ok(br_runtime_run(runtime));
    ck_assert_uint_gt(switches, FLOWS * 4);
    for (size_t i = 0; i < FLOWS; i++) {
        ck_assert_uint_eq(flows[i].hops, HOPS);
        ck_assert_uint_eq(flows[i].strays, 0);
        ck_assert(flows[i].destroyed);
    }
}
END_TEST

static const char other_key = 0;

static void note_both(void *user) {
    (void)user;
    note(br_context_get(&key));
    note(br_context_get(&other_key));
}

static void shadow(void *user) {
    assert_ok(br_context_run(&key, "inner", NULL, note_both, user));
    note_both(user);
}

static void add_other(void *user) {
    assert_ok(br_context_run(&other_key, "other", NULL, shadow, user));
}

START_TEST(an_inner_value_shadows_only_its_own_key) {
    assert_ok(br_context_run(&key, "outer", NULL, add_other, NULL));
    ck_assert_str_eq(events(), "inner other outer other");
}
END_TEST

static void on_init(uint64_t id, uint64_t trigger_id, const char *kind, void *user) {
    (void)user;
    note(text_of("%s%" PRIu64 "<%" PRIu64, kind, id, trigger_id));
    struct br_scope unseen;
    br_scope_open(&unseen, runtime, "unseen");
    br_scope_close(&unseen);
}

static void on_before(uint64_t id, void *user) {
    (void)user;
    note(text_of("(%" PRIu64, id));
}

static void on_after(uint64_t id, void *user) {
    (void)user;
    note(text_of("%" PRIu64 ")", id));
}

static void on_destroy(uint64_t id, void *user) {
    (void)user;
    note(text_of("~%" PRIu64, id));
}

static void queue_work(void *user) {
    ck_assert_uint_eq(br_runtime_current_id(runtime), 1);
    assert_ok(br_microtask_queue(runtime, note, user));
}

START_TEST(hooks_see_each_callback_but_not_their_own) {
    br_runtime_set_hooks(runtime, &(struct br_hooks){.init = on_init,
                                                     .before = on_before,
                                                     .after = on_after,
                                                     .destroy = on_destroy});
    struct br_timer *timer = br_timer_new(runtime, queue_work, "work");
    br_timer_start(timer, 0, 0);
    assert_ok(br_runtime_run(runtime));
    br_timer_free(timer);
    assert_ok(br_runtime_run(runtime));
    ck_assert_str_eq(events(), "timer1<0 (1 microtask3<1 1) (3 work 3) ~3 ~1");
}
END_TEST

void add_tests(TCase *tests) {
    use_runtime(tests);
    tcase_add_test(tests, four_interleaved_contexts_never_mix);
    tcase_add_test(tests, an_inner_value_shadows_only_its_own_key);
    tcase_add_test(tests, hooks_see_each_callback_but_not_their_own);
}
