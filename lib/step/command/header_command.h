/* Runs --header-command for the HTTP client, on a thread of its own. */
#ifndef BR_STEP_COMMAND_HEADER_COMMAND_H
#define BR_STEP_COMMAND_HEADER_COMMAND_H

#include "step/step.h"

/** Borrows `script`. If that fails, so does the run. Free *out even on error. */
struct br_error *br__header_command_new(struct br_step_host *host, const char *script,
                                        struct br_header_source **out);

/** Once no request waits for it. Accepts NULL. */
void br__header_command_free(struct br_header_source *source);

#endif
