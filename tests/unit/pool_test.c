/* Seeded properties of the map, on timers, and of the workers, on threads. */
#include <semaphore.h>
#include <stdatomic.h>

#include "support/loop.h"

enum { MOST_ITEMS = 60 };

struct task {
    unsigned delay, starts, ends;
    bool fails, cancels;
};

static struct {
    struct task tasks[MOST_ITEMS];
    size_t count, limit, begun;
    enum br_mode mode;
    struct br_signal *signal;
    bool may_stop;
    atomic_size_t running, peak;
} trial;

static void make_trial(uint64_t seed) {
    struct random random = {seed};
    trial.limit = 1 + random_below(&random, 8);
    trial.count = random_below(&random, 4) ? random_below(&random, MOST_ITEMS) : trial.limit;
    trial.mode = random_below(&random, 2) ? BR_ALL_SETTLED : random_below(&random, 4);
    trial.signal = br_signal_new(runtime);
    uint64_t failure_odds = 1 + random_below(&random, 10);
    for (size_t i = 0; i < trial.count; i++)
        trial.tasks[i] = (struct task){.delay = random_below(&random, 3),
                                       .fails = !random_below(&random, failure_odds)};
    bool cancels = trial.count && !random_below(&random, 3);
    if (cancels)
        trial.tasks[random_below(&random, trial.count)].cancels = true;
    trial.may_stop = cancels || trial.mode != BR_ALL_SETTLED;
}

static void enter(struct task *task) {
    task->starts++;
    size_t running = ++trial.running, peak = trial.peak;
    while (running > peak && !atomic_compare_exchange_weak(&trial.peak, &peak, running))
        continue;
}

static struct br_promise *give_result(void *value, void *user) {
    (void)value;
    struct task *task = user;
    if (task->cancels)
        br_signal_abort(trial.signal, NULL);
    return task->fails
               ? br_promise_rejected(runtime, br_error_new(BR_HTTP, "%td", task - trial.tasks))
               : br_promise_resolved(runtime, task, NULL);
}

static struct br_promise *leave(void *user) {
    ((struct task *)user)->ends++;
    trial.running--;
    return NULL;
}

static struct br_promise *start_task(void *item, size_t index, struct br_signal *signal,
                                     void *user) {
    (void)user;
    ck_assert(item == &trial.tasks[index] && index == trial.begun++ &&
              !br_signal_reason(trial.signal));
    enter(item);
    struct br_promise *wait = br_sleep(runtime, trial.tasks[index].delay, signal);
    return br_promise_finally(br_promise_then(wait, give_result, item), leave, item);
}

static void check_results(const struct br_results *results) {
    ck_assert_uint_eq(results->count, trial.count);
    for (size_t i = 0; i < trial.count; i++) {
        if (trial.tasks[i].fails)
            ck_assert_str_eq(results->items[i].error->message, text_of("%zu", i));
        else
            ck_assert_ptr_eq(results->items[i].value, &trial.tasks[i]);
    }
}

START_TEST(a_map_keeps_its_limit_and_its_order) {
    make_trial(_i);
    struct br_array_iterator array;
    const struct br_map_options options = {
        .source =
            br_array_iterator_init(&array, runtime, trial.tasks, trial.count, sizeof(struct task)),
        .limit = trial.limit,
        .mode = trial.mode,
        .signal = trial.signal,
        .start = start_task};
    struct br_promise *map = br_map(runtime, &options);
    struct br_error *err = br_promise_wait(map);

    ck_assert_uint_eq(trial.peak, BR_MIN(trial.limit, trial.count));
    ck_assert(trial.may_stop || trial.begun == trial.count);
    size_t failures = 0;
    for (size_t i = 0; i < trial.count; i++) {
        ck_assert(trial.tasks[i].starts == (i < trial.begun) &&
                  trial.tasks[i].ends == trial.tasks[i].starts);
        failures += trial.tasks[i].fails;
    }
    if (br_signal_reason(trial.signal))
        ck_assert(err || trial.mode == BR_ANY || trial.mode == BR_RACE);
    else if (trial.mode != BR_RACE)
        ck_assert_int_eq(!!err, trial.mode == BR_ALL
                                    ? failures > 0
                                    : trial.mode == BR_ANY && failures == trial.count);
    if (!err && trial.mode <= BR_ALL)
        check_results(br_promise_value(map));
    else if (!err)
        ck_assert(!((struct task *)br_promise_value(map))->fails);
    br_error_free(err);
    br_promise_release(map);
    br_signal_release(trial.signal);
}
END_TEST

static struct br_tally tally;

static void *run_task(void *item, struct br_worker *worker, void *user) {
    (void)worker, (void)user;
    struct task *task = item;
    enter(task);
    /* The first items wait for each other, so this ends only if all N threads get one. */
    while (trial.peak < BR_MIN(trial.limit, trial.count))
        uv_sleep(1);
    uv_sleep(task->delay);
    trial.running--;
    return task;
}

static void count_task(void *result, void *user) {
    (void)user;
    br_tally_count(&tally, !((struct task *)result)->fails);
}

static void end_task(const struct br_work_end *end, void *user) {
    (void)user;
    struct task *task = end->item;
    task->ends++;
    ck_assert(end->stopped ? end->error && !task->starts : end->error || end->result == task);
    if (task->cancels)
        br_signal_abort(trial.signal, NULL);
}

START_TEST(workers_keep_their_limit_and_end_each_item_once) {
    make_trial(_i);
    tally.mode = trial.mode;
    struct br_workers *workers;
    assert_ok(
        br_workers_new(runtime, &(struct br_workers_options){.threads = trial.limit}, &workers));
    struct br_promise *batches[MOST_ITEMS];
    size_t batch_count = 0;
    for (size_t next = 0; next < trial.count; batch_count++) {
        void *items[7];
        struct br_work work = {.items = items,
                               .run = run_task,
                               .commit = count_task,
                               .done = end_task,
                               .signal = trial.signal,
                               .tally = &tally};
        while (work.count <= (size_t)_i % BR_COUNT(items) && next < trial.count)
            items[work.count++] = &trial.tasks[next++];
        batches[batch_count] = br_workers_submit(workers, &work);
    }
    struct br_promise *all = br_promise_all(runtime, batches, batch_count);
    assert_ok(br_promise_wait(all));

    ck_assert_uint_eq(br_workers_peak(workers), BR_MIN(trial.limit, trial.count));
    ck_assert_uint_eq(trial.peak, BR_MIN(trial.limit, trial.count));
    for (size_t i = 0; i < trial.count; i++) {
        ck_assert(trial.tasks[i].ends == 1 &&
                  trial.tasks[i].starts <= (i ? trial.tasks[i - 1].starts : 1));
        ck_assert(trial.may_stop || trial.tasks[i].starts);
    }
    if (trial.mode == BR_ALL)
        ck_assert_uint_le(tally.failures, trial.limit);
    br_promise_release(all);
    br_workers_free(workers);
    br_signal_release(trial.signal);
}
END_TEST

static sem_t unstick, released;

static struct br_error *get_stuck(struct br_worker *worker, void *user, void **value) {
    (void)worker, (void)user;
    sem_wait(&unstick);
    *value = strdup("late");
    return NULL;
}

static void post_released(void *user) {
    (void)user;
    sem_post(&released);
}

static struct br_error *poll_for_end(struct br_worker *worker, void *user, void **value) {
    (void)user, (void)value;
    struct br_error *err;
    while (!(err = br_worker_check(worker)))
        uv_sleep(1);
    return err;
}

static struct br_error *answer(struct br_worker *worker, void *user, void **value) {
    (void)worker;
    *value = user;
    return NULL;
}

/* Once by the workers' timeout, once by a signal. */
START_TEST(a_stuck_thread_is_replaced_and_its_late_result_dropped) {
    sem_init(&unstick, 0, 0);
    sem_init(&released, 0, 0);
    struct br_workers *workers;
    assert_ok(br_workers_new(runtime, &(struct br_workers_options){.timeout_ms = _i ? 0 : 500},
                             &workers));
    for (int stuck = 0; stuck < 2; stuck++) {
        struct br_signal *signal = _i ? br_signal_timeout(runtime, 500) : NULL;
        const struct br_call call = {.run = stuck ? get_stuck : poll_for_end,
                                     .destroy = free,
                                     .release = stuck ? post_released : NULL,
                                     .signal = signal};
        ck_assert_str_eq(outcome_of(br_workers_call(workers, &call)), "!timed out after 500 ms");
        br_signal_release(signal);
    }
    ck_assert_str_eq(
        outcome_of(br_workers_call(workers, &(struct br_call){.run = answer, .user = "next"})),
        "next");
    br_workers_free(workers);
    assert_ok(br_runtime_run(runtime));
    ck_assert_int_eq(sem_trywait(&released), -1);
    sem_post(&unstick);
    sem_wait(&released);
}
END_TEST

START_TEST(a_full_queue_refuses_work) {
    struct br_workers *workers;
    assert_ok(br_workers_new(runtime, &(struct br_workers_options){.queue_limit = 2}, &workers));
    const struct br_work work = {.items = (void *[3]){0}, .count = 3};
    ck_assert_str_eq(outcome_of(br_workers_submit(workers, &work)), "!the workers' queue is full");
    br_workers_free(workers);
}
END_TEST

static size_t weigh_ten(const void *item) {
    (void)item;
    return 10;
}

static void count_begun(struct br_pool *pool, struct br_batch *batch, void *user) {
    (void)pool, (void)user;
    trial.begun += batch->count;
}

START_TEST(a_window_bounds_bytes_and_parked_items_make_room) {
    struct br_array_iterator array;
    const struct br_pool_options options = {
        .source = br_array_iterator_init(&array, runtime, trial.tasks, 5, sizeof(struct task)),
        .window = 100,
        .batch = 1,
        .window_bytes = 30,
        .parked_bytes = 10,
        .weigh = weigh_ten,
        .begin = count_begun};
    struct br_pool *pool = br_pool_new(runtime, &options);
    struct br_promise *done = br_pool_run(pool);
    assert_ok(br_runtime_run(runtime));
    ck_assert_uint_eq(trial.begun, 3);
    ck_assert(br_pool_park(pool, 10) && !br_pool_park(pool, 10));
    assert_ok(br_runtime_run(runtime));
    ck_assert_uint_eq(trial.begun, 4);
    br_pool_unpark(pool, 10);
    for (int i = 0; i < 5; i++) {
        ck_assert_int_eq(br_promise_state(done), BR_PENDING);
        br_pool_leave(pool, 10);
        assert_ok(br_runtime_run(runtime));
    }
    ck_assert_str_eq(outcome_of(done), "");
    ck_assert(br_pool_drained(pool));
    br_pool_free(pool);
}
END_TEST

void add_tests(TCase *tests) {
    use_runtime(tests);
    tcase_add_loop_test(tests, a_map_keeps_its_limit_and_its_order, 0, 80);
    tcase_add_loop_test(tests, workers_keep_their_limit_and_end_each_item_once, 0, 80);
    tcase_add_loop_test(tests, a_stuck_thread_is_replaced_and_its_late_result_dropped, 0, 2);
    tcase_add_test(tests, a_full_queue_refuses_work);
    tcase_add_test(tests, a_window_bounds_bytes_and_parked_items_make_room);
}
