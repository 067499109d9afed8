/*
 * Groups failures by cause, in bounded memory. Two have the same cause when their code, status and
 * words agree, apart from the words that tend to vary: numbers, quoted text and the item's name.
 */
#ifndef BR_REPORT_CAUSES_H
#define BR_REPORT_CAUSES_H

#include "report/rows.h"

enum { BR_MAX_CAUSES = 200, BR_MAX_WORDS = 64, BR_MAX_WORDING = 240 };

/** The start of a message, on one line and cut into words. Each includes the spaces after it. */
struct br_wording {
    char text[BR_MAX_WORDING];
    uint8_t starts[BR_MAX_WORDS + 1];
    unsigned count;
    bool cut;
};

struct br_cause {
    uint64_t key, count;
    char code[16];
    bool is_rest;              /**< It takes whatever has this code once the causes are too many. */
    struct br_wording wording; /**< Of the first failure. */
    uint64_t varied;           /**< A bit for each word that another failure had otherwise. */
    struct br_buf examples;    /**< The caller's to fill. */
    uint64_t example_count;
};

/** Large. Zero it to start. */
struct br_causes {
    struct br_cause all[BR_MAX_CAUSES + BR_CODE_COUNT];
    size_t count;
    struct br_buf message;
};

/** Counts a failed row and returns its cause. A lack of memory sticks in `message`. */
struct br_cause *br__causes_add(struct br_causes *causes, const struct br_row *row);

/** The words that its failures share, with an ellipsis for the others. */
void br__cause_add_title(struct br_buf *out, const struct br_cause *cause);

void br__causes_release(struct br_causes *causes);

#endif
