/* From the command that the user gave to the arguments and environment of one run of it. */
#ifndef BR_STEP_COMMAND_INVOCATION_H
#define BR_STEP_COMMAND_INVOCATION_H

#include "config/settings.h"
#include "item/trace.h"
#include "step/command/script.h"

/** Zero it to start. It does not change once prepared, so any thread may use it. */
struct br_command_template {
    const struct br_command_settings *settings;
    const struct br_trace *trace;
    struct br_script script;   /* not for records, whose script depends on their fields */
    char *program;             /* found on PATH once; NULL if it depends on the item */
    struct br_buf environment; /* of char *: the inherited variables */
};

/** Refuses a program that cannot be found, and a placeholder inside the script of `sh -c`. */
struct br_error *br__command_template_prepare(struct br_command_template *template,
                                              const struct br_command_settings *settings,
                                              const struct br_trace *trace);
void br__command_template_release(struct br_command_template *template);

/** Zero it to start. */
struct br_invocation {
    const char *program;
    char **arguments, **environment;
    const char *input;   /**< For standard input, or NULL. */
    struct br_buf words; /* each ends in a NUL */
};

/** Borrows from `template` and `item`. Release `invocation` even on error. */
struct br_error *br__invocation_make(struct br_invocation *invocation,
                                     const struct br_command_template *template,
                                     const struct br_item *item, unsigned attempt);

/** Adds the command line to what a dry run prints, quoted so that it can be pasted. */
void br__invocation_plan(const struct br_invocation *invocation, struct br_item *item);

void br__invocation_release(struct br_invocation *invocation);

#endif
