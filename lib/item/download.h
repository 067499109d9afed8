/* What the steps know of an item that is to be saved. The item's copies share it. */
#ifndef BR_ITEM_DOWNLOAD_H
#define BR_ITEM_DOWNLOAD_H

#include "base/shared.h"
#include "mirror/entry.h"

/** It owns its strings. */
struct br_download {
    struct br_shared shared;
    struct br_owner owner;
    char *url;            /**< Only of a record, whose name is not its address. */
    char *wanted;         /**< The name that it asks for, below the save folder. */
    char *name;           /**< The name that it has got. */
    uint64_t wanted_hash; /**< Hashes `wanted` as it is before any reply. */
    bool needs_suffix;    /**< `wanted` stands in for a name that cannot be used. */
    bool is_name_open;    /**< The reply will tell it. Until then `name` is the last one, or "". */
    const struct br_packing *encoding; /**< A Content-Encoding that nobody asked for, or NULL. */

    struct br_stamp stored;       /**< Of the file from an earlier run; zero unless it is intact. */
    char *labels[BR_LABEL_COUNT]; /**< Of that file, and then of the reply. Each may be NULL. */
    bool matches_checksum;        /**< That file does, so it need not be hashed again. */
    bool has_new_labels;          /**< The index has others. */
    uint64_t part_length;         /**< How much of it an earlier run has left. */
};

/** NULL when out of memory. */
struct br_download *br__download_new(const char *url);

/** Copies `text`. One that is NULL, empty or cannot be stored is none. False when out of memory. */
bool br__download_set_label(struct br_download *download, enum br_label label, const char *text);

/** What its part is found by. */
uint64_t br__download_key(const struct br_download *download);

/** Its entry in the index, as the file `saved`. The texts are borrowed. */
struct br_index_entry br__download_entry(const struct br_download *download,
                                         const struct br_stamp *saved);

/** Any thread. Both accept NULL. */
struct br_download *br__download_ref(struct br_download *download);
void br__download_release(struct br_download *download);

#endif
