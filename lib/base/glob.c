#include "base/glob.h"

#include <fnmatch.h>
#include <limits.h>

#include "base/path.h"

enum { MOST_PATTERN_BYTES = 256 * 1024 };

#define EACH_PATTERN(pattern, glob)                                                                \
    for (const char *(pattern) = (glob)->patterns.data;                                            \
         (pattern) != NULL && (pattern) < (glob)->patterns.data + (glob)->patterns.length;         \
         (pattern) += strlen(pattern) + 1)

/* The comma or closing brace that ends the alternative at `text`, or NULL if none does. */
static const char *end_of_alternative(const char *text) {
    for (unsigned depth = 0; *text; text++) {
        if (*text == '\\' && text[1])
            text++;
        else if (*text == '{')
            depth++;
        else if (!depth && (*text == ',' || *text == '}'))
            return text;
        else if (*text == '}')
            depth--;
    }
    return NULL;
}

/* The first "{" that holds a comma and is closed, or NULL. */
static const char *find_braces(const char *text, const char **close) {
    for (; *text; text++) {
        if (*text == '\\' && text[1]) {
            text++;
            continue;
        }
        const char *end = *text == '{' ? end_of_alternative(text + 1) : NULL;
        if (!end || *end != ',')
            continue;
        while (end && *end == ',')
            end = end_of_alternative(end + 1);
        if ((*close = end))
            return text;
    }
    return NULL;
}

static void add_expansions(struct br_buf *patterns, const char *text) {
    const char *close, *open = find_braces(text, &close);
    if (!open) {
        br__buf_add(patterns, text, strlen(text) + 1);
        return;
    }
    struct br_buf one = {0};
    for (const char *start = open + 1; start <= close && patterns->length <= MOST_PATTERN_BYTES;) {
        const char *end = end_of_alternative(start);
        br__buf_clear(&one);
        br__buf_printf(&one, "%.*s%.*s%s", (int)(open - text), text, (int)(end - start), start,
                       close + 1);
        add_expansions(patterns, br__buf_text(&one));
        patterns->failed |= one.failed;
        start = end + 1;
    }
    br__buf_release(&one);
}

/* The text stays a pattern too, so that a name which really holds such braces still matches. */
struct br_error *br__glob_compile(struct br_glob *glob, const char *text, size_t length) {
    struct br_buf whole = {0};
    br__buf_add(&whole, text, length);
    const char *close, *copy = br__buf_text(&whole);
    br__buf_add(&glob->patterns, copy, strlen(copy) + 1);
    if (length < PATH_MAX && find_braces(copy, &close))
        add_expansions(&glob->patterns, copy);
    glob->patterns.failed |= whole.failed;
    br__buf_release(&whole);
    if (glob->patterns.length > MOST_PATTERN_BYTES)
        return br_error_new(BR_USAGE, "the glob '%.*s' has too many alternatives", (int)length,
                            text);
    return br__buf_error(&glob->patterns);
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

static const char *without_dot_slash(const char *path) {
    while (strncmp(path, "./", 2) == 0)
        path += 2;
    return path;
}

static bool pattern_matches(const char *pattern, struct br_glob_path path) {
    if (!strchr(pattern, '/'))
        return fnmatch(pattern, br__path_base(path.below), 0) == 0;
    pattern = without_dot_slash(pattern);
    if (matches_path(pattern + (*pattern == '/'), path.below, path.is_folder))
        return true;
    if (path.inside && matches_path(pattern + (*pattern == '/'), path.inside, path.is_folder))
        return true;
    /* A leading wildcard would match the source's own name, and so every file in it. */
    bool starts_plainly = pattern[strcspn(pattern, "*?[/")] == '/';
    return starts_plainly && matches_path(pattern, without_dot_slash(path.given), path.is_folder);
}

bool br__glob_matches(const struct br_glob *glob, struct br_glob_path path) {
    EACH_PATTERN(pattern, glob) {
        if (pattern_matches(pattern, path))
            return true;
    }
    return false;
}

bool br__glob_names_dot_file(const struct br_glob *glob, const char *name) {
    EACH_PATTERN(pattern, glob) {
        for (const char *part = pattern; *part; part += strspn(part, "/")) {
            size_t length = strcspn(part, "/");
            if (*part == '.' && matches_start(part, length, name))
                return true;
            part += length;
        }
    }
    return false;
}

void br__glob_release(struct br_glob *glob) {
    br__buf_release(&glob->patterns);
}
