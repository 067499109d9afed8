/*
 * A shortcut for patterns such as ^[A-Z]{3}-\d+$, which are runs of single characters from the
 * start of the text. It makes only the first, greedy attempt and knows only ASCII, so it can prove
 * a match, but the lack of one only where no other attempt is possible.
 */
#ifndef BR_SCHEMA_STRINGS_RUNS_H
#define BR_SCHEMA_STRINGS_RUNS_H

#include "base/ascii.h"
#include "schema/strings/ecma.h"

enum { BR_MOST_RUNS = 32 };

/** Zero it to start. With no run, it proves nothing. */
struct br_runs {
    size_t count;
    bool must_end;
    struct br_ecma_run runs[BR_MOST_RUNS];
    uint32_t members[256]; /**< For each byte, a bit for each run that it may be in. */
};

/** Splits a valid pattern, if it has that shape. The caller fills in `members`. */
static inline void br__runs_read(struct br_runs *runs, const char *text, const char *end) {
    if (!br__ascii_take(&text, end, "^"))
        return;
    while (runs->count < BR_MOST_RUNS && br__ecma_take_run(&text, end, &runs->runs[runs->count]))
        runs->count++;
    runs->must_end = br__ascii_take(&text, end, "$");
    if (text < end)
        runs->count = 0;
}

enum br_proof { BR_UNPROVEN, BR_PROVEN_MATCH, BR_PROVEN_MISMATCH };

static inline enum br_proof br__runs_prove(const struct br_runs *runs, const char *text,
                                           size_t length) {
    size_t at = 0;
    bool had_choice = false;
    for (size_t i = 0; i < runs->count; i++) {
        const struct br_ecma_run *run = &runs->runs[i];
        size_t start = at, stop = at + BR_MIN(run->most, length - at);
        while (at < stop && runs->members[(unsigned char)text[at]] >> i & 1)
            at++;
        if (at - start < run->least)
            return had_choice || (at < length && text[at] & 0x80) ? BR_UNPROVEN
                                                                  : BR_PROVEN_MISMATCH;
        had_choice |= run->least != run->most;
    }
    return runs->count && (at == length || !runs->must_end) ? BR_PROVEN_MATCH : BR_UNPROVEN;
}

#endif
