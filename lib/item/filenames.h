/*
 * The file names that URLs go by: the last path segment, for the first URL that claims it. Where
 * they are saved, any other URL with that segment, and one whose segment cannot be a name, gets a
 * suffix that depends on the URL alone. Every URL of the input must claim its name, in order, those
 * of other shards and earlier runs included.
 */
#ifndef BR_ITEM_FILENAMES_H
#define BR_ITEM_FILENAMES_H

#include "config/settings.h"
#include "item/item.h"

/** Zero it to start. It takes at most 32 bytes a saved name. */
struct br_filenames {
    struct br_hash_table owners; /* from the hash of a name to that of its URL */
    char *listed_in[3]; /* the folders that a name in the checksum list may have resolved to */
    struct br_buf name, path;
};

/** Blocks briefly. Sets the `suffix` and `checksum` of a URL item. */
struct br_error *br__filenames_claim(struct br_filenames *names,
                                     const struct br_naming_settings *naming, struct br_item *item);

void br__filenames_release(struct br_filenames *names);

/** Any thread. Adds the name that `item` has claimed, or the path that it is saved at. */
void br__filename_add(struct br_buf *out, const struct br_item *item);
void br__filename_add_path(struct br_buf *out, const char *folder, const struct br_item *item);

/** Adds the last segment of the path of `url`. It is decoded, so it may be anything, "../x" too. */
void br__filename_add_segment(struct br_buf *out, const char *url);

/** Where a suffix goes: before the extension, taking both parts of ".tar.xz" or ".csv.gz". */
size_t br__filename_stem_length(const char *path);

/** Whether the download that `outcome.saved` names is still there, and is still this item's. */
bool br__filename_is_saved(const char *folder, const struct br_item *item);

#endif
