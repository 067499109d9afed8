/* What a step needs to start processes, print their output and stop them with the run. */
#ifndef BR_STEP_COMMAND_LAUNCHER_H
#define BR_STEP_COMMAND_LAUNCHER_H

#include "step/command/printer.h"
#include "step/command/process.h"

struct br_launcher {
    struct br_step_host *host;
    struct br_command_template template;
    struct br_spawner spawner;

    /* Private. */
    struct br_printer *printer;
    struct br_signal *give_up;
    struct br_timer *give_up_timer;
    struct br_listener on_cancel, on_interrupt, on_hurry;
};

/** Close it even on error. */
struct br_error *br__launcher_open(struct br_launcher *launcher, struct br_step_host *host,
                                   const struct br_command_settings *settings);

/** br__printer_put(), where a failure ends the run. `output` may be NULL for none. */
struct br_promise *br__launcher_print(struct br_launcher *launcher, uint64_t order,
                                      struct br_capture *output);

/** Any thread. Why the run is ending its processes, or NULL if it is not. */
const struct br_error *br__launcher_why_cancelled(const struct br_launcher *launcher);

void br__launcher_close(struct br_launcher *launcher);

#endif
