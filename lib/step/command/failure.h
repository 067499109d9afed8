/* How a process ended, as an item's outcome tells it. */
#ifndef BR_STEP_COMMAND_FAILURE_H
#define BR_STEP_COMMAND_FAILURE_H

#include "step/command/process.h"

/** A timeout, a signal or an exit status, which may be 0. */
struct br_error *br__failure_of(const struct br_process_end *end, uint64_t timeout_ms);

/**
 * Takes `how`, and gives it with the end of standard error, or of standard output if that is blank.
 * The secrets of `items` are masked.
 */
struct br_error *br__failure_add_output(struct br_error *how, const struct br_process_end *end,
                                        struct br_item *const *items, size_t count);

/** Sets `exit` and `signal`. */
void br__failure_note_status(struct br_outcome *outcome, const struct br_process_end *end);

#endif
