/* Which source each argument names, and whether it can be one. */
#ifndef BR_SOURCE_CHOICE_H
#define BR_SOURCE_CHOICE_H

#include "source/source.h"

struct br_chosen_source {
    br_source_fn *read;
    const char *name;
};

/** Zero it to start. */
struct br_choice {
    const struct br_plan *plan;
    struct br_buf sources; /**< Of br_chosen_source, in order. */
    bool takes_standard_input;
    bool is_unrepeatable; /**< A second reading would take something away, or cost too much. */
};

/** Blocks briefly. Refuses a source that is missing or is one of the run's outputs. */
struct br_error *br__choice_make(struct br_choice *choice, const struct br_plan *plan);

void br__choice_add(struct br_choice *choice, br_source_fn *read, const char *name);

#endif
