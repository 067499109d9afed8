#ifndef BR_CONFIG_CALLBACKS_H
#define BR_CONFIG_CALLBACKS_H

#include <batchrun/outcome.h>

/** How the job talks to its caller. Any of them may be NULL. */
struct br_callbacks {
    void (*on_outcome)(const struct br_outcome *outcome, void *user);
    void (*on_notice)(const char *text, void *user);
    void (*on_printing)(bool printing, void *user);
    void *user;
};

/** On the loop's thread. */
BR_PRINTF(2, 3) void br__notice(const struct br_callbacks *callbacks, const char *format, ...);

#endif
