/* An O_TMPFILE file. It is named only once it is whole, so not even `kill -9` leaves it behind. */
#ifndef BR_BASE_TEMPORARY_FILE_H
#define BR_BASE_TEMPORARY_FILE_H

#include <sys/types.h>

/** A descriptor for writing; -1 where the file system or a missing /proc rules that out. */
int br__temporary_file_open(const char *folder, mode_t mode);

/** Returns 0 or a negative errno: -EEXIST if the name is taken. */
int br__temporary_file_link(int fd, const char *path);

#endif
