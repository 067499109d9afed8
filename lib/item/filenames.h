/*
 * The file names that addresses go by. The first to claim a name in a folder keeps it, in this run
 * and in later ones; any other, and one that asks for what cannot be a name, gets a suffix. Every
 * URL of the input claims its name in order, those of other shards included, so that shards agree.
 */
#ifndef BR_ITEM_FILENAMES_H
#define BR_ITEM_FILENAMES_H

#include "config/settings.h"
#include "item/item.h"
#include "mirror/mirror.h"

/** Blocks. Sets the item's `checksum`, and its `download` unless `mirror` is NULL. */
struct br_error *br__filenames_claim(struct br_mirror *mirror,
                                     const struct br_naming_settings *naming, struct br_item *item);

/** Blocks. The same for a download whose name was open, once it has the labels of its reply. */
struct br_error *br__filenames_claim_offered(struct br_mirror *mirror,
                                             const struct br_naming_settings *naming,
                                             struct br_item *item);

/** Inside the mirror. Gives the download another name if some other run has taken this one. */
struct br_error *br__filenames_confirm(struct br_mirror *mirror,
                                       const struct br_naming_settings *naming,
                                       const struct br_item *item);

/** Inside the mirror. Finds the entry for the name of `download`, if that is its own. */
bool br__filename_find_entry(const struct br_mirror *mirror, const struct br_download *download,
                             struct br_found_entry *found);

/** Any thread. Adds the name that `item` goes by, or the path that it is saved at. */
void br__filename_add(struct br_buf *out, const struct br_item *item);
void br__filename_add_path(struct br_buf *out, const char *folder, const struct br_item *item);

/** Adds the last segment of the path of `url`. It is decoded, so it may be anything, "../x" too. */
void br__filename_add_segment(struct br_buf *out, const char *url);

/** Where a suffix goes: before the extension, taking both parts of ".tar.xz" or ".csv.gz". */
size_t br__filename_stem_length(const char *path);

/** Blocks. Whether the download that a carried outcome names is still this item's, and intact. */
bool br__filename_is_saved(struct br_mirror *mirror, const struct br_item *item);

#endif
