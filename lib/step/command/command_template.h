/* The command that the user gave, checked and prepared once for all its runs. */
#ifndef BR_STEP_COMMAND_COMMAND_TEMPLATE_H
#define BR_STEP_COMMAND_COMMAND_TEMPLATE_H

#include "config/settings.h"
#include "item/trace.h"
#include "step/command/script.h"

/** Zero it to start. It does not change once prepared, so any thread may use it. */
struct br_command_template {
    const struct br_command_settings *settings;
    const struct br_trace *trace;
    struct br_script script;   /* not for records, whose script depends on their fields */
    const char *batch_word;    /* under --batch, what each item adds; NULL if they are its input */
    char *program;             /* found on PATH once; NULL if it depends on the item */
    struct br_buf environment; /* of char *: the inherited variables */
};

/** Refuses a program that cannot be found, and a placeholder inside the script of `sh -c`. */
struct br_error *br__command_template_prepare(struct br_command_template *template,
                                              const struct br_command_settings *settings,
                                              const struct br_trace *trace);
void br__command_template_release(struct br_command_template *template);

/** Where placeholders get their values. Without an item, it only tells which braces are any. */
struct br_subject br__command_subject(const struct br_command_settings *settings,
                                      const struct br_item *item);

/** An error with `code` if the command has a placeholder inside the script of `sh -c`. */
struct br_error *br__command_refuse_inner_script(const struct br_strings *command,
                                                 struct br_subject *subject, enum br_code code);

/** Under --batch: how much room the system has for the arguments that stand for items. */
size_t br__command_template_room(const struct br_command_template *template);

/** How much of that `item` takes. An error means that it cannot be an argument. */
struct br_error *br__command_template_measure(const struct br_command_template *template,
                                              const struct br_item *item, size_t *size);

/** Adds the argument for `item`, with its NUL. */
struct br_error *br__command_template_add_batch_word(struct br_buf *words,
                                                     const struct br_command_template *template,
                                                     const struct br_item *item);

#endif
