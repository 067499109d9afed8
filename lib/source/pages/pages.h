#ifndef BR_SOURCE_PAGES_PAGES_H
#define BR_SOURCE_PAGES_PAGES_H

#include "source/source.h"

/** Adds the records at `url` and on the pages that follow it, each fetched when it is needed. */
struct br_error *br__pages_read(struct br_intake *intake, const char *url);

#endif
