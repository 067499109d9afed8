#ifndef CMD_JOB_FILE_H
#define CMD_JOB_FILE_H

#include "options.h"

/**
 * Adds what the job file says to the settings from the command line, and makes the file's folder
 * the working one. `mentions` says what the command line did with each of option_rows.
 */
struct br_error *job_file_apply(struct settings *settings, const enum mention *mentions);

#endif
