/* --key: the keys of the records that a reading has met, each with its place. */
#ifndef BR_FORMAT_KEY_LIST_H
#define BR_FORMAT_KEY_LIST_H

#include "base/position.h"

/** Two keys count as equal if these 96 bits are. */
struct br_key_hash {
    uint32_t words[3];
};

struct br_key_entry {
    struct br_key_hash hash;
    uint32_t lines_down; /**< From the `line` of its block. */
    uint32_t column;
};

/** A list is a pointer to its last block, or NULL. So parts join without being copied. */
struct br_key_block {
    struct br_key_block *earlier;
    char *member, *sheet; /**< Owned. Either may be NULL. */
    uint64_t line;
    uint32_t count, capacity;
    struct br_key_entry entries[];
};

/** False when out of memory. */
bool br__key_list_add(struct br_key_block **list, struct br_key_hash hash, struct br_position at);

/** Takes `later`, and adds it to the end of `list`, `lines` further down. */
void br__key_list_join(struct br_key_block **list, struct br_key_block *later, uint64_t lines);

/** Notes where all of its keys are. Either name may be NULL. False when out of memory. */
bool br__key_list_locate(struct br_key_block *list, const char *member, const char *sheet);

void br__key_list_free(struct br_key_block *list);

#endif
