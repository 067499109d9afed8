/* Moving one file so that, wherever the process dies, it exists whole and has replaced nothing. */
#ifndef BR_STEP_MOVE_RELOCATE_H
#define BR_STEP_MOVE_RELOCATE_H

#include <batchrun/workers.h>

#include "base/buf.h"

struct br_move {
    const char *from;
    size_t relative;   /**< Where the part of `from` starts that `to` ends in. */
    struct br_buf *to; /**< If it is taken, a number goes before the extension, here too. */
    bool pretend;      /**< Only find the name. */
    struct br_worker *worker;
    /** Optional. Told the name before the file can get it. A negative errno prevents the move. */
    int (*intend)(struct br_move *move, const char *to);
};

/** Blocks. Creates the folders on the way, each like the one that it stands for. */
struct br_error *br__relocate(struct br_move *move);

#endif
