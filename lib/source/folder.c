/* A folder and everything below it, depth first. No descriptor stays open between two fills. */
#include <dirent.h>
#include <stdlib.h>
#include <strings.h>

#include "base/path.h"
#include "source/listing.h"
#include "source/source.h"

struct level {
    struct level *parent;
    struct br_listing listing;
    size_t next, path_length;
};

struct folder {
    struct br_source source;
    struct level *level;
    struct br_buf path; /* of the entry at hand */
    size_t relative;
    char *place;        /* set once the walk is over, if there is a checksum list */
    size_t next_listed; /* in the checksum list */
};

static bool is_unfinished_upload(const char *name) {
    const char *extension = br__path_extension(name);
    return strcasecmp(extension, ".part") == 0 || strcasecmp(extension, ".filepart") == 0 ||
           strcasecmp(extension, ".tmp") == 0;
}

/* A dot name or an unfinished upload is taken with --hidden, or left to --include to choose. */
static bool is_passed_over(const struct br_plan *plan, const char *name, bool is_folder) {
    if (*name == '.' &&
        (name[1] == '_' || strcmp(name, ".git") == 0 || br__fs_is_unique_name(name)))
        return true;
    return !plan->options.hidden && !plan->options.include.count && !plan->schemas.all_have_globs &&
           (*name == '.' || (!is_folder && is_unfinished_upload(name)));
}

/* When every schema has a glob, those stand in for --include. Only here: a named file must not pass
 * unchecked. */
static bool lacks_schema(const struct br_plan *plan, const char *relative) {
    return plan->schemas.all_have_globs && !plan->options.include.count &&
           !br__schemas_choose(&plan->schemas, relative, NULL);
}

static void leave(struct folder *folder) {
    struct level *level = folder->level;
    folder->level = level->parent;
    br__listing_release(&level->listing);
    free(level);
}

static struct br_error *enter(struct folder *folder, struct br_intake *intake) {
    struct level *level = malloc(sizeof *level);
    if (!level)
        return br_error_no_memory();
    *level = (struct level){.parent = folder->level, .path_length = folder->path.length};
    folder->level = level;
    struct br_error *err =
        br__listing_read(&level->listing, br__buf_text(&folder->path), intake->worker);
    if (err)
        leave(folder);
    return br_error_wrap(err, "cannot list the folder");
}

static struct br_error *visit_folder(struct folder *folder, struct br_intake *intake) {
    const char *path = br__buf_text(&folder->path);
    if (br__intake_excludes(intake, path + folder->relative)) {
        intake->skipped++;
        return NULL;
    }
    struct br_error *err = enter(folder, intake);
    if (!err || err->code == BR_CANCELLED)
        return err;
    struct br_item *item = br__item_new(BR_ITEM_FILE, path, folder->path.length);
    if (item)
        br__item_fail(item, err);
    else
        br_error_free(err);
    return br__intake_add_named(intake, item, path + folder->relative);
}

static struct br_error *visit(struct folder *folder, struct br_intake *intake, const char *name,
                              unsigned char type) {
    const char *path = br__buf_text(&folder->path);
    struct stat status;
    if (type == DT_UNKNOWN && lstat(path, &status) == 0)
        type = (unsigned char)IFTODT(status.st_mode);
    bool is_link = type == DT_LNK;
    if (is_link && stat(path, &status) == 0)
        type = (unsigned char)IFTODT(status.st_mode);

    bool passed_over =
        is_passed_over(intake->plan, name, type == DT_DIR) ||
        (type == DT_DIR ? is_link : lacks_schema(intake->plan, path + folder->relative));
    if ((passed_over || type == DT_DIR) && br__plan_role_of(intake->plan, path, is_link))
        return NULL;
    if (passed_over) {
        intake->skipped++;
        return NULL;
    }
    if (type == DT_DIR)
        return visit_folder(folder, intake);
    return br__intake_add_file(intake, (struct br_found_file){
                                           .path = path,
                                           .relative = folder->relative,
                                           .may_be_link = is_link,
                                           .is_in_folder = true,
                                           .fault = type == DT_REG ? NULL : br__file_probe(path),
                                       });
}

static struct br_error *walk(struct folder *folder, struct br_intake *intake) {
    struct br_error *err = NULL;
    while (!err && folder->level && !br__intake_full(intake) &&
           !(err = br_worker_check(intake->worker))) {
        struct level *level = folder->level;
        if (level->next == level->listing.count) {
            leave(folder);
            continue;
        }
        unsigned char type;
        const char *name = br__listing_name(&level->listing, level->next++, &type);
        folder->path.length = level->path_length;
        br__path_add(&folder->path, name);
        err = folder->path.failed ? br_error_no_memory() : visit(folder, intake, name, type);
    }
    return err;
}

/* Files that the checksum list puts below this folder and the walk did not meet, hidden ones too.
 */
static struct br_error *add_listed(struct folder *folder, struct br_intake *intake) {
    const struct br_manifest *manifest = &intake->plan->manifest;
    if (!folder->place && !(folder->place = br__path_resolve(folder->source.name)))
        return br_error_no_memory();
    size_t length = strcmp(folder->place, "/") == 0 ? 0 : strlen(folder->place);
    struct br_error *err = NULL;
    for (; !err && !br__intake_full(intake) && folder->next_listed < manifest->count;
         folder->next_listed++) {
        const char *place = manifest->files[folder->next_listed].place;
        if (intake->met[folder->next_listed] || strncmp(place, folder->place, length) != 0 ||
            place[length] != '/')
            continue;
        folder->path.length = strlen(folder->source.name);
        br__path_add(&folder->path, place + length + 1);
        err = br__buf_error(&folder->path);
        if (!err)
            err = br__intake_add_file(intake,
                                      (struct br_found_file){.path = br__buf_text(&folder->path),
                                                             .relative = folder->relative,
                                                             .is_in_folder = true});
    }
    return err;
}

static struct br_error *fill(struct br_source *source, struct br_intake *intake) {
    struct folder *folder = BR_CONTAINER(source, struct folder, source);
    struct br_error *err = NULL;
    if (!folder->relative) {
        br__buf_add_text(&folder->path, source->name);
        folder->relative = strlen(source->name) + (*br__path_base(source->name) != '\0');
        err = folder->path.failed ? br_error_no_memory() : enter(folder, intake);
    }
    if (!err)
        err = walk(folder, intake);
    if (!err && !folder->level && intake->met)
        err = add_listed(folder, intake);
    source->ended = !folder->level && folder->next_listed == intake->plan->manifest.count;
    return err;
}

static void free_folder(struct br_source *source) {
    struct folder *folder = BR_CONTAINER(source, struct folder, source);
    while (folder->level)
        leave(folder);
    br__buf_release(&folder->path);
    free(folder->place);
    free(folder);
}

struct br_source *br__folder_source_new(const char *name) {
    struct folder *folder = calloc(1, sizeof *folder);
    if (!folder)
        return NULL;
    folder->source = (struct br_source){.fill = fill, .free = free_folder, .name = name};
    return &folder->source;
}
