/* What every test program shares. Each test runs in its own process, in an empty folder. */
#ifndef TESTS_SUPPORT_TEST_H
#define TESTS_SUPPORT_TEST_H

#include <batchrun/error.h>

#include <check.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/buf.h"

/** Each test program defines this; main.c runs what it adds. */
void add_tests(TCase *tests);

#define add_table_test(tests, test, table) tcase_add_loop_test(tests, test, 0, (int)BR_COUNT(table))

#define assert_contains(text, part)                                                                \
    ck_assert_msg(strstr((text), (part)), "no \"%s\" in: %.1500s", (part), (text))
#define assert_lacks(text, part)                                                                   \
    ck_assert_msg(!strstr((text), (part)), "found \"%s\" in: %.1500s", (part), (text))

#define assert_ok(call)                                                                            \
    do {                                                                                           \
        struct br_error *failure = (call);                                                         \
        ck_assert_msg(!failure, "%s: %s", #call, failure ? br_error_text(failure) : "");           \
    } while (0)

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
enum { SANITIZED = 1 }; /* so memory use says nothing about the product */
#else
enum { SANITIZED = 0 };
#endif

/** Memory that lasts until the test ends. */
void *test_alloc(size_t size);
char *test_copy(const char *text, size_t length);
BR_PRINTF(1, 2) char *text_of(const char *format, ...);

/** Both create the folders on the way. */
void write_bytes(const char *path, const void *bytes, size_t length);
void write_file(const char *path, const char *text);

/** Terminated, and kept until the test ends. `length` may be NULL. */
char *read_file(const char *path, size_t *length);
bool file_exists(const char *path);

/** The folder above the tests' own, where anyone may write. It is removed after the last test. */
const char *test_root(void);

/** A new folder on another file system than the test's. The test removes it. */
char *far_folder(void);

/** The path of `name` in fixtures/, or in the public test data. */
char *fixture(const char *name);
char *corpus(const char *name);

/** A seeded generator: the same numbers on every machine. */
struct random {
    uint64_t state;
};
uint64_t random_below(struct random *random, uint64_t bound);

#endif
