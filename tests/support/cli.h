/* Running the real command through a shell, and looking into its report. */
#ifndef TESTS_SUPPORT_CLI_H
#define TESTS_SUPPORT_CLI_H

#include <sys/types.h>

#include "format/value.h"
#include "support/test.h"

struct run {
    pid_t pid;
    int status; /**< The exit status, or 128 plus the signal. */
    char *out, *err;
    long peak_kib; /**< Of the largest process. */
    char *capture; /* where its output goes */
};

/** Runs a bash command line in the test's folder, with `batchrun` on the path and no input. */
BR_PRINTF(1, 2) struct run sh(const char *format, ...);

/** Starts one without waiting. Begin it with "exec" to have `pid` be the program's own. */
BR_PRINTF(1, 2) struct run sh_start(const char *format, ...);
struct run sh_wait(struct run run);

/** Makes the rest of the test run without root's rights, if it has them. */
void give_up_root(void);

#define assert_status(call, wanted)                                                                \
    do {                                                                                           \
        struct run ran = (call);                                                                   \
        ck_assert_msg(ran.status == (wanted), "exit %d, not %d: %.1500s", ran.status, (wanted),    \
                      ran.err);                                                                    \
    } while (0)

/** Waits until `condition` holds, and fails the test if that takes a minute. */
#define wait_until(condition)                                                                      \
    for (int waited = 0; !(condition); sleep_ms(2))                                                \
    ck_assert_msg(++waited < 30000, "still waiting for %s; %s", #condition,                        \
                  waited < 30000 ? "" : describe_last_start())
void sleep_ms(unsigned ms);

/** What the test's processes are doing, and what the last sh_start() has said. */
char *describe_last_start(void);

/** Any JSON text, or file. The value lasts until the test ends. */
const struct br_value *parse_json(const char *text);
const struct br_value *load_json(const char *path);

/** The default report, after checking that its counts add up and its lists are in input order. */
const struct br_value *report(void);

/**
 * What a path such as "summary.good" or "failed.0.error.line" leads to: a string's text, anything
 * else as JSON, "-" if it is absent. "*" stands for each element, as in "good.*.item"; the results
 * are then joined by spaces.
 */
char *field(const struct br_value *value, const char *path);

#define assert_field(value, path, wanted) ck_assert_str_eq(field((value), (path)), (wanted))

#endif
