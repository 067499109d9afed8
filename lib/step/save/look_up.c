/* Finds what the save folder has of a download, so that only the rest needs to be fetched. */
#include <stdlib.h>

#include "format/scratch.h"
#include "item/filenames.h"
#include "item/save_as.h"
#include "step/threaded.h"
#include "stream/digest.h"
#include "stream/file.h"

/* Damage that leaves the size and the time alone shows only here, while it can still be mended. */
static bool matches_checksum(const char *path, const struct br_checksum *checksum,
                             struct br_worker *worker) {
    struct br_scratch *scratch = br__scratch_of(worker);
    if (!scratch)
        return false;
    struct br_file file;
    struct br_digest_stream stream;
    unsigned char digests[BR_HASH_COUNT][BR_LONGEST_DIGEST];
    struct br_error *err = br__file_open(&file, path, worker);
    if (!err)
        err = br__digest_open(&stream, &file.stream, 1U << checksum->hash, &scratch->tools);
    if (!err)
        err = br__digest_finish(&stream, &scratch->window, digests);
    br__file_close(&file);
    bool matches = !err && memcmp(digests[checksum->hash], checksum->digest,
                                  br__hash_size(checksum->hash)) == 0;
    br_error_free(err);
    return matches;
}

static struct br_error *take_labels(struct br_download *download,
                                    const struct br_index_entry *entry) {
    for (enum br_label label = 0; label < BR_LABEL_COUNT; label++) {
        /* What looks like a new credential may pick other content, which a date would not show. */
        if (label == BR_LABEL_MODIFIED && entry->owner.exact != download->owner.exact)
            continue;
        if (!br__download_set_label(download, label, entry->labels[label]))
            return br_error_no_memory();
    }
    download->has_new_labels = false;
    return NULL;
}

static struct br_error *find_stored_file(struct br_mirror *mirror, const struct br_item *item,
                                         struct br_worker *worker) {
    struct br_download *download = item->download;
    struct br_found_entry found;
    struct br_error *err = br__mirror_enter(mirror);
    bool is_known = !err && br__filename_find_entry(mirror, download, &found);
    br__mirror_leave(mirror);
    if (!is_known)
        return err;
    struct br_buf path = {0};
    br__filename_add_path(&path, mirror->folder, item);
    const struct br_stamp file = br__stamp_at(br__buf_text(&path));
    if (br__index_entry_describes(&found.entry, &file) &&
        (!item->checksum || matches_checksum(br__buf_text(&path), item->checksum, worker))) {
        download->stored = file;
        download->matches_checksum = item->checksum;
        err = take_labels(download, &found.entry);
    }
    br__buf_release(&path);
    return err;
}

static void find_part(const struct br_mirror *mirror, struct br_download *download) {
    const struct br_part_file *part = br__parts_find(&mirror->parts, br__download_key(download));
    char *path = part ? br__parts_path(&mirror->parts, part) : NULL;
    if (path)
        download->part_length = br__part_file_length(path);
    free(path);
}

static void work_on(const struct br_threaded_work *work, struct br_item *item,
                    struct br_worker *worker) {
    const struct br_save_settings *settings = work->settings;
    struct br_mirror *mirror = work->run->mirror;
    /* A URL has claimed its name at the source. A record's address is known only by now. */
    if (!item->download)
        br__item_fail(item, br__filenames_claim(mirror, settings->naming, item));
    if (item->outcome.error || settings->dry_run)
        return;
    br__item_fail(item, find_stored_file(mirror, item, worker));
    find_part(mirror, item->download);
}

static bool wants(const void *settings, const struct br_item *item) {
    const struct br_save_settings *save = settings;
    bool has_address = item->download || (item->kind == BR_ITEM_RECORD && save->naming->record_url);
    return has_address && !item->outcome.error;
}

static struct br_error *open_step(struct br_step_host *host, const void *settings, unsigned limit,
                                  struct br_step **out) {
    const struct br_save_settings *save = settings;
    const struct br_threaded_work work = {.name = "look up", .work_on = work_on, .settings = save};
    const char *template = save->naming->save_as;
    struct br_error *err = template ? br__save_as_check(template, save->naming->record_url) : NULL;
    if (err)
        return err;
    /* One thread keeps the items in order, and is enough unless whole files are read. */
    return br__threaded_step_open(host, save->naming->checksum_list ? limit : 1, &work, out);
}

const struct br_step_kind br__look_up_step = {.wants = wants,
                                              .open = open_step,
                                              .least_limit = 4,
                                              .has_thread_per_slot = true,
                                              .descriptors = 1};
