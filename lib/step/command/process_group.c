#include "step/command/process_group.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_live_member(const char *process, pid_t group) {
    char path[NAME_MAX + sizeof "/proc//stat"], text[512] = "";
    snprintf(path, sizeof path, "/proc/%s/stat", process);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    /* "pid (name) state parent group ...", where the name may hold anything. */
    char *rest = fd >= 0 && read(fd, text, sizeof text - 1) > 0 ? strrchr(text, ')') : NULL;
    if (fd >= 0)
        close(fd);
    if (!rest || rest[2] == 'Z')
        return false;
    strtol(rest + 3, &rest, 10);
    return strtol(rest, NULL, 10) == group;
}

/* In a container the dead may go unreaped for long, and kill() cannot tell them from the living. */
static bool has_live_member(pid_t group) {
    DIR *processes = opendir("/proc");
    bool found = !processes;
    for (const struct dirent *entry; !found && (entry = readdir(processes));)
        found = isdigit((unsigned char)*entry->d_name) && is_live_member(entry->d_name, group);
    if (processes)
        closedir(processes);
    return found;
}

bool br__process_group_is_gone(pid_t group) {
    while (waitpid(-group, NULL, WNOHANG) > 0)
        continue;
    if (kill(-group, 0) < 0)
        return true;
    if (has_live_member(group))
        return false;
    kill(-group, SIGKILL); /* in case /proc hid one */
    return true;
}

void br__process_group_ask_to_end(pid_t group) {
    kill(-group, SIGTERM);
    kill(-group, SIGCONT);
}
