/* Killing runs at random points. */
#ifndef TESTS_SUPPORT_CRASH_H
#define TESTS_SUPPORT_CRASH_H

#include "support/cli.h"

struct crashes {
    struct random random;
    const char *journal;
    unsigned stride; /**< A run is killed before its journal has grown by this many bytes. */
    unsigned kills;
};

/** Runs batchrun, with --resume after the first time, and kills it each time until a run ends. */
struct run run_through_crashes(struct crashes *crashes, const char *arguments);

/** The report's outcomes, sorted, without what may differ between runs. */
char *outcomes_in(const char *path);

#endif
