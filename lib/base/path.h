#ifndef BR_BASE_PATH_H
#define BR_BASE_PATH_H

#include "base/buf.h"

/** What follows the last slash. */
const char *br__path_base(const char *path);

/** The dot that starts the extension, or the end of `path`. A leading dot starts none. */
const char *br__path_extension(const char *path);

/** The folder that holds `path`; "." for a bare name. You free() it. NULL when out of memory. */
char *br__path_folder(const char *path);

/** Adds `name`, after a slash unless `path` is empty or ends in one. */
void br__path_add(struct br_buf *path, const char *name);

/**
 * The absolute path without links, "." or "..". The end of it need not exist yet.
 * You free() it. NULL when out of memory or when the working folder is gone.
 */
char *br__path_resolve(const char *path);

/** Whether `path` is "-" or a pipe, whose name and time say nothing about its content. */
bool br__path_is_pipe(const char *path);

/** Where the part of `path` starts that can safely be put below another folder. */
size_t br__path_safe_start(const char *path);

#endif
