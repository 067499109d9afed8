/* The search for the known name that a text is most likely a mistyping of. */
#ifndef BR_SCHEMA_GUESS_H
#define BR_SCHEMA_GUESS_H

#include "schema/node.h"

struct br_guess {
    const char *typed, *nearest; /**< Borrowed. The second is NULL until one is near enough. */
    size_t typed_length, nearest_length, distance, nodes_searched;
    uint64_t letters;
};

struct br_guess br__guess_at(const char *typed, size_t length);

void br__guess_consider(struct br_guess *guess, const char *known, size_t length);

/** Considers the properties that `node` could have let through. */
void br__guess_property(struct br_guess *guess, const struct br_node *node);

#endif
