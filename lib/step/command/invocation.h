/* From the command that the user gave to the arguments and environment of one run of it. */
#ifndef BR_STEP_COMMAND_INVOCATION_H
#define BR_STEP_COMMAND_INVOCATION_H

#include "step/command/command_template.h"

/** Zero it to start. */
struct br_invocation {
    const char *program;
    char **arguments, **environment;
    struct br_buf input; /**< Lines for standard input; may be empty. */
    struct br_buf words; /* each ends in a NUL */
};

/** What one run of the command is for. */
struct br_command_run {
    struct br_item *const *items; /**< More than one only under --batch. */
    size_t count;
    unsigned attempt;
    const char *out; /**< For {out}, or NULL. */
};

/** Borrows from `template`. Release `invocation` even on error. */
struct br_error *br__invocation_make(struct br_invocation *invocation,
                                     const struct br_command_template *template,
                                     const struct br_command_run *run);

/** The same for a worker, whose command is taken as it stands. */
struct br_error *br__invocation_make_plain(struct br_invocation *invocation,
                                           const struct br_command_template *template);

/** Adds the command line, quoted so that it can be pasted. */
void br__invocation_add_line(struct br_buf *line, const struct br_invocation *invocation);

/** Adds it to what a dry run prints. */
void br__invocation_plan(const struct br_invocation *invocation, struct br_item *item);

void br__invocation_release(struct br_invocation *invocation);

#endif
