#include "config/filter.h"

#include <limits.h>
#include <strings.h>

#include "base/fs.h"
#include "base/path.h"

struct br_error *br__filter_load(struct br_filter *filter, const struct br_job_options *options) {
    filter->hidden = options->hidden;
    filter->min_age_ms = options->min_age_ms;
    struct br_error *err = br__rules_load(&filter->include, &options->include, BR_RULE_GLOB);
    return err ? err : br__rules_load(&filter->exclude, &options->exclude, BR_RULE_GLOB);
}

static bool any_glob_matches(const struct br_rules *rules, struct br_glob_path path) {
    for (size_t i = 0; i < rules->count; i++)
        if (br__glob_matches(&rules->all[i].glob, path))
            return true;
    return false;
}

static bool any_rule_applies(const struct br_rules *rules, struct br_glob_path path) {
    for (size_t i = 0; i < rules->count; i++)
        if (br__rule_applies(&rules->all[i], path))
            return true;
    return false;
}

/* When every schema has a glob, the globs are the default --include. */
static bool schemas_choose_files(const struct br_filter *filter) {
    return !filter->include.count && filter->schemas->count &&
           filter->schemas->with_glob == filter->schemas->count;
}

static bool takes_hidden_names(const struct br_filter *filter) {
    return filter->hidden || filter->include.count || schemas_choose_files(filter);
}

/* Whether a glob spells out the dot name `name` and, for a file, matches `path` as well. */
static bool is_asked_for(const struct br_filter *filter, const char *name,
                         struct br_glob_path path) {
    const struct br_rules *const all[] = {&filter->include, filter->schemas,
                                          &filter->formats->rules};
    for (size_t kind = 0; kind < BR_COUNT(all); kind++) {
        for (size_t i = 0; i < all[kind]->count; i++) {
            const struct br_rule *rule = &all[kind]->all[i];
            if (br__glob_names_dot_file(&rule->glob, name) &&
                (path.is_folder || br__rule_applies(rule, path)))
                return true;
        }
    }
    return false;
}

static bool is_junk(const char *name) {
    return *name == '.' && (name[1] == '_' || br__fs_is_unique_name(name));
}

/*
 * A glob such as ".*" must not lead into a repository's own files. One that spells out ".git" is
 * told from those by not matching a name that differs in one letter.
 */
static bool is_git_asked_for(const struct br_filter *filter, struct br_glob_path path) {
    return is_asked_for(filter, ".git", path) && !is_asked_for(filter, ".gi_", path);
}

/* `name` is that of `path` or of a folder above it, and may be followed by a slash. */
static bool is_hidden(const struct br_filter *filter, const char *name, struct br_glob_path path) {
    if (*name != '.')
        return false;
    if (strcspn(name, "/") == strlen(".git") && strncmp(name, ".git", strlen(".git")) == 0)
        return !is_git_asked_for(filter, path);
    return is_junk(name) || (!takes_hidden_names(filter) && !is_asked_for(filter, name, path));
}

bool br__filter_enters_folder(const struct br_filter *filter, struct br_glob_path path) {
    return !is_hidden(filter, br__path_base(path.below), path) &&
           !any_glob_matches(&filter->exclude, path);
}

static bool is_unfinished_upload(const char *name) {
    const char *extension = br__path_extension(name);
    return strcasecmp(extension, ".part") == 0 || strcasecmp(extension, ".filepart") == 0 ||
           strcasecmp(extension, ".tmp") == 0;
}

/* Office keeps one beside each open document. It has the same extension, so globs match it. */
static bool is_lock_file(const char *name) {
    return *name == '~' ? name[1] == '$' : strncmp(name, ".~lock.", strlen(".~lock.")) == 0;
}

/* A dot folder may have been entered for the sake of one glob, so each part is looked at again. */
static bool is_passed_over_in_folder(const struct br_filter *filter, struct br_glob_path path) {
    for (const char *part = path.below; *part; part += strspn(part, "/")) {
        if (is_hidden(filter, part, path))
            return true;
        part += strcspn(part, "/");
    }
    if (!filter->hidden && is_lock_file(br__path_base(path.below)))
        return true;
    return !takes_hidden_names(filter) && is_unfinished_upload(path.below);
}

/* A walk never gets below an excluded folder, but a list can name a file there. */
static bool is_in_excluded_folder(const struct br_filter *filter, struct br_glob_path path) {
    char folder[PATH_MAX];
    if (!filter->exclude.count || strlen(path.given) >= sizeof folder)
        return false;
    memcpy(folder, path.given, strlen(path.given) + 1);
    char *below = folder + (path.below - path.given);
    for (char *slash; (slash = strrchr(below, '/'));) {
        *slash = '\0';
        if (any_glob_matches(&filter->exclude, (struct br_glob_path){folder, below, true, NULL}))
            return true;
    }
    return false;
}

static bool passes_globs(const struct br_filter *filter, struct br_glob_path path) {
    br__rules_note_matches(&filter->include, path);
    br__rules_note_matches(filter->schemas, path);
    br__rules_note_matches(&filter->formats->rules, path);
    br__rules_note_matches(filter->encodings, path);
    if (filter->include.count && !any_glob_matches(&filter->include, path))
        return false;
    return !any_glob_matches(&filter->exclude, path);
}

static bool is_too_young(const struct br_filter *filter, const char *path) {
    struct stat status;
    if (!filter->min_age_ms || stat(path, &status) < 0)
        return false;
    /*
     * The age is that of the last write. A time in the future would never grow old, so then the
     * change time counts. It cannot count always, since chmod and `touch -d` set it too.
     */
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const struct timespec *time =
        status.st_mtim.tv_sec > now.tv_sec + 1 ? &status.st_ctim : &status.st_mtim;
    double age_ms =
        (double)(now.tv_sec - time->tv_sec) * 1e3 + (double)(now.tv_nsec - time->tv_nsec) / 1e6;
    return age_ms < (double)filter->min_age_ms;
}

static bool lacks_schema(const struct br_filter *filter, struct br_glob_path path) {
    if (!schemas_choose_files(filter) || any_rule_applies(filter->schemas, path))
        return false;
    const struct br_format *format = br__formats_choose(filter->formats, path).format;
    return !(format && format->is_archive && filter->looks_into_archives);
}

bool br__filter_takes_file(const struct br_filter *filter, struct br_glob_path path,
                           enum br_found_by found_by) {
    if (found_by == BR_FOUND_IN_FOLDER && is_passed_over_in_folder(filter, path))
        return false;
    if (!passes_globs(filter, path))
        return false;
    /* A file that is named outright and has no schema fails, rather than pass unnoticed. */
    if (found_by != BR_FOUND_BY_NAME && lacks_schema(filter, path))
        return false;
    if (found_by == BR_FOUND_BY_NAME && !strchr(path.below, '/'))
        path.below = path.given + br__path_safe_start(path.given);
    if (found_by != BR_FOUND_IN_FOLDER && is_in_excluded_folder(filter, path))
        return false;
    return !is_too_young(filter, path.given);
}

/* macOS adds this folder to a zip, for what its file system keeps beside each file. */
static bool is_mac_metadata(const char *name) {
    return strncmp(name, "__MACOSX/", strlen("__MACOSX/")) == 0 || strstr(name, "/__MACOSX/");
}

bool br__filter_takes_member(const struct br_filter *filter, struct br_glob_path path,
                             struct br_glob_path item) {
    /* An archive that --include or a schema's glob has chosen is taken with all its members. */
    static const struct br_rules none;
    struct br_filter for_members = *filter;
    for_members.include = none;
    for_members.looks_into_archives = true;
    if (any_rule_applies(filter->schemas, item))
        for_members.schemas = &none;
    struct br_glob_path inside = {.given = path.given, .below = path.inside};
    if (is_mac_metadata(path.inside) || is_passed_over_in_folder(&for_members, inside))
        return false;
    br__rules_note_matches(filter->schemas, path);
    return passes_globs(&for_members, path) && !lacks_schema(&for_members, path) &&
           !is_in_excluded_folder(filter, path) && !is_in_excluded_folder(filter, inside);
}

bool br__filter_takes_url(const struct br_filter *filter, const char *url) {
    return passes_globs(filter, (struct br_glob_path){.given = url, .below = url});
}

void br__filter_tell_of_unused_globs(const struct br_filter *filter,
                                     const struct br_callbacks *callbacks) {
    const struct {
        const char *option;
        const struct br_rules *rules;
    } all[] = {{"--include", &filter->include},
               {"--schema", filter->schemas},
               {"--format", &filter->formats->rules},
               {"--encoding", filter->encodings}};
    for (size_t kind = 0; kind < BR_COUNT(all); kind++) {
        for (size_t i = 0; i < all[kind].rules->count; i++) {
            const struct br_rule *rule = &all[kind].rules->all[i];
            if (br__glob_text(&rule->glob) && !rule->has_matched)
                br__notice(callbacks, "the %s glob '%s' matched nothing", all[kind].option,
                           br__glob_text(&rule->glob));
        }
    }
}

void br__filter_release(struct br_filter *filter) {
    br__rules_release(&filter->include);
    br__rules_release(&filter->exclude);
}
