/* {date} and {time} in the name of an output. They count only after the last slash. */
#ifndef BR_CONFIG_DATED_H
#define BR_CONFIG_DATED_H

#include <time.h>

#include "base/buf.h"

bool br__dated_has_stamp(const char *path);

/** Adds `path` with the local date as 2026-03-14, and the time as 023000. */
void br__dated_add(struct br_buf *out, const char *path, time_t now);

/** Whether `path` is what `pattern` gives at some time. */
bool br__dated_matches(const char *pattern, const char *path);

#endif
