#include "config/own_paths.h"

#include <errno.h>
#include <stdlib.h>

#include "base/fs.h"
#include "base/path.h"
#include "config/dated.h"

struct br_own_path {
    struct br_own_path *next;
    const char *resolved, *base, *given_base;
    enum br_own_role role;
};

static const char *copy(struct br_own_paths *paths, const char *text) {
    return br__arena_copy(&paths->arena, text, strlen(text));
}

static bool is_earlier(enum br_own_role role) {
    return role == BR_OWN_EARLIER_REPORT || role == BR_OWN_EARLIER_LIST;
}

static bool is_same(const struct br_own_path *own, const char *known, const char *path) {
    return is_earlier(own->role) ? br__dated_matches(known, path) : strcmp(known, path) == 0;
}

struct br_error *br__own_paths_add(struct br_own_paths *paths, const char *path,
                                   enum br_own_role role) {
    if (strcmp(path, "-") == 0)
        return NULL;
    enum br_own_role taken = br__own_paths_role(paths, path, true);
    bool is_only_read = taken == BR_OWN_SETTING && role == BR_OWN_SETTING;
    if (taken != BR_NOT_OWN && !is_earlier(taken) && !is_only_read)
        return br_error_new(BR_USAGE, "'%s' is named for two purposes, and would be overwritten",
                            path);

    char *resolved = br__path_resolve(path);
    struct br_own_path *own = br__arena_alloc(&paths->arena, sizeof *own);
    if (own)
        *own = (struct br_own_path){.next = paths->first,
                                    .resolved = resolved ? copy(paths, resolved) : NULL,
                                    .given_base = copy(paths, br__path_base(path)),
                                    .role = role};
    bool copied = own && own->resolved && own->given_base;
    free(resolved);
    if (!copied && errno == ENOMEM)
        return br_error_no_memory();
    if (!copied)
        return br_error_new(BR_USAGE, "cannot work out where '%s' is", path);
    own->base = br__path_base(own->resolved);
    paths->first = own;
    return NULL;
}

struct br_shard_mark br__shard_mark_of(const char *path) {
    const char *mark = strstr(br__path_base(path), BR_SHARD_MARK);
    if (!mark)
        return (struct br_shard_mark){0};
    char *rest;
    unsigned long number = strtoul(mark + strlen(BR_SHARD_MARK), &rest, 10);
    return (struct br_shard_mark){(size_t)(mark - path), (size_t)(rest - mark), number};
}

const char *br__output_extension(const char *path) {
    const char *extension = br__path_extension(path);
    return extension + br__shard_mark_of(extension).length;
}

/* What another shard writes is told by the name that it would have here. */
static enum br_own_role role_in_any_shard(const struct br_own_paths *paths, const char *path) {
    if (!paths->shard.count)
        return BR_NOT_OWN;
    struct br_shard_mark mark = br__shard_mark_of(path);
    if (!mark.length || mark.number == paths->shard.number)
        return BR_NOT_OWN;
    struct br_buf ours = {0};
    br__buf_printf(&ours, "%.*s" BR_SHARD_MARK "%u%s", (int)mark.start, path, paths->shard.number,
                   path + mark.start + mark.length);
    enum br_own_role role = br__own_paths_role(paths, br__buf_text(&ours), false);
    br__buf_release(&ours);
    return role;
}

enum br_own_role br__own_paths_role(const struct br_own_paths *paths, const char *path,
                                    bool may_be_link) {
    const char *base = br__path_base(path);
    if (*base == '.' && strcmp(base, BR_LOCK_FILE) == 0)
        return BR_OWN_DEFAULT_OUTPUT;
    char *resolved = NULL;
    enum br_own_role role = BR_NOT_OWN;
    /* Today's output also matches the pattern of earlier ones, and its own role wins. */
    for (const struct br_own_path *own = paths->first; own && (!role || is_earlier(role));
         own = own->next) {
        if (!may_be_link && !is_same(own, own->base, base) && !is_same(own, own->given_base, base))
            continue;
        if (!resolved)
            resolved = br__path_resolve(path);
        if (resolved && is_same(own, own->resolved, resolved))
            role = own->role;
    }
    free(resolved);
    return role ? role : role_in_any_shard(paths, path);
}

void br__own_paths_release(struct br_own_paths *paths) {
    br__arena_release(&paths->arena);
}
