/* --key: the keys so far, and the record that had each first. */
#ifndef BR_FORMAT_KEY_SET_H
#define BR_FORMAT_KEY_SET_H

#include "base/arena.h"
#include "base/buf.h"
#include "format/findings.h"

/** Zero it to start. It takes 25 to 31 bytes for each record. */
struct br_key_set {
    struct br_buf parts; /* the blocks, in input order */
    struct br_arena names;
    uint32_t *slots;
    size_t capacity; /* a power of two */
    size_t count;    /* of records, with the duplicates */
};

/**
 * Takes `keys`, which are those of `file`, and adds a `duplicate` problem for each that was there
 * before. False when out of memory; the set can then only be released.
 */
bool br__key_set_add(struct br_key_set *set, struct br_key_block *keys, const char *file,
                     struct br_findings *findings);

/**
 * The same for one key, which record `number` of `file` has. Gives the problem, or NULL. A set
 * takes its keys either this way or the other.
 */
struct br_error *br__key_set_add_record(struct br_key_set *set, uint64_t key, const char *file,
                                        uint64_t number);

/** Leaves it empty and ready for use. */
void br__key_set_release(struct br_key_set *set);

#endif
