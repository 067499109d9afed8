/* What each name on the command line is. It is found out once, as a shell glob can give many. */
#ifndef BR_CONFIG_NAMED_H
#define BR_CONFIG_NAMED_H

#include <string.h>
#include <sys/types.h>

#include "base/common.h"

struct br_named {
    const char *name;
    mode_t mode; /**< Of what it leads to; 0 if that is nothing. */
    int fault;   /**< Then a negative errno, unless it is "-" or a URL. */
    bool is_link;
};

struct br_names {
    const struct br_named *all;
    size_t count;
};

static inline bool br__named_is_dash(const struct br_named *named) {
    return strcmp(named->name, "-") == 0;
}

/** Blocks briefly. `name` is borrowed. */
struct br_named br__named_look(const char *name);

#endif
