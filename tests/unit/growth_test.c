/* The pool's threads are only described here, so that no verdict depends on the machine's load. */
#include "async/growth.h"

#include <limits.h>
#include <unistd.h>

#include "support/test.h"

enum { THREADS = 2, MOST = 6, MANY_LOOKS = 20 };

static struct br_thread_pool *pool;
static struct br_growth growth;
static struct br_work_batch batch;
static struct br_slot slots[MOST];
static struct br_worker workers[MOST];

/* Describes `count` threads that are all `thread`, and have just begun their items. */
static void open_pool(size_t count, pid_t thread) {
    pool = br__thread_pool_new(&(struct br_workers_options){.threads = THREADS}, NULL);
    growth = (struct br_growth){.most = MOST};
    for (size_t i = 0; i < count; i++) {
        slots[i] = (struct br_slot){.batch = &batch, .span.started_ns = INT64_MAX};
        workers[i] = (struct br_worker){.slot = &slots[i], .id = thread};
        br__list_append(&pool->threads, &workers[i].link);
    }
}

static void close_pool(void) {
    br__list_init(&pool->threads);
    br__thread_pool_close(pool);
}

/* Gives the threads that are allowed after a long time in which items have ended. */
static unsigned look(bool was_disk_read) {
    growth.finished = MOST;
    growth.looked_ns = 0;
    growth.blocks_read = was_disk_read ? -1 : LONG_MAX;
    br__growth_look(&growth, pool);
    return pool->allowed;
}

START_TEST(threads_double_up_to_the_limit_while_a_disk_is_read) {
    static const unsigned allowed[] = {THREADS, 2 * THREADS, 2 * THREADS, MOST, MOST, MOST};
    open_pool(MOST, gettid());
    for (size_t i = 0; i < BR_COUNT(allowed); i++)
        ck_assert_uint_eq(look(true), allowed[i]);
    close_pool();
}
END_TEST

START_TEST(threads_that_run_do_not_grow_for_a_read_now_and_then) {
    open_pool(THREADS, gettid());
    for (int i = 0; i < MANY_LOOKS; i++)
        ck_assert_uint_eq(look(i % 2), THREADS);
    close_pool();
}
END_TEST

START_TEST(threads_do_not_grow_while_one_is_idle_or_has_a_large_file) {
    open_pool(_i ? THREADS : THREADS - 1, gettid());
    if (_i)
        slots[0].span.started_ns = 1;
    for (int i = 0; i < MANY_LOOKS; i++)
        ck_assert_uint_eq(look(true), THREADS);
    close_pool();
}
END_TEST

static void *look_until_grown(void *unused) {
    while (look(false) == THREADS)
        uv_sleep(1);
    return unused;
}

/* This thread is the one that sleeps, until the other has seen it do so. */
START_TEST(sleeping_threads_grow_without_a_disk) {
    open_pool(THREADS, gettid());
    pthread_t looker;
    ck_assert_int_eq(pthread_create(&looker, NULL, look_until_grown, NULL), 0);
    pthread_join(looker, NULL);
    ck_assert_uint_eq(pool->allowed, 2 * THREADS);
    close_pool();
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, threads_double_up_to_the_limit_while_a_disk_is_read);
    tcase_add_test(tests, threads_that_run_do_not_grow_for_a_read_now_and_then);
    tcase_add_loop_test(tests, threads_do_not_grow_while_one_is_idle_or_has_a_large_file, 0, 2);
    tcase_add_test(tests, sleeping_threads_grow_without_a_disk);
}
