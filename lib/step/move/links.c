/*
 * A link may come long after its target, so the source folders are searched for links before the
 * first move. Links in other places become known when they are moved themselves.
 */
#include "step/move/links.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <search.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/path.h"

struct target {
    char *place;
    struct br_buf links; /* their paths, each with its terminator */
};

static int compare_targets(const void *a, const void *b) {
    return strcmp(((const struct target *)a)->place, ((const struct target *)b)->place);
}

static void free_target(void *user) {
    struct target *target = user;
    free(target->place);
    br__buf_release(&target->links);
    free(target);
}

/* Resolves all but the last name, which may be a link itself. NULL when out of memory. */
static char *place_of(const char *path) {
    char *folder = br__path_folder(path), *resolved = folder ? br__path_resolve(folder) : NULL;
    struct br_buf place = {.failed = !resolved};
    br__buf_add_text(&place, resolved ? resolved : "");
    br__path_add(&place, br__path_base(path));
    free(folder);
    free(resolved);
    return br__buf_take(&place);
}

/* Takes `place`. NULL when out of memory. */
static struct target *target_at(struct br_links *links, char *place) {
    struct target *target = place ? malloc(sizeof *target) : NULL;
    if (!target) {
        free(place);
        return NULL;
    }
    *target = (struct target){.place = place};
    struct target **found = tsearch(target, &links->targets, compare_targets);
    if (!found || *found != target)
        free_target(target);
    return found ? *found : NULL;
}

/* Does nothing if `path` is no link. */
static struct br_error *remember(struct br_links *links, const char *path) {
    char text[PATH_MAX];
    ssize_t length = readlink(path, text, sizeof text);
    if (length <= 0)
        return NULL;
    struct br_buf leads_to = {0};
    if (*text != '/')
        br__buf_add(&leads_to, path, (size_t)(br__path_base(path) - path));
    br__buf_add(&leads_to, text, (size_t)length);
    char *whole = br__buf_take(&leads_to);
    struct target *target = whole ? target_at(links, place_of(whole)) : NULL;
    free(whole);
    if (!target)
        return br_error_no_memory();
    br__buf_add(&target->links, path, strlen(path) + 1);
    return br__buf_error(&target->links);
}

/* A folder that cannot be listed has failed as an item, so it is passed over here. */
static struct br_error *search(struct br_links *links, const char *folder,
                               struct br_worker *worker) {
    DIR *entries = opendir(folder);
    if (!entries)
        return errno == ENOMEM ? br_error_no_memory() : NULL;
    struct br_error *err = br_worker_check(worker);
    struct br_buf buffer = {0};
    for (const struct dirent *entry; !err && (entry = readdir(entries));) {
        const char *name = entry->d_name;
        if (entry->d_type == DT_REG || strcmp(name, ".") == 0 || strcmp(name, "..") == 0 ||
            strcmp(name, ".git") == 0)
            continue;
        br__buf_clear(&buffer);
        br__buf_add_text(&buffer, folder);
        br__path_add(&buffer, name);
        const char *path = br__buf_text(&buffer);
        struct stat status;
        if (buffer.failed)
            err = br_error_no_memory();
        else if (lstat(path, &status) < 0 || !S_ISDIR(status.st_mode))
            err = remember(links, path);
        else if (br__own_paths_role(links->settings->own, path, false) == BR_NOT_OWN)
            err = search(links, path, worker);
    }
    br__buf_release(&buffer);
    closedir(entries);
    return err;
}

static struct br_error *search_sources(struct br_links *links, struct br_worker *worker) {
    struct br_error *err = NULL;
    for (size_t i = 0; !err && i < links->settings->sources.count; i++) {
        const struct br_named *source = &links->settings->sources.all[i];
        if (S_ISDIR(source->mode))
            err = search(links, source->name, worker);
        else if (source->is_link)
            err = remember(links, source->name);
    }
    links->has_searched = !err;
    return err;
}

static bool is_link(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
}

/* The move has happened, so a link that cannot follow does not fail it. */
static void lead_links_to(struct br_links *links, struct target *target, const char *to) {
    struct br_buf paths = target->links;
    target->links = (struct br_buf){0};
    char *file = realpath(to, NULL);
    for (size_t at = 0; file && at < paths.length; at += strlen(paths.data + at) + 1) {
        const char *path = paths.data + at;
        if (is_link(path) && access(path, F_OK) < 0 && br__fs_replace_link(path, file) == 0)
            br_error_free(remember(links, path));
    }
    free(file);
    br__buf_release(&paths);
}

static struct br_error *find_target(struct br_links *links, const char *path, struct target **out) {
    if (!links->targets)
        return NULL;
    struct target wanted = {.place = place_of(path)};
    if (!wanted.place)
        return br_error_no_memory();
    struct target **found = tfind(&wanted, &links->targets, compare_targets);
    *out = found ? *found : NULL;
    free(wanted.place);
    return NULL;
}

struct br_error *br__links_move(struct br_links *links, const char *from, struct br_worker *worker,
                                br_links_move_fn *move, void *user) {
    struct target *target = NULL;
    bool moves_link = is_link(from);
    pthread_mutex_lock(&links->mutex);
    struct br_error *err = links->has_searched ? NULL : search_sources(links, worker);
    if (!err)
        err = find_target(links, from, &target);
    /* Links and their targets move one at a time, and other files side by side. */
    bool moves_alone = moves_link || target;
    if (!moves_alone)
        pthread_mutex_unlock(&links->mutex);
    const char *to = NULL;
    if (!err)
        err = move(user, &to);
    if (!moves_alone)
        pthread_mutex_lock(&links->mutex);
    if (!err && moves_link)
        br_error_free(remember(links, to));
    /* A listed link to it may have become known meanwhile. */
    if (!err && !target)
        br_error_free(find_target(links, from, &target));
    if (!err && target)
        lead_links_to(links, target, to);
    pthread_mutex_unlock(&links->mutex);
    return err;
}

void br__links_wait(struct br_links *links) {
    pthread_mutex_lock(&links->mutex);
    pthread_mutex_unlock(&links->mutex);
}

struct br_links *br__links_new(const struct br_move_settings *settings) {
    struct br_links *links = malloc(sizeof *links);
    if (links)
        *links = (struct br_links){.settings = settings, .mutex = PTHREAD_MUTEX_INITIALIZER};
    return links;
}

void br__links_free(void *user) {
    struct br_links *links = user;
    tdestroy(links->targets, free_target);
    free(links);
}
