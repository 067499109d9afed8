/* Overwrites our secrets with stars in what a server or a command has said, before it is kept. */
#ifndef BR_STEP_SECRETS_H
#define BR_STEP_SECRETS_H

#include "item/plan.h"

/** The password in `url`, if it has one. Out of memory, `said` fails. */
void br__secrets_hide_password(struct br_buf *said, const char *url);

/** The values of the headers, and the password and query of the --post address. */
void br__secrets_hide_all(struct br_buf *said, const struct br_plan *plan);

#endif
