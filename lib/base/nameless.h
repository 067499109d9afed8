/* A file that gets its name only when it is whole, so that not even `kill -9` leaves it behind. */
#ifndef BR_BASE_NAMELESS_H
#define BR_BASE_NAMELESS_H

#include <sys/types.h>

/** A descriptor for writing; -1 where the file system or a missing /proc rules that out. */
int br__nameless_open(const char *folder, mode_t mode);

/** Returns 0 or a negative errno: -EEXIST if the name is taken. */
int br__nameless_link(int fd, const char *path);

#endif
