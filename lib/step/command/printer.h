/*
 * Prints each command's output whole, on a thread of its own, so that a reader which stalls holds
 * up the commands but not the loop.
 */
#ifndef BR_STEP_COMMAND_PRINTER_H
#define BR_STEP_COMMAND_PRINTER_H

#include "step/command/capture.h"
#include "step/step.h"

struct br_printer;

/** Comes after all that is set aside, where items that never began have left gaps. */
#define BR_END_OF_OUTPUT UINT64_MAX

/** `give_up` is borrowed, and ends the waiting for a reader. Free *out even on error. */
struct br_error *br__printer_new(struct br_step_host *host,
                                 const struct br_command_settings *settings,
                                 struct br_signal *give_up, struct br_printer **out);

/**
 * Takes the two captures. With --keep-order, every `order` from 0 on must come here once, and
 * output that is early is set aside. Settles when the output is printed or set aside.
 */
struct br_promise *br__printer_put(struct br_printer *printer, uint64_t order,
                                   struct br_capture output[2]);

/** Once its promises have settled. Accepts NULL. */
void br__printer_free(struct br_printer *printer);

#endif
