/* The content on standard input, or in a pipe that the shell has handed down. */
#include "source/records.h"

struct br_error *br__pipe_source(struct br_intake *intake, const char *name) {
    if (intake->plan->options.records)
        return br__records_of_file(intake, name, 0, br__file_open_any);
    return br__intake_add_named(intake, br__item_new(BR_ITEM_STANDARD_INPUT, name, strlen(name)), name);
}
