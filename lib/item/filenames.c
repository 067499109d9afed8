#include "item/filenames.h"

#include <limits.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/path.h"
#include "base/text.h"
#include "http/url.h"
#include "item/save_as.h"
#include "item/template.h"
#include "stream/unpack.h"

enum { LONGEST_EXTENSION = 32 };

/* One download's search for a name, inside the mirror. */
struct search {
    struct br_mirror *mirror;
    const struct br_naming_settings *naming;
    struct br_download *download;
    const char *url;
    bool is_final; /* the file is about to be saved */
    struct br_buf name, path;
};

void br__filename_add_segment(struct br_buf *out, const char *url) {
    const char *path = url + br__url_origin_length(url), *end = path + strcspn(path, "?#");
    const char *slash = memrchr(path, '/', (size_t)(end - path));
    if (slash)
        br__text_add_percent_decoded(out, slash + 1, (size_t)(end - slash - 1));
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

void br__filename_add(struct br_buf *out, const struct br_item *item) {
    const struct br_download *download = item->download;
    if (download) {
        br__buf_add_text(out, *download->name ? download->name : download->wanted);
        return;
    }
    struct br_wanted_name wanted = {0};
    br_error_free(br__save_as_fill(&wanted, NULL, item, NULL));
    if (wanted.is_altered)
        br__filename_add_suffixed(out, br__buf_text(&wanted.text), br__item_url(item), 0);
    else
        br__buf_add_text(out, br__buf_text(&wanted.text));
    out->failed |= wanted.text.failed;
    br__buf_release(&wanted.text);
}

void br__filename_add_path(struct br_buf *out, const char *folder, const struct br_item *item) {
    br__buf_add_text(out, folder);
    br__path_add(out, "");
    br__filename_add(out, item);
}

static const char *join(struct br_buf *path, const char *folder, const char *name) {
    path->length = 0;
    br__buf_add_text(path, folder);
    br__path_add(path, name);
    return br__buf_text(path);
}

static bool find_by_name(const struct br_mirror *mirror, const char *name,
                         struct br_found_entry *found) {
    return br__folder_index_find(&mirror->index, br__index_key_of_name(name), found);
}

bool br__filename_find_entry(const struct br_mirror *mirror, const struct br_download *download,
                             struct br_found_entry *found) {
    return find_by_name(mirror, download->name, found) &&
           br__owner_equal(&found->entry.owner, &download->owner);
}

static bool is_on_disk(struct search *search, const char *name) {
    return br__stamp_at(join(&search->path, search->mirror->folder, name)).inode;
}

static bool may_replace(struct search *search, const struct br_index_entry *entry) {
    const struct br_owner *owner = &search->download->owner;
    if (br__owner_equal(&entry->owner, owner) || !is_on_disk(search, entry->name))
        return true;
    if (!search->naming->are_copies)
        return false;
    /* It may be from another of this run's addresses, which are all known only later. */
    return !search->is_final ||
           br__folder_index_is_reserved(&search->mirror->index,
                                        br__index_key_of_address(&entry->owner), owner);
}

/* A folder is reserved under its name with a slash, and belongs to no address. */
static const struct br_owner nobody;

static uint64_t key_of_folder(struct search *search, const char *name) {
    return br__index_key_of_name(join(&search->path, name, ""));
}

static bool is_reserved_as_folder(struct search *search, const char *name) {
    return br__folder_index_is_reserved(&search->mirror->index, key_of_folder(search, name),
                                        &search->download->owner);
}

static bool is_folder(struct search *search, const char *name) {
    if (is_reserved_as_folder(search, name))
        return true;
    struct stat status;
    return !br__folder_index_has(&search->mirror->index, br__index_key_of_name(name)) &&
           stat(join(&search->path, search->mirror->folder, name), &status) == 0 &&
           S_ISDIR(status.st_mode);
}

static bool is_file(struct search *search, const char *name) {
    if (is_reserved_as_folder(search, name))
        return false;
    return br__folder_index_is_reserved(&search->mirror->index, br__index_key_of_name(name),
                                        &nobody) ||
           is_on_disk(search, name);
}

/* The suffix depends on the name alone, so that all that lies below it stays together. */
static void add_folder_suffix(struct br_buf *folder) {
    struct br_buf suffixed = {.failed = folder->failed};
    br__filename_add_suffixed(&suffixed, br__buf_text(folder), br__buf_text(folder), 0);
    br__buf_release(folder);
    *folder = suffixed;
}

/* A server may have both /a and /a/b. A folder of the wanted name that is a file gets a suffix. */
static struct br_error *claim_folders(struct search *search) {
    struct br_download *download = search->download;
    struct br_buf name = {0};
    const char *rest = download->wanted;
    for (const char *slash; (slash = strchr(rest, '/')); rest = slash + 1) {
        br__buf_add(&name, rest, (size_t)(slash - rest));
        if (is_file(search, br__buf_text(&name)))
            add_folder_suffix(&name);
        uint64_t key = key_of_folder(search, br__buf_text(&name));
        name.failed |= !br__folder_index_reserve(&search->mirror->index, key, &nobody);
        br__buf_add_char(&name, '/');
    }
    bool fits = name.length <= BR_LONGEST_SAVED_NAME - NAME_MAX;
    br__buf_add_text(&name, rest);
    char *wanted = br__buf_take(&name);
    if (!wanted)
        return br_error_no_memory();
    free(download->wanted);
    download->wanted = wanted;
    return fits ? NULL : br_error_new(BR_TEMPLATE, "the path to save it at is too long");
}

static bool is_free(struct search *search, const char *name) {
    const struct br_naming_settings *naming = search->naming;
    if (!naming->are_copies &&
        br__folder_index_is_reserved(&search->mirror->index, br__index_key_of_name(name),
                                     &search->download->owner))
        return false;
    if (naming->save_as && is_folder(search, name))
        return false;
    /* Such as the report or the checksum list, when they are in the same folder. */
    const char *path = join(&search->path, search->mirror->folder, name);
    if (br__own_paths_role(naming->own, path, false) != BR_NOT_OWN)
        return false;
    struct br_found_entry found;
    return !find_by_name(search->mirror, name, &found) || may_replace(search, &found.entry);
}

/* The name that this address got when it wanted the same one before, whatever its credential was
 * then. */
static bool try_earlier_name(struct search *search, bool credential_counts) {
    const struct br_download *download = search->download;
    struct br_owner owner = download->owner;
    owner.credential_counts = credential_counts;
    struct br_found_entry found;
    if (!br__folder_index_find(&search->mirror->index,
                               br__index_key_of_wanted(&owner, download->wanted_hash), &found) ||
        !br__owner_equal(&found.entry.owner, &download->owner))
        return false;
    const char *name = found.entry.name;
    if (!download->is_name_open && !br__filename_is_suffixed(name, download->wanted))
        return false;
    if (!is_free(search, name))
        return false;
    br__buf_add_text(&search->name, name);
    return true;
}

static const char *candidate(struct search *search, unsigned attempt) {
    const struct br_download *download = search->download;
    search->name.length = 0;
    if (attempt || download->needs_suffix)
        br__filename_add_suffixed(&search->name, download->wanted, search->url, attempt);
    else
        br__buf_add_text(&search->name, download->wanted);
    return br__buf_text(&search->name);
}

/* Where the index knows nothing, a file with this address's suffix shows who had the plain name. */
static unsigned first_attempt(struct search *search) {
    const struct br_download *download = search->download;
    if (download->needs_suffix ||
        br__folder_index_has(&search->mirror->index, br__index_key_of_name(download->wanted)))
        return 0;
    return is_on_disk(search, candidate(search, 1)) ? 1 : 0;
}

static bool is_out_of_memory(const struct search *search) {
    return search->name.failed || search->path.failed;
}

static struct br_error *find_name(struct search *search) {
    struct br_download *download = search->download;
    bool is_found = (download->owner.credential_counts && try_earlier_name(search, true)) ||
                    try_earlier_name(search, false);
    if (!is_found && !download->is_name_open) {
        unsigned attempt = first_attempt(search);
        while (!is_free(search, candidate(search, attempt)) && !is_out_of_memory(search))
            attempt++;
    }
    const char *found = br__buf_text(&search->name);
    char *name = is_out_of_memory(search) ? NULL : strdup(found);
    if (!name)
        return br_error_no_memory();
    free(download->name);
    download->name = name;
    return br__folder_index_reserve(&search->mirror->index, br__index_key_of_name(name),
                                    &download->owner)
               ? NULL
               : br_error_no_memory();
}

static struct search begin_search(struct br_mirror *mirror, const struct br_naming_settings *naming,
                                  const struct br_item *item) {
    return (struct search){
        .mirror = mirror, .naming = naming, .download = item->download, .url = br__item_url(item)};
}

/* Passes `err` through. */
static struct br_error *end_search(struct search *search, struct br_error *err) {
    if (!err)
        err = br__buf_error(&search->path);
    br__buf_release(&search->name);
    br__buf_release(&search->path);
    return err;
}

static struct br_error *note_address(struct search *search) {
    struct br_folder_index *index = &search->mirror->index;
    struct br_owner *owner = &search->download->owner;
    if (!owner->has_credential && !search->naming->are_copies)
        return NULL;
    uint64_t key = br__index_key_of_address(owner);
    owner->credential_counts =
        br__folder_index_is_reserved(index, key, owner) || br__folder_index_has(index, key);
    return br__folder_index_reserve(index, key, owner) ? NULL : br_error_no_memory();
}

static struct br_error *set_wanted(const struct br_naming_settings *naming,
                                   const struct br_item *item, const char *offered) {
    struct br_download *download = item->download;
    struct br_wanted_name wanted = {0};
    struct br_error *err = br__save_as_fill(&wanted, naming->save_as, item, offered);
    char *text = err ? NULL : strdup(br__buf_text(&wanted.text));
    br__buf_release(&wanted.text);
    if (!text)
        return err ? err : br_error_no_memory();
    free(download->wanted);
    download->wanted = text;
    download->needs_suffix = wanted.is_altered;
    download->is_name_open = wanted.is_open;
    if (!offered)
        download->wanted_hash = br__index_key_of_name(text);
    return NULL;
}

static struct br_error *claim(struct br_mirror *mirror, const struct br_naming_settings *naming,
                              const struct br_item *item, const char *offered) {
    struct br_error *err = set_wanted(naming, item, offered);
    if (err)
        return err;
    struct search search = begin_search(mirror, naming, item);
    err = br__mirror_enter(mirror);
    if (!err && !offered)
        err = note_address(&search);
    if (!err && naming->save_as && !item->download->is_name_open)
        err = claim_folders(&search);
    if (!err)
        err = find_name(&search);
    br__mirror_leave(mirror);
    return end_search(&search, err);
}

static const struct br_checksum *find_listed(const struct br_naming_settings *naming,
                                             const char *name, struct br_buf *path) {
    const struct br_listed_file *file = NULL;
    for (size_t i = 0; !file && i < BR_COUNT(naming->listed_in); i++)
        file = br__manifest_find(naming->manifest, join(path, naming->listed_in[i], name));
    return file ? file->checksum : NULL;
}

/* A tree's own list names files from the top of the tree, which may lie anywhere in the address. */
static struct br_error *find_checksum(const struct br_naming_settings *naming,
                                      struct br_item *item) {
    struct br_buf name = {0}, path = {0};
    struct br_wanted_name in_tree = {0};
    br__filename_add(&name, item);
    item->checksum = find_listed(naming, br__buf_text(&name), &path);
    if (!item->checksum)
        br_error_free(br__save_as_fill(&in_tree, "{path}", item, NULL));
    const char *tail = br__buf_text(&in_tree.text);
    while (!item->checksum && *tail) {
        item->checksum = find_listed(naming, tail, &path);
        tail += strcspn(tail, "/");
        tail += *tail == '/';
    }
    bool fits = !name.failed && !path.failed && !in_tree.text.failed;
    br__buf_release(&name);
    br__buf_release(&path);
    br__buf_release(&in_tree.text);
    return fits ? NULL : br_error_no_memory();
}

static struct br_error *add_download_of_record(const char *template, struct br_item *item) {
    struct br_subject subject = {.item = item};
    struct br_buf url = {0};
    struct br_error *err = br__template_fill(&url, template, &subject, BR_IN_URL_PATH);
    br__subject_release(&subject);
    if (!err && (item->download = br__download_new(br__buf_text(&url))))
        item->download->url = br__buf_take(&url);
    br__buf_release(&url);
    if (!err && !br__item_url(item))
        return br_error_no_memory();
    return err;
}

static struct br_error *add_download(const struct br_naming_settings *naming,
                                     struct br_item *item) {
    if (item->kind == BR_ITEM_RECORD)
        return add_download_of_record(naming->record_url, item);
    /* A URL claims its name before the pool weighs it. */
    item->weight += sizeof *item->download + 2 * item->length;
    item->download = br__download_new(item->name);
    return item->download ? NULL : br_error_no_memory();
}

struct br_error *br__filenames_claim(struct br_mirror *mirror,
                                     const struct br_naming_settings *naming,
                                     struct br_item *item) {
    struct br_error *err = mirror ? add_download(naming, item) : NULL;
    if (!err && item->download)
        err = claim(mirror, naming, item, NULL);
    if (!err)
        return naming->checksum_list ? find_checksum(naming, item) : NULL;
    br__download_release(item->download);
    item->download = NULL;
    return err;
}

struct br_error *br__filenames_claim_offered(struct br_mirror *mirror,
                                             const struct br_naming_settings *naming,
                                             struct br_item *item) {
    const char *offered = item->download->labels[BR_LABEL_FILENAME];
    struct br_error *err = claim(mirror, naming, item, offered ? offered : "");
    return err || !naming->checksum_list ? err : find_checksum(naming, item);
}

struct br_error *br__filenames_confirm(struct br_mirror *mirror,
                                       const struct br_naming_settings *naming,
                                       const struct br_item *item) {
    struct search search = begin_search(mirror, naming, item);
    search.is_final = true;
    return end_search(&search, is_free(&search, item->download->name) ? NULL : find_name(&search));
}

/* A file that the index does not know was saved before there was one, and has only its size. */
static bool is_as_recorded(const struct br_mirror *mirror, const struct br_item *item,
                           const char *name, const struct br_stamp *file) {
    struct br_found_entry found;
    if (!find_by_name(mirror, name, &found))
        return file->inode && (int64_t)file->size == item->outcome.bytes;
    return br__index_entry_describes(&found.entry, file) &&
           (!item->download || br__owner_equal(&found.entry.owner, &item->download->owner));
}

/* NULL if `saved` spells the folder in another way. */
static const char *name_below(const char *folder, const char *saved) {
    size_t length = strlen(folder);
    while (length && folder[length - 1] == '/')
        length--;
    if (strncmp(saved, folder, length) != 0 || saved[length] != '/')
        return NULL;
    return saved + length + strspn(saved + length, "/");
}

static bool ends_with_name(const char *saved, const char *name) {
    size_t length = strlen(saved), tail = strlen(name);
    return tail < length && saved[length - tail - 1] == '/' &&
           strcmp(saved + length - tail, name) == 0;
}

bool br__filename_is_saved(struct br_mirror *mirror, const struct br_item *item) {
    const char *saved = item->outcome.saved;
    const char *name = item->download ? item->download->name : name_below(mirror->folder, saved);
    if (!name || !ends_with_name(saved, name))
        return false;
    struct br_buf path = {0};
    const struct br_stamp file = br__stamp_at(join(&path, mirror->folder, name));
    br__buf_release(&path);
    struct br_error *err = br__mirror_enter(mirror);
    bool is_saved = !err && is_as_recorded(mirror, item, name, &file);
    br__mirror_leave(mirror);
    br_error_free(err);
    return is_saved;
}
