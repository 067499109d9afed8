#ifndef BR_ASYNC_SIGNAL_H
#define BR_ASYNC_SIGNAL_H

#include <batchrun/signal.h>

/** Any thread. The error for work that outlasted `ms`. */
struct br_error *br__signal_timeout_reason(uint64_t ms);

#endif
