/*
 * A --shell script, rewritten so that no value is ever part of its text. Each placeholder
 * becomes a variable, quoted to suit where it stands, and the values arrive as parameters.
 */
#ifndef BR_STEP_COMMAND_SCRIPT_H
#define BR_STEP_COMMAND_SCRIPT_H

#include "item/template.h"

struct br_parameter {
    struct br_piece piece;
    enum br_place place;
    bool in_arithmetic; /**< Where some shells would run text, so only a whole number may go. */
};

/** Zero it to start. */
struct br_script {
    struct br_buf text;
    struct br_buf parameters; /**< Of struct br_parameter, in the order of $1, $2 and so on. */
};

/** `source` is borrowed. With `appends`, a script that does not refer to its item gets it added. */
struct br_error *br__script_prepare(struct br_script *script, const char *source,
                                    struct br_subject *subject, bool appends);

/**
 * The same for --batch, where the items are "$@" and `parameters` stays empty. Sets *takes_items
 * unless the script neither refers to them nor `appends` them.
 */
struct br_error *br__script_prepare_batch(struct br_script *script, const char *source,
                                          struct br_subject *subject, bool appends,
                                          bool *takes_items);

void br__script_release(struct br_script *script);

#endif
