/* ${NAME} in the values of a job file. "$${" is a plain "${". */
#ifndef CMD_VARIABLES_H
#define CMD_VARIABLES_H

#include "options.h"

enum variable_place { IN_PATH, IN_HEADER, IN_ADDRESS };

/**
 * Replaces *text by a kept string. A path and the origin of an address get the values themselves.
 * Anywhere else a value becomes one of the job's secrets, and the text gets its stand-in.
 */
struct br_error *fill_variables(struct settings *settings, const char **text,
                                enum variable_place place);

#endif
