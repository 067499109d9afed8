#include "config/manifest.h"

#include <stdlib.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/path.h"

/* The folder is the first `length` bytes of `path`. */
static bool resolve_folder(struct br_locator *locator, const char *path, size_t length) {
    struct br_buf *folder = &locator->folder, *place = &locator->place;
    br__buf_clear(folder);
    br__buf_clear(place);
    br__buf_add(folder, path, length);
    char *resolved = br__path_resolve(length ? br__buf_text(folder) : ".");
    if (resolved && !folder->failed)
        br__buf_add_text(place, resolved);
    free(resolved);
    locator->resolved_length = place->length;
    return place->length;
}

const char *br__locator_place(struct br_locator *locator, const char *path) {
    const char *base = br__path_base(path);
    size_t length = (size_t)(base - path);
    struct br_buf *place = &locator->place;
    bool is_known = locator->resolved_length && locator->folder.length == length &&
                    (!length || memcmp(locator->folder.data, path, length) == 0);
    if (!is_known && !resolve_folder(locator, path, length))
        return NULL;
    place->length = locator->resolved_length;
    br__path_add(place, base);
    return place->failed ? NULL : br__buf_text(place);
}

void br__locator_release(struct br_locator *locator) {
    br__buf_release(&locator->folder);
    br__buf_release(&locator->place);
}

struct wanted {
    const struct br_manifest *manifest;
    const char *place;
};

static bool is_wanted(uint64_t index, const void *user) {
    const struct wanted *wanted = user;
    return strcmp(wanted->manifest->files[index].place, wanted->place) == 0;
}

static struct br_hash_key key_for(const struct wanted *wanted) {
    return (struct br_hash_key){XXH3_64bits(wanted->place, strlen(wanted->place)), is_wanted,
                                wanted};
}

const struct br_listed_file *br__manifest_find(const struct br_manifest *manifest,
                                               const char *place) {
    const uint64_t *index =
        br__hash_table_find(&manifest->table, key_for(&(struct wanted){manifest, place}));
    return index ? &manifest->files[*index] : NULL;
}

static bool add_file(struct br_manifest *manifest, struct br_checksum *checksum, const char *path,
                     const char *place) {
    if (!place)
        return false;
    const uint64_t *index = br__hash_table_add(
        &manifest->table, key_for(&(struct wanted){manifest, place}), manifest->count);
    if (!index)
        return false;
    if (*index < manifest->count) {
        struct br_checksum *first = manifest->files[*index].checksum;
        checksum->also = first->also;
        first->also = checksum;
        return true;
    }
    struct br_arena *arena = &manifest->checksums.arena;
    struct br_listed_file *file = &manifest->files[manifest->count++];
    file->path = path == checksum->name ? path : br__arena_copy(arena, path, strlen(path));
    file->place = br__arena_copy(arena, place, strlen(place));
    file->checksum = checksum;
    return file->path && file->place;
}

static bool is_working_folder(const char *folder) {
    char *one = br__path_resolve(folder), *other = br__path_resolve(".");
    bool same = one && other && strcmp(one, other) == 0;
    free(one);
    free(other);
    return same;
}

static bool resolve_names(struct br_manifest *manifest, const char *folder) {
    struct br_locator locator = {0};
    struct br_buf beside_list = {0};
    bool elsewhere = !is_working_folder(folder), from_list = true, fits = true;
    for (size_t i = 0; fits && i < manifest->checksums.count; i++) {
        struct br_checksum *checksum = &manifest->checksums.lines[i];
        const char *path = checksum->name;
        if (elsewhere && *path != '/') {
            br__buf_clear(&beside_list);
            br__buf_add_text(&beside_list, folder);
            br__path_add(&beside_list, path + (strncmp(path, "./", 2) == 0 ? 2 : 0));
            /* A file that is in neither place is missed where the one before it was found. */
            from_list = access(br__buf_text(&beside_list), F_OK) == 0 ||
                        (from_list && access(path, F_OK) < 0);
            path = from_list ? br__buf_text(&beside_list) : path;
        }
        fits = !beside_list.failed &&
               add_file(manifest, checksum, path, br__locator_place(&locator, path));
    }
    br__buf_release(&beside_list);
    br__locator_release(&locator);
    return fits;
}

struct br_error *br__manifest_load(struct br_manifest *manifest, const char *path) {
    struct br_error *err = br__checksums_load(&manifest->checksums, path);
    if (err)
        return err;
    manifest->files = calloc(manifest->checksums.count, sizeof *manifest->files);
    char *folder = br__path_folder(path);
    bool resolved = br__hash_table_reserve(&manifest->table, manifest->checksums.count) &&
                    manifest->files && folder && resolve_names(manifest, folder);
    free(folder);
    return resolved ? NULL : br_error_no_memory();
}

void br__manifest_release(struct br_manifest *manifest) {
    br__checksums_release(&manifest->checksums);
    free(manifest->files);
    br__hash_table_release(&manifest->table);
}
