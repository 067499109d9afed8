/* Files and folders that a run writes or takes its settings from, which are never items. */
#ifndef BR_CONFIG_OWN_PATHS_H
#define BR_CONFIG_OWN_PATHS_H

#include <batchrun/outcome.h>

#include "base/arena.h"

#define BR_SHARD_MARK ".shard-"

enum br_own_role {
    BR_NOT_OWN,
    BR_OWN_SETTING,
    BR_OWN_DEFAULT_OUTPUT,
    BR_OWN_OUTPUT,
    BR_OWN_EARLIER_REPORT, /**< What a run at another date or time wrote. */
    BR_OWN_EARLIER_LIST,   /**< The same, but it is an item where it is named. */
};

/** Set `shard`, and zero the rest. */
struct br_own_paths {
    struct br_shard shard;
    struct br_own_path *first;
    struct br_arena arena;
};

/** Refuses an output that has another role already. An earlier one is given with its stamps. */
struct br_error *br__own_paths_add(struct br_own_paths *paths, const char *path,
                                   enum br_own_role role);

/** Quick, unless `may_be_link` or the base name is that of an own file. */
enum br_own_role br__own_paths_role(const struct br_own_paths *paths, const char *path,
                                    bool may_be_link);

void br__own_paths_release(struct br_own_paths *paths);

/** Where a path has a shard's number, as in ".shard-3". `length` is 0 if it has none. */
struct br_shard_mark {
    size_t start, length;
    unsigned long number;
};

struct br_shard_mark br__shard_mark_of(const char *path);

/** br__path_extension() of an output, whose name may end in its shard's number instead. */
const char *br__output_extension(const char *path);

#endif
