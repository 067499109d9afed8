/* The files that are a run's own: what they are called in a shard, and how they are recognised. */
#include <errno.h>
#include <stdlib.h>

#include "base/draft.h"
#include "base/path.h"
#include "item/plan.h"

struct br_own_path {
    struct br_own_path *next;
    const char *resolved, *base, *given_base;
    enum br_own_role role;
};

#define SHARD_MARK ".shard-"

const char *br__plan_shard_name(struct br_plan *plan, const char *path) {
    if (!plan->options.shard.count || br__draft_is_stream(path))
        return path;
    const char *extension = br__path_extension(path);
    struct br_buf name = {0};
    br__buf_printf(&name, "%.*s" SHARD_MARK "%u%s", (int)(extension - path), path,
                   plan->options.shard.number, extension);
    return br__plan_keep(plan, &name);
}

struct br_error *br__plan_own(struct br_plan *plan, const char *path, enum br_own_role role) {
    if (strcmp(path, "-") == 0)
        return NULL;
    enum br_own_role taken = br__plan_role_of(plan, path, true);
    if (taken != BR_NOT_OWN && (taken != BR_OWN_SETTING || role != BR_OWN_SETTING))
        return br_error_new(BR_USAGE, "'%s' is named for two purposes, and would be overwritten",
                            path);

    char *resolved = br__path_resolve(path);
    struct br_own_path *own = br__arena_alloc(&plan->arena, sizeof *own);
    if (own)
        *own = (struct br_own_path){.next = plan->own_paths,
                                    .resolved = resolved ? br__plan_copy(plan, resolved) : NULL,
                                    .given_base = br__plan_copy(plan, br__path_base(path)),
                                    .role = role};
    bool copied = own && own->resolved && own->given_base;
    free(resolved);
    if (!copied && errno == ENOMEM)
        return br_error_no_memory();
    if (!copied)
        return br_error_new(BR_USAGE, "cannot work out where '%s' is", path);
    own->base = br__path_base(own->resolved);
    plan->own_paths = own;
    return NULL;
}

struct br_shard_mark br__shard_mark_of(const char *path) {
    const char *mark = strstr(br__path_base(path), SHARD_MARK);
    if (!mark)
        return (struct br_shard_mark){0};
    char *rest;
    unsigned long number = strtoul(mark + strlen(SHARD_MARK), &rest, 10);
    return (struct br_shard_mark){(size_t)(mark - path), (size_t)(rest - mark), number};
}

const char *br__output_extension(const char *path) {
    const char *extension = br__path_extension(path);
    return extension + br__shard_mark_of(extension).length;
}

/* What another shard writes is told by the name that it would have here. */
static enum br_own_role role_in_any_shard(const struct br_plan *plan, const char *path) {
    if (!plan->options.shard.count)
        return BR_NOT_OWN;
    struct br_shard_mark mark = br__shard_mark_of(path);
    if (!mark.length || mark.number == plan->options.shard.number)
        return BR_NOT_OWN;
    struct br_buf ours = {0};
    br__buf_printf(&ours, "%.*s" SHARD_MARK "%u%s", (int)mark.start, path,
                   plan->options.shard.number, path + mark.start + mark.length);
    enum br_own_role role = br__plan_role_of(plan, br__buf_text(&ours), false);
    br__buf_release(&ours);
    return role;
}

enum br_own_role br__plan_role_of(const struct br_plan *plan, const char *path, bool may_be_link) {
    const char *base = br__path_base(path);
    if (*base == '.' && strcmp(base, BR_LOCK_FILE) == 0)
        return BR_OWN_DEFAULT_OUTPUT;
    char *resolved = NULL;
    enum br_own_role role = BR_NOT_OWN;
    for (const struct br_own_path *own = plan->own_paths; own && !role; own = own->next) {
        if (!may_be_link && strcmp(base, own->base) != 0 && strcmp(base, own->given_base) != 0)
            continue;
        if (!resolved)
            resolved = br__path_resolve(path);
        if (resolved && strcmp(resolved, own->resolved) == 0)
            role = own->role;
    }
    free(resolved);
    return role ? role : role_in_any_shard(plan, path);
}
