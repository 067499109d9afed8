#ifndef CMD_PROGRESS_H
#define CMD_PROGRESS_H

#include <batchrun.h>

/** Draws over the current line of the terminal on standard error, and leaves the cursor on it. */
void progress_draw(struct br_job *job);

/** Prints the same as one plain line, for a log. */
void progress_print(struct br_job *job);

#endif
