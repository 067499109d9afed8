#include "item/filenames.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <xxhash.h>

#include "base/path.h"
#include "base/text.h"

#include "base/utf8.h"
#include "http/url.h"

enum { LONGEST_STEM = 200, LONGEST_EXTENSION = 32 };

void br__filename_add_segment(struct br_buf *out, const char *url) {
    const char *path = url + br__url_origin_length(url), *end = path + strcspn(path, "?#");
    const char *slash = memrchr(path, '/', (size_t)(end - path));
    if (slash)
        br__text_add_percent_decoded(out, slash + 1, (size_t)(end - slash - 1));
}

/* Replaces what a name cannot or should not hold. Returns whether it was usable as it was. */
static bool clean(struct br_buf *name) {
    bool usable = true;
    for (size_t i = 0, width; i < name->length; i += width) {
        unsigned char byte = (unsigned char)name->data[i];
        width = byte >= 0x80 ? br__utf8_sequence(name->data + i, name->length - i)
                             : byte >= ' ' && byte != 0x7f && byte != '/';
        if (!width) {
            name->data[i] = '_';
            usable = false;
            width = 1;
        }
    }
    const char *text = br__buf_text(name);
    return usable && name->length <= NAME_MAX && text[strspn(text, ".")] &&
           !br__fs_is_unique_name(text);
}

size_t br__filename_stem_length(const char *path) {
    const char *base = br__path_base(path), *extension = br__path_extension(base);
    const char *inner = memrchr(base, '.', (size_t)(extension - base));
    size_t length = strlen(path), unpacked = length;
    if (inner && inner > base &&
        (br__packing_of(path, &unpacked) || strncmp(inner, ".tar.", strlen(".tar.")) == 0))
        extension = inner;
    return strlen(extension) <= LONGEST_EXTENSION ? (size_t)(extension - path) : length;
}

static void add_suffixed(struct br_buf *out, const char *segment, uint64_t hash) {
    /* Without leading dots, so that it is neither hidden nor taken for a temporary file. */
    const char *text = segment + strspn(segment, ".");
    size_t stem = br__filename_stem_length(text);
    br__buf_add(out, text, br__utf8_clip(text, stem, LONGEST_STEM));
    br__buf_printf(out, "%s-%012" PRIx64 "%s", stem ? "" : "index", hash >> 16, text + stem);
}

/* A name neither depends on a password nor hints at it. Out of memory, `name` fails. */
static uint64_t hash_url(const struct br_item *item, unsigned seed, struct br_buf *name) {
    struct br_buf identity = {0};
    br__url_add_identity(&identity, item->name);
    const char *text = br__buf_text(&identity);
    uint64_t hash = XXH3_64bits_withSeed(text, strcspn(text, "#"), seed);
    name->failed |= identity.failed;
    br__buf_release(&identity);
    return hash;
}

void br__filename_add(struct br_buf *out, const struct br_item *item) {
    struct br_buf segment = {0};
    br__filename_add_segment(&segment, item->outcome.item);
    if (clean(&segment) && !item->suffix)
        br__buf_add(out, segment.data, segment.length);
    else
        add_suffixed(out, br__buf_text(&segment), hash_url(item, item->suffix, out));
    out->failed |= segment.failed;
    br__buf_release(&segment);
}

void br__filename_add_path(struct br_buf *out, const char *folder, const struct br_item *item) {
    br__buf_add_text(out, folder);
    br__path_add(out, "");
    br__filename_add(out, item);
}

bool br__filename_is_saved(const char *folder, const struct br_item *item) {
    struct br_buf path = {0};
    br__filename_add_path(&path, folder, item);
    const char *now = br__buf_text(&path);
    bool saved = strcmp(br__path_base(now), br__path_base(item->outcome.saved)) == 0 &&
                 br__stamp_at(now).inode;
    br__buf_release(&path);
    return saved;
}

static const char *path_in(struct br_filenames *names, const char *folder) {
    br__buf_clear(&names->path);
    br__buf_add_text(&names->path, folder);
    br__path_add(&names->path, br__buf_text(&names->name));
    return br__buf_text(&names->path);
}

/* Two names with one hash cost only a needless suffix. */
static bool take(struct br_filenames *names, const struct br_naming_settings *naming,
                 uint64_t url) {
    /* Such as the report or the checksum list, when they are in the same folder. */
    if (br__own_paths_role(naming->own, path_in(names, naming->save_folder), false) != BR_NOT_OWN)
        return false;
    if (naming->are_mirrors)
        return true;
    const struct br_hash_key key = {.hash = XXH3_64bits(names->name.data, names->name.length)};
    const uint64_t *owner = br__hash_table_add(&names->owners, key, url);
    names->name.failed |= !owner;
    return !owner || *owner == url;
}

static void find_listed_folders(struct br_filenames *names,
                                const struct br_naming_settings *naming) {
    char *beside_list = br__path_folder(naming->checksum_list);
    const char *const folders[BR_COUNT(names->listed_in)] = {
        naming->save_folder ? naming->save_folder : ".", beside_list, "."};
    for (size_t i = 0; i < BR_COUNT(folders); i++)
        if (folders[i] && !names->listed_in[i])
            names->listed_in[i] = br__path_resolve(folders[i]);
    free(beside_list);
}

static const struct br_checksum *find_checksum(struct br_filenames *names,
                                               const struct br_naming_settings *naming) {
    if (!names->listed_in[0])
        find_listed_folders(names, naming);
    const struct br_listed_file *file = NULL;
    for (size_t i = 0; !file && i < BR_COUNT(names->listed_in); i++)
        if (names->listed_in[i])
            file = br__manifest_find(naming->manifest, path_in(names, names->listed_in[i]));
    return file ? file->checksum : NULL;
}

struct br_error *br__filenames_claim(struct br_filenames *names,
                                     const struct br_naming_settings *naming,
                                     struct br_item *item) {
    if (!naming->save_folder && !naming->checksum_list)
        return NULL;
    for (;; item->suffix++) {
        br__buf_clear(&names->name);
        br__filename_add(&names->name, item);
        if (names->name.failed || !naming->save_folder ||
            take(names, naming, hash_url(item, 0, &names->name)))
            break;
    }
    if (naming->checksum_list && !names->path.failed)
        item->checksum = find_checksum(names, naming);
    return names->name.failed || names->path.failed ? br_error_no_memory() : NULL;
}

void br__filenames_release(struct br_filenames *names) {
    br__hash_table_release(&names->owners);
    for (size_t i = 0; i < BR_COUNT(names->listed_in); i++)
        free(names->listed_in[i]);
    br__buf_release(&names->name);
    br__buf_release(&names->path);
    *names = (struct br_filenames){0};
}
