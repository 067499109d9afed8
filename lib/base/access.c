#include "base/access.h"

#include <errno.h>
#include <linux/limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/path.h"

#define ACCESS_ACL "system.posix_acl_access"
#define DEFAULT_ACL "system.posix_acl_default"
#define SAME_OWNER ((uid_t)-1)

static int copy_attribute(const char *model, int fd, const char *name) {
    ssize_t size = getxattr(model, name, NULL, 0);
    if (size < 0)
        return -errno;
    char *value = malloc((size_t)size + 1);
    if (!value)
        return -ENOMEM;
    size = getxattr(model, name, value, (size_t)size + 1);
    int status = size < 0 || fsetxattr(fd, name, value, (size_t)size, 0) < 0 ? -errno : 0;
    free(value);
    return status;
}

/* Whether it is the file system or our rights that rule an attribute out, and no passing fault. */
static bool is_ruled_out(int status) {
    return status == -ENOTSUP || status == -EPERM || status == -EACCES || status == -EINVAL ||
           status == -ENODATA;
}

static int copy_other_attributes(const char *model, int fd) {
    if (listxattr(model, NULL, 0) <= 0)
        return 0;
    char *names = malloc(XATTR_LIST_MAX);
    if (!names)
        return -ENOMEM;
    ssize_t size = listxattr(model, names, XATTR_LIST_MAX);
    int status = size < 0 ? -errno : 0;
    for (char *name = names; !status && name < names + size; name += strlen(name) + 1) {
        if (strcmp(name, ACCESS_ACL) != 0 && strcmp(name, DEFAULT_ACL) != 0)
            status = copy_attribute(model, fd, name);
        if (is_ruled_out(status))
            status = 0;
    }
    free(names);
    return status;
}

static bool has_acl(const char *path, const char *name) {
    return getxattr(path, name, NULL, 0) > 0;
}

/* An ACL that `fd` has inherited from its folder goes, even if the model has none. */
static int copy_acl(const char *model, int fd, const char *name) {
    fremovexattr(fd, name);
    return has_acl(model, name) ? copy_attribute(model, fd, name) : 0;
}

/* For a file that has another group, which must get no more than everyone had. */
static mode_t without_group_rights(mode_t mode) {
    mode_t common = mode & (mode >> 3) & S_IRWXO;
    return (mode & (S_ISVTX | S_IRWXU)) | common << 3 | common;
}

static int copy_rights(const char *model, int fd, mode_t kept_bits) {
    struct stat old;
    if (stat(model, &old) < 0)
        return -errno;
    bool has_group = fchown(fd, SAME_OWNER, old.st_gid) == 0;
    bool has_owner = fchown(fd, old.st_uid, (gid_t)-1) == 0;
    mode_t mode = old.st_mode & kept_bits;
    if (!has_owner)
        mode &= ~(mode_t)S_ISUID;
    if (!has_group)
        mode = without_group_rights(mode);

    int status = S_ISDIR(old.st_mode) ? copy_acl(model, fd, DEFAULT_ACL) : 0;
    if (!status)
        status = copy_acl(model, fd, ACCESS_ACL);
    /* Without its ACL, the mode would let in people whom the ACL kept out. */
    if (status)
        mode &= S_IRWXU;
    /* Some file systems have one mode for all files. */
    fchmod(fd, S_ISDIR(old.st_mode) ? mode | S_IRWXU : mode);
    return is_ruled_out(status) ? 0 : status;
}

int br__access_copy(const char *model, int fd) {
    return copy_rights(model, fd, ACCESSPERMS);
}

int br__access_copy_all(const char *model, int fd) {
    int status = copy_other_attributes(model, fd);
    return status ? status : copy_rights(model, fd, ALLPERMS);
}

void br__readers_narrow(struct br_readers *readers, const char *path) {
    struct stat status;
    if (stat(path, &status) < 0 || has_acl(path, ACCESS_ACL)) {
        readers->circle = BR_READERS_OWNER;
        return;
    }
    bool admits_group = status.st_mode & (S_ISDIR(status.st_mode) ? S_IXGRP : S_IRGRP);
    bool admits_others = status.st_mode & (S_ISDIR(status.st_mode) ? S_IXOTH : S_IROTH);
    if (admits_group && admits_others)
        return;
    if (admits_group && readers->circle == BR_READERS_ALL)
        *readers = (struct br_readers){BR_READERS_GROUP, status.st_gid};
    else if (!admits_group || readers->group != status.st_gid)
        readers->circle = BR_READERS_OWNER;
}

void br__readers_narrow_by_way(struct br_readers *readers, const char *path, const char *output) {
    br__readers_narrow(readers, path);
    char *way = br__path_resolve(path), *other_way = br__path_resolve(output);
    if (!way || !other_way)
        readers->circle = BR_READERS_OWNER;
    for (char *slash; way && other_way && (slash = strrchr(way, '/'));) {
        if (strncmp(way, other_way, (size_t)(slash + 1 - way)) == 0)
            break;
        *slash = '\0';
        br__readers_narrow(readers, way);
    }
    free(way);
    free(other_way);
}

void br__readers_apply(const struct br_readers *readers, int fd, mode_t mode) {
    fremovexattr(fd, ACCESS_ACL);
    bool has_group =
        readers->circle == BR_READERS_GROUP && fchown(fd, SAME_OWNER, readers->group) == 0;
    fchmod(fd, mode & (has_group ? S_IRWXU | S_IRWXG : S_IRWXU));
}
