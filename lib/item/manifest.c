#include "item/manifest.h"

#include <stdlib.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/path.h"

const char *br__locator_place(struct br_locator *locator, const char *path) {
    const char *base = br__path_base(path);
    size_t length = (size_t)(base - path);
    struct br_buf *folder = &locator->folder, *place = &locator->place;
    if (!locator->resolved_length || folder->length != length ||
        (length && memcmp(folder->data, path, length) != 0)) {
        br__buf_clear(folder);
        br__buf_clear(place);
        br__buf_add(folder, path, length);
        char *resolved = br__path_resolve(length ? br__buf_text(folder) : ".");
        if (resolved && !folder->failed)
            br__buf_add_text(place, resolved);
        free(resolved);
        if (!(locator->resolved_length = place->length))
            return NULL;
    }
    place->length = locator->resolved_length;
    br__path_add(place, base);
    return place->failed ? NULL : br__buf_text(place);
}

void br__locator_release(struct br_locator *locator) {
    br__buf_release(&locator->folder);
    br__buf_release(&locator->place);
}

struct br_manifest_slot {
    uint32_t number; /* an index into the files, plus one */
    uint32_t tag;    /* more of the hash, so that a collision need not look at the name */
};

/* The slot of `place` or, with `number` 0, the one that it would get, and *tag for it. */
static struct br_manifest_slot *slot_for(const struct br_manifest *manifest, const char *place,
                                         uint32_t *tag) {
    uint64_t hash = XXH3_64bits(place, strlen(place));
    for (*tag = (uint32_t)(hash >> 32);; hash++) {
        struct br_manifest_slot *slot = &manifest->table[hash & manifest->table_mask];
        if (!slot->number ||
            (slot->tag == *tag && strcmp(manifest->files[slot->number - 1].place, place) == 0))
            return slot;
    }
}

const struct br_listed_file *br__manifest_find(const struct br_manifest *manifest,
                                               const char *place) {
    uint32_t tag, number = slot_for(manifest, place, &tag)->number;
    return number ? &manifest->files[number - 1] : NULL;
}

static bool add_file(struct br_manifest *manifest, struct br_checksum *checksum, const char *path,
                     const char *place) {
    if (!place)
        return false;
    uint32_t tag;
    struct br_manifest_slot *slot = slot_for(manifest, place, &tag);
    if (slot->number) {
        struct br_checksum *first = manifest->files[slot->number - 1].checksum;
        checksum->also = first->also;
        first->also = checksum;
        return true;
    }
    struct br_arena *arena = &manifest->checksums.arena;
    struct br_listed_file *file = &manifest->files[manifest->count];
    file->path = path == checksum->name ? path : br__arena_copy(arena, path, strlen(path));
    file->place = br__arena_copy(arena, place, strlen(place));
    file->checksum = checksum;
    *slot = (struct br_manifest_slot){(uint32_t)++manifest->count, tag};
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
    size_t slots = 16;
    while (slots < 2 * manifest->checksums.count)
        slots *= 2;
    manifest->table_mask = slots - 1;
    manifest->table = calloc(slots, sizeof *manifest->table);
    manifest->files = calloc(manifest->checksums.count, sizeof *manifest->files);
    char *folder = br__path_folder(path);
    bool resolved = manifest->table && manifest->files && folder && resolve_names(manifest, folder);
    free(folder);
    return resolved ? NULL : br_error_no_memory();
}

void br__manifest_release(struct br_manifest *manifest) {
    br__checksums_release(&manifest->checksums);
    free(manifest->files);
    free(manifest->table);
}
