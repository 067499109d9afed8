/*
 * The index of a save folder: a file of entries, to which every run that works there appends. The
 * last entry for a name counts. Memory holds only where each one starts. One thread at a time may
 * call these, and all of them block.
 */
#ifndef BR_MIRROR_INDEX_H
#define BR_MIRROR_INDEX_H

#include "base/hash_table.h"
#include "mirror/entry.h"

#define BR_INDEX_FILE ".batchrun-index"

/** Set `fd` to -1, and zero the rest. */
struct br_folder_index {
    char *path;
    int fd;
    struct br_hash_table places;
    uint64_t read_to; /* the end of the last whole line */
    uint64_t lines, lines_at_start, lines_when_compacted;
    bool has_locks, is_damaged;
};

/** An entry, and the text that it points into. */
struct br_found_entry {
    struct br_index_entry entry;
    char text[BR_LONGEST_ENTRY];
};

/** What entries are found by, and what an owner can reserve. */
uint64_t br__index_key_of_name(const char *name);
uint64_t br__index_key_of_wanted(const struct br_owner *owner, uint64_t wanted_hash);
uint64_t br__index_key_of_address(const struct br_owner *owner);

/** Reads the index of `folder`, and creates one unless `is_read_only`. Close it even on error. */
struct br_error *br__folder_index_open(struct br_folder_index *index, const char *folder,
                                       bool is_read_only);

bool br__folder_index_has(const struct br_folder_index *index, uint64_t key);
bool br__folder_index_find(const struct br_folder_index *index, uint64_t key,
                           struct br_found_entry *found);

/** Whether another owner has reserved `key` in this run. */
bool br__folder_index_is_reserved(const struct br_folder_index *index, uint64_t key,
                                  const struct br_owner *owner);

/** For this run only. False when out of memory. */
bool br__folder_index_reserve(struct br_folder_index *index, uint64_t key,
                              const struct br_owner *owner);

/** Keep other runs from appending. These two may be called beside the others. */
void br__folder_index_lock(const struct br_folder_index *index);
void br__folder_index_unlock(const struct br_folder_index *index);

/** Under the lock. Reads what has been appended since, by any run. */
struct br_error *br__folder_index_catch_up(struct br_folder_index *index);

/** Under the lock, and once it has caught up. `lines` are from br__index_entry_write(). */
struct br_error *br__folder_index_append(struct br_folder_index *index, const struct br_buf *lines);

/** At the end of a run. If no other works in the folder, none can start until this one closes. */
bool br__folder_index_is_last_user(struct br_folder_index *index);

/** For the last user, last of all. Drops what is out of date, once there is enough of it. */
void br__folder_index_compact(struct br_folder_index *index, const char *folder);

void br__folder_index_close(struct br_folder_index *index);

#endif
