/* Shared libraries that are loaded on first use, so that a run which needs none starts sooner. */
#ifndef BR_BASE_LOADER_H
#define BR_BASE_LOADER_H

#include <batchrun/error.h>

#include <stdatomic.h>

struct br_symbol {
    const char *name;
    void *pointer; /**< Where the function's address goes. */
};

/** A static object. Set the first four members, or what you need of them. */
struct br_library {
    const char *file;
    const char *need;                /**< Starts the message if it cannot be loaded. */
    const struct br_symbol *symbols; /**< Ends with a NULL name. */
    struct br_error *(*start)(void); /**< Optional. Runs once, after loading. */
    atomic_bool was_tried;
    struct br_error *failure;
};

/** Any thread. Only the first call does any work; the pointers are constant from then on. */
struct br_error *br__library_load(struct br_library *library);

#endif
