#ifndef CMD_JOB_FILE_H
#define CMD_JOB_FILE_H

#include "options.h"

/**
 * Adds what the job file says to the settings from the command line, and makes the file's folder
 * the working one. `given` has a flag for each of option_rows that the command line has set.
 */
struct br_error *job_file_apply(struct settings *settings, const bool *given);

#endif
