#include "base/cpus.h"

#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <uv.h>

#include "base/common.h"

/* `text` is empty if the file cannot be read. */
static void read_start(const char *path, char *text, size_t size) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? 0 : read(fd, text, size - 1);
    text[length > 0 ? length : 0] = '\0';
    if (fd >= 0)
        close(fd);
}

/* The number at `place`, from 0, in a file. No limit is "max" or -1, and so is not above 0. */
static long long read_number(const char *folder, const char *name, unsigned place) {
    char path[PATH_MAX + NAME_MAX], text[64], *rest = text;
    snprintf(path, sizeof path, "%s/%s", folder, name);
    read_start(path, text, sizeof text);
    long long number = strtoll(rest, &rest, 10);
    return place ? strtoll(rest, NULL, 10) : number;
}

static unsigned quota_of(const char *folder, bool is_v2) {
    long long quota = read_number(folder, is_v2 ? "cpu.max" : "cpu.cfs_quota_us", 0);
    if (quota <= 0)
        return UINT_MAX;
    long long period =
        is_v2 ? read_number(folder, "cpu.max", 1) : read_number(folder, "cpu.cfs_period_us", 0);
    return period > 0 ? (unsigned)BR_MIN((quota - 1) / period + 1, UINT_MAX) : UINT_MAX;
}

/* A container may see its own group at the top of the mount, under the name that the host uses. */
static unsigned least_quota_from(const char *mounts, const char *group, bool is_v2) {
    char folder[PATH_MAX];
    const char *controller = is_v2 ? "" : "/cpu";
    snprintf(folder, sizeof folder, "%s%s%s", mounts, controller, group[1] ? group : "");
    char *below = folder + strlen(mounts) + strlen(controller), *slash;
    unsigned least = quota_of(folder, is_v2);
    while ((slash = strrchr(below, '/'))) {
        *slash = '\0';
        unsigned quota = quota_of(folder, is_v2);
        least = BR_MIN(least, quota);
    }
    return least;
}

static bool lists_cpu(char *controllers) {
    for (const char *name; (name = strsep(&controllers, ","));)
        if (strcmp(name, "cpu") == 0)
            return true;
    return false;
}

/* Each line is "NUMBER:CONTROLLERS:/GROUP", and version 2 names no controllers. */
unsigned br__cpu_quota(const char *membership, const char *mounts) {
    char text[2 * PATH_MAX], *lines = text;
    read_start(membership, text, sizeof text);
    unsigned least = UINT_MAX;
    for (char *line; (line = strsep(&lines, "\n"));) {
        strsep(&line, ":");
        char *controllers = strsep(&line, ":");
        if (!line || *line != '/')
            continue;
        bool is_v2 = !*controllers;
        unsigned quota =
            is_v2 || lists_cpu(controllers) ? least_quota_from(mounts, line, is_v2) : UINT_MAX;
        least = BR_MIN(least, quota);
    }
    return least;
}

unsigned br__cpu_count(void) {
    static atomic_uint quota; /* read once, to keep the start of a job quick */
    if (!quota)
        quota = br__cpu_quota("/proc/self/cgroup", "/sys/fs/cgroup");
    unsigned cpus = uv_available_parallelism();
    return BR_MIN(cpus, quota);
}
