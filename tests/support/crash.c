#include "support/crash.h"

#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static off_t size_of(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 ? status.st_size : 0;
}

static bool has_ended(pid_t pid) {
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) < 0 || info.si_pid;
}

struct run run_through_crashes(struct crashes *crashes, const char *arguments) {
    for (const char *resume = "";; resume = "--resume") {
        off_t goal =
            size_of(crashes->journal) + (off_t)random_below(&crashes->random, crashes->stride);
        struct run run = sh_start("exec batchrun %s %s", resume, arguments);
        while (size_of(crashes->journal) < goal && !has_ended(run.pid))
            usleep(20);
        kill(run.pid, SIGKILL);
        run = sh_wait(run);
        if (run.status != 128 + SIGKILL)
            return run;
        crashes->kills++;
    }
}

static int by_text(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

char *outcomes_in(const char *path) {
    static const char *const lasting[] = {"item", "error.code", "error.line", "bytes",
                                          "exit", "status",     "saved",      "moved"};
    const struct br_value *root = load_json(path);
    const struct br_value *lists[] = {br__value_member(root, "good"),
                                      br__value_member(root, "failed")};
    char **lines = test_alloc((lists[0]->length + lists[1]->length) * sizeof *lines);
    size_t count = 0;
    for (size_t list = 0; list < BR_COUNT(lists); list++) {
        BR_EACH_ELEMENT (entry, lists[list]) {
            char *line = "";
            for (size_t i = 0; i < BR_COUNT(lasting); i++)
                line = text_of("%s %s", line, field(entry, lasting[i]));
            lines[count++] = line;
        }
    }
    qsort(lines, count, sizeof *lines, by_text);
    struct br_buf all = {0};
    for (size_t i = 0; i < count; i++)
        br__buf_printf(&all, "%s\n", lines[i]);
    char *text = test_copy(all.data, all.length);
    br__buf_release(&all);
    return text;
}
