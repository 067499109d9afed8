/* What becomes of a file or URL that a source has found: nothing, an item, or its records. */
#ifndef BR_SOURCE_FOUND_H
#define BR_SOURCE_FOUND_H

#include "source/source.h"

struct br_found_file {
    const char *path;
    size_t relative; /**< Where the path below the source starts. */
    enum br_found_by found_by;
    bool may_be_link;                    /**< To one of the run's own files. */
    const struct br_listed_file *listed; /**< In the checksum list, if that is known already. */
    struct br_error *fault; /**< Taken. Why it cannot be read, if that is known already. */
};

/** Passes over a file that is the run's own, filtered out or too young. */
struct br_error *br__found_file(struct br_intake *intake, struct br_found_file file);

struct br_error *br__found_url(struct br_intake *intake, const char *url);

#endif
