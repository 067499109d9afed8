/* A runtime for each test, and a list of what happened on it. */
#ifndef TESTS_SUPPORT_LOOP_H
#define TESTS_SUPPORT_LOOP_H

#include <batchrun.h>

#include "support/test.h"

extern struct br_runtime *runtime;

/** Opens `runtime` before each test, and asserts afterwards that its loop closes cleanly. */
void use_runtime(TCase *tests);

/** Adds a word to the events. Shaped to be a callback. */
void note(void *word);

/** The words so far, joined by spaces. */
const char *events(void);

/** Waits, releases the promise, and gives its value (a string) or "!" and its error's text. */
char *outcome_of(struct br_promise *promise);

/** Settles after `ms`: with `text` as its value or, if that starts with "!", as its error. */
struct br_promise *later(unsigned ms, const char *text);

#endif
