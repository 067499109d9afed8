#include "base/path.h"

#include <fnmatch.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

const char *br__path_base(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *br__path_extension(const char *path) {
    const char *base = br__path_base(path), *dot = strrchr(base, '.');
    return dot && dot != base ? dot : base + strlen(base);
}

char *br__path_folder(const char *path) {
    char *copy = strdup(path), *folder = copy ? strdup(dirname(copy)) : NULL;
    free(copy);
    return folder;
}

void br__path_add(struct br_buf *path, const char *name) {
    if (path->length && path->data[path->length - 1] != '/')
        br__buf_add_char(path, '/');
    br__buf_add_text(path, name);
}

char *br__path_resolve(const char *path) {
    char *real = realpath(path, NULL);
    if (real || strcmp(path, ".") == 0 || strcmp(path, "/") == 0)
        return real;

    char *folder = br__path_folder(path), *copy = strdup(path);
    char *real_folder = folder && copy ? br__path_resolve(folder) : NULL;
    const char *name = real_folder ? basename(copy) : NULL;
    if (name && strcmp(name, "..") == 0) {
        real = br__path_folder(real_folder);
    } else if (name) {
        struct br_buf joined = {0};
        br__buf_add_text(&joined, real_folder);
        if (strcmp(name, ".") != 0)
            br__path_add(&joined, name);
        real = br__buf_take(&joined);
    }
    free(real_folder);
    free(copy);
    free(folder);
    return real;
}

bool br__path_is_pipe(const char *path) {
    struct stat status;
    return strcmp(path, "-") == 0 || (stat(path, &status) == 0 && S_ISFIFO(status.st_mode));
}

/* Whether the first `length` bytes of `glob` match `path`, or a folder that holds it. */
static bool matches_start(const char *glob, size_t length, const char *path) {
    char head[PATH_MAX];
    if (length >= sizeof head)
        return false;
    *(char *)mempcpy(head, glob, length) = '\0';
    return fnmatch(head, path, FNM_PATHNAME | FNM_LEADING_DIR) == 0;
}

static size_t count_slashes(const char *text) {
    size_t count = 0;
    while (*text)
        count += *text++ == '/';
    return count;
}

/* fnmatch() knows no "**", which stands for any number of folders. */
static bool matches_path(const char *glob, const char *path, bool is_folder) {
    const char *stars = strstr(glob, "**");
    while (stars && ((stars != glob && stars[-1] != '/') || (stars[2] && stars[2] != '/')))
        stars = strstr(stars + 1, "**");
    if (!stars && *glob && !*br__path_base(glob))
        return count_slashes(path) + is_folder >= count_slashes(glob) &&
               matches_start(glob, strlen(glob) - 1, path);
    if (!stars)
        return fnmatch(glob, path, FNM_PATHNAME) == 0;

    if (stars != glob && !matches_start(glob, (size_t)(stars - glob) - 1, path))
        return false;
    for (const char *slash = glob; path && slash < stars; slash++)
        if (*slash == '/' && (path = strchr(path, '/')))
            path++;
    while (path) {
        if (!stars[2] || matches_path(stars + 3, path, is_folder))
            return true;
        if ((path = strchr(path, '/')))
            path++;
    }
    return false;
}

bool br__path_matches(const char *glob, const char *relative, bool is_folder) {
    if (!strchr(glob, '/'))
        return fnmatch(glob, br__path_base(relative), 0) == 0;
    size_t anchor = strncmp(glob, "./", 2) == 0 ? 2 : *glob == '/';
    return matches_path(glob + anchor, relative, is_folder);
}
