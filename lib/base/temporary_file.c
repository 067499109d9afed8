#include "base/temporary_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define OWN_DESCRIPTORS "/proc/self/fd"

int br__temporary_file_open(const char *folder, mode_t mode) {
    return access(OWN_DESCRIPTORS, X_OK) < 0 ? -1
                                             : open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
}

int br__temporary_file_link(int fd, const char *path) {
    char self[sizeof OWN_DESCRIPTORS + 16];
    snprintf(self, sizeof self, OWN_DESCRIPTORS "/%d", fd);
    return linkat(AT_FDCWD, self, AT_FDCWD, path, AT_SYMLINK_FOLLOW) < 0 ? -errno : 0;
}
