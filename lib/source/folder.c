/* A folder and everything below it, depth first. */
#include <dirent.h>
#include <stdlib.h>

#include "base/path.h"
#include "source/choice.h"
#include "source/found.h"
#include "source/listing.h"

struct walk {
    struct br_intake *intake;
    struct br_buf path; /* of the entry at hand */
    size_t relative;
};

static struct br_error *add_found(struct walk *walk, enum br_found_by found_by, bool is_link,
                                  struct br_error *fault) {
    return br__found_file(walk->intake, (struct br_found_file){.path = br__buf_text(&walk->path),
                                                               .relative = walk->relative,
                                                               .found_by = found_by,
                                                               .may_be_link = is_link,
                                                               .fault = fault});
}

/* It fails whatever the filters say, since it may hold files that they would take. */
static struct br_error *add_unlistable(struct walk *walk, struct br_error *cause) {
    const char *path = br__buf_text(&walk->path);
    if (walk->path.length <= walk->relative || cause->code == BR_CANCELLED)
        return cause;
    if (walk->intake->settings->cuts_records)
        return br__intake_add_break(walk->intake, path, cause);
    struct br_item *item = br__item_new(BR_ITEM_FILE, path, walk->path.length);
    if (!item)
        return cause;
    br__item_fail(item, cause);
    return br__intake_add_named(walk->intake, item, path + walk->relative);
}

static struct br_error *visit(struct walk *walk, unsigned char type);

static struct br_error *descend(struct walk *walk) {
    struct br_listing listing = {0};
    size_t length = walk->path.length;
    struct br_error *err =
        br__listing_read(&listing, br__buf_text(&walk->path), walk->intake->worker);
    if (err) {
        br__listing_release(&listing);
        return add_unlistable(walk, br_error_wrap(err, "cannot list the folder"));
    }
    for (size_t i = 0; !err && i < listing.count; i++) {
        if ((err = br_worker_check(walk->intake->worker)))
            break;
        unsigned char type;
        const char *name = br__listing_name(&listing, i, &type);
        walk->path.length = length;
        br__path_add(&walk->path, name);
        err = walk->path.failed ? br_error_no_memory() : visit(walk, type);
    }
    br__listing_release(&listing);
    return err;
}

static struct br_error *visit(struct walk *walk, unsigned char type) {
    const struct br_source_settings *settings = walk->intake->settings;
    const char *path = br__buf_text(&walk->path), *relative = path + walk->relative;
    struct stat status;
    if (type == DT_UNKNOWN && lstat(path, &status) == 0)
        type = (unsigned char)IFTODT(status.st_mode);
    bool is_link = type == DT_LNK;
    if (is_link && stat(path, &status) == 0)
        type = (unsigned char)IFTODT(status.st_mode);

    if (type != DT_DIR)
        return add_found(walk, BR_FOUND_IN_FOLDER, is_link,
                         type == DT_REG ? NULL : br__file_probe(path));
    if (br__own_paths_role(settings->own, path, is_link))
        return NULL;
    if (!is_link && br__filter_enters_folder(&settings->filter,
                                             (struct br_glob_path){path, relative, true, NULL}))
        return descend(walk);
    walk->intake->skipped++;
    return NULL;
}

/* What the checksum list puts below this folder and the walk did not meet, hidden files too. */
static struct br_error *add_listed(struct walk *walk, const char *folder) {
    const struct br_manifest *manifest = walk->intake->settings->naming.manifest;
    char *root = br__path_resolve(folder);
    size_t length = !root || strcmp(root, "/") == 0 ? 0 : strlen(root);
    struct br_error *err = root ? NULL : br_error_no_memory();
    for (size_t i = 0; root && !err && i < manifest->count; i++) {
        const char *place = manifest->files[i].place;
        if (walk->intake->met[i] || strncmp(place, root, length) != 0 || place[length] != '/')
            continue;
        walk->path.length = strlen(folder);
        br__path_add(&walk->path, place + length + 1);
        err = walk->path.failed ? br_error_no_memory()
                                : add_found(walk, BR_FOUND_BY_NAME, false, NULL);
    }
    free(root);
    return err;
}

static struct br_error *read_folder(struct br_intake *intake, const struct br_named *named) {
    const char *name = named->name;
    struct walk walk = {.intake = intake,
                        .relative = strlen(name) + (*br__path_base(name) != '\0')};
    br__buf_add_text(&walk.path, name);
    struct br_error *err = walk.path.failed ? br_error_no_memory() : descend(&walk);
    if (!err && intake->met)
        err = add_listed(&walk, name);
    br__buf_release(&walk.path);
    return err;
}

static bool fits(const struct br_named *named) {
    return S_ISDIR(named->mode);
}

const struct br_source_kind br__folder_source = {fits, br__choice_admit_path, read_folder};
