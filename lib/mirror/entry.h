/* What a save folder's index says of one file, and the line that it is stored as. */
#ifndef BR_MIRROR_ENTRY_H
#define BR_MIRROR_ENTRY_H

#include "base/buf.h"
#include "base/fs.h"
#include "mirror/owner.h"

enum { BR_LONGEST_SAVED_NAME = 3072, BR_LONGEST_LABEL = 1024, BR_LONGEST_ENTRY = 8192 };

/** What a server said about a body. */
enum br_label {
    BR_LABEL_ETAG,
    BR_LABEL_MODIFIED,
    BR_LABEL_TYPE,
    BR_LABEL_FILENAME,
    BR_LABEL_COUNT
};

/** Its texts are borrowed, and hold no control characters. */
struct br_index_entry {
    struct br_owner owner;
    uint64_t wanted_hash; /**< Hashes the name that the owner asked for; 0 if that is `name`. */
    uint64_t size;
    int64_t modified_ns;
    const char *name;                   /**< Below the folder. */
    const char *labels[BR_LABEL_COUNT]; /**< Empty where the server said nothing. */
};

/** Whether a label can be stored. */
bool br__index_entry_can_hold(const char *label);

/** Adds one line, with its line break. */
void br__index_entry_write(struct br_buf *out, const struct br_index_entry *entry);

/** Splits `line`, whose line break is at `length`, in place. False if it is damaged. */
bool br__index_entry_read(struct br_index_entry *entry, char *line, size_t length);

/** Whether the file has the size and the time that it was saved with. */
bool br__index_entry_describes(const struct br_index_entry *entry, const struct br_stamp *file);

#endif
