#include "base/path.h"

#include <libgen.h>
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

size_t br__path_safe_start(const char *path) {
    const char *start = path;
    for (const char *p = path; (p = strstr(p, "../")); p += 3)
        if (p == path || p[-1] == '/')
            start = p + 3;
    while (*start == '/' || strncmp(start, "./", 2) == 0)
        start++;
    return (size_t)(start - path);
}
