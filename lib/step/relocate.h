/* Moving one file so that, wherever the process dies, it exists whole and has replaced nothing. */
#ifndef BR_STEP_RELOCATE_H
#define BR_STEP_RELOCATE_H

#include <batchrun/workers.h>

#include "base/buf.h"

/**
 * Blocks. Creates the folders of `to`. If that name is taken, the file gets a number before its
 * extension; `to` is left holding the name that was used. With `pretend`, only finds that name.
 */
struct br_error *br__relocate(const char *from, struct br_buf *to, bool pretend,
                              struct br_worker *worker);

#endif
