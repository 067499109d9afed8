#ifndef CMD_PROGRESS_H
#define CMD_PROGRESS_H

#include <batchrun.h>

/** Draws over the current line of the terminal on standard error, and leaves the cursor on it. */
void progress_draw(const struct br_summary *summary);

#endif
