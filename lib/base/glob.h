/*
 * Shell patterns with "**" and "{a,b}". One with no slash matches a base name. Any other matches
 * the path below the source or, if it starts with a plain name, the path as it was given. One that
 * ends in a slash also matches everything below. An archive counts as a folder, and as a source.
 */
#ifndef BR_BASE_GLOB_H
#define BR_BASE_GLOB_H

#include "base/buf.h"

/** Zero it to start. */
struct br_glob {
    struct br_buf patterns; /* the glob's text, then what its braces expand to; each ends in NUL */
};

/** A path as it was given, and the end of it that lies below the source. */
struct br_glob_path {
    const char *given, *below;
    bool is_folder;
    const char *inside; /**< Of an archive's member, the end that lies in the archive; else NULL. */
};

/** Release `glob` even on error. */
struct br_error *br__glob_compile(struct br_glob *glob, const char *text, size_t length);

/** As the user wrote it. NULL for a glob that was never compiled. */
static inline const char *br__glob_text(const struct br_glob *glob) {
    return glob->patterns.data;
}

bool br__glob_matches(const struct br_glob *glob, struct br_glob_path path);

/** Whether a part of the glob starts with a dot and matches `name`. */
bool br__glob_names_dot_file(const struct br_glob *glob, const char *name);

void br__glob_release(struct br_glob *glob);

#endif
