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

/**
 * A glob with no slash matches the base name; any other, the whole of `relative`. One that ends in
 * a slash also matches everything below.
 */
bool br__path_matches(const char *glob, const char *relative, bool is_folder);

#endif
