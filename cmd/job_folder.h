/* The folder of a job file, which becomes the working one. */
#ifndef CMD_JOB_FOLDER_H
#define CMD_JOB_FOLDER_H

#include "options.h"

/**
 * Sets `job_folder`, unless that is the working folder already, and rewrites the paths that the
 * settings hold so far to lead to the same files from there.
 */
struct br_error *job_folder_find(struct settings *settings);

struct br_error *job_folder_enter(const struct settings *settings);

#endif
