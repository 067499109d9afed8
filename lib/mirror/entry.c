/*
 * A line is fields with a tab after each, and then a hash of them all.
 * docs/reference/stored-formats.md lists them.
 */
#include "mirror/entry.h"

#include <inttypes.h>
#include <stdlib.h>
#include <xxhash.h>

#include "base/path.h"

bool br__index_entry_can_hold(const char *label) {
    size_t length = 0;
    while ((unsigned char)label[length] >= ' ')
        length++;
    return !label[length] && length <= BR_LONGEST_LABEL;
}

void br__index_entry_write(struct br_buf *out, const struct br_index_entry *entry) {
    size_t start = out->length;
    br__buf_printf(out,
                   "%016" PRIx64 "\t%08" PRIx32 "\t%d\t%" PRIx64 "\t%" PRIu64 "\t%" PRIu64 "\t%s\t",
                   entry->owner.address, entry->owner.exact, entry->owner.credential_counts,
                   entry->wanted_hash, entry->size, (uint64_t)entry->modified_ns, entry->name);
    for (size_t i = 0; i < BR_LABEL_COUNT; i++) {
        br__buf_add_text(out, entry->labels[i]);
        br__buf_add_char(out, '\t');
    }
    if (!out->failed)
        br__buf_printf(out, "%08" PRIx32 "\n",
                       (uint32_t)XXH3_64bits(out->data + start, out->length - start));
}

/* Empty past the last. */
static const char *next_field(char **rest) {
    return *rest ? strsep(rest, "\t") : "";
}

bool br__index_entry_read(struct br_index_entry *entry, char *line, size_t length) {
    line[length] = '\0';
    const char *last_tab = strrchr(line, '\t');
    if (!last_tab || length >= BR_LONGEST_ENTRY)
        return false;
    if (strtoul(last_tab + 1, NULL, 16) !=
        (uint32_t)XXH3_64bits(line, (size_t)(last_tab + 1 - line)))
        return false;
    *entry = (struct br_index_entry){0};
    entry->owner.address = strtoull(next_field(&line), NULL, 16);
    entry->owner.exact = (uint32_t)strtoul(next_field(&line), NULL, 16);
    entry->owner.credential_counts = *next_field(&line) == '1';
    entry->wanted_hash = strtoull(next_field(&line), NULL, 16);
    entry->size = strtoull(next_field(&line), NULL, 10);
    entry->modified_ns = (int64_t)strtoull(next_field(&line), NULL, 10);
    entry->name = next_field(&line);
    for (size_t i = 0; i < BR_LABEL_COUNT; i++)
        entry->labels[i] = next_field(&line);
    return line && *entry->name && br__path_safe_start(entry->name) == 0;
}

bool br__index_entry_describes(const struct br_index_entry *entry, const struct br_stamp *file) {
    return file->inode && file->size == entry->size && file->modified_ns == entry->modified_ns;
}
