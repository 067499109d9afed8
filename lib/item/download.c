#include "item/download.h"

#include <stdlib.h>

#include "mirror/index.h"

struct br_download *br__download_new(const char *url) {
    struct br_download *download = malloc(sizeof *download);
    if (!download)
        return NULL;
    *download = (struct br_download){.shared.refs = 1};
    if (br__owner_of(url, &download->owner))
        return download;
    free(download);
    return NULL;
}

bool br__download_set_label(struct br_download *download, enum br_label label, const char *text) {
    char **place = &download->labels[label];
    if (!text || !br__index_entry_can_hold(text))
        text = "";
    if (strcmp(text, *place ? *place : "") == 0)
        return true;
    free(*place);
    *place = *text ? strdup(text) : NULL;
    download->has_new_labels = true;
    return !*text || *place;
}

uint64_t br__download_key(const struct br_download *download) {
    return br__index_key_of_wanted(&download->owner, download->wanted_hash);
}

struct br_index_entry br__download_entry(const struct br_download *download,
                                         const struct br_stamp *saved) {
    struct br_index_entry entry = {.owner = download->owner,
                                   .size = saved->size,
                                   .modified_ns = saved->modified_ns,
                                   .name = download->name};
    if (download->wanted_hash != br__index_key_of_name(download->name))
        entry.wanted_hash = download->wanted_hash;
    for (size_t i = 0; i < BR_LABEL_COUNT; i++)
        entry.labels[i] = download->labels[i] ? download->labels[i] : "";
    return entry;
}

struct br_download *br__download_ref(struct br_download *download) {
    if (download)
        br__shared_ref(&download->shared, 1);
    return download;
}

void br__download_release(struct br_download *download) {
    if (!download || !br__shared_unref(&download->shared, 1))
        return;
    for (size_t i = 0; i < BR_LABEL_COUNT; i++)
        free(download->labels[i]);
    free(download->url);
    free(download->wanted);
    free(download->name);
    free(download);
}
