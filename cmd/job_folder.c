#include "job_folder.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "text.h"
#include "values.h"

/* A file below the job's folder gets the name that it has when the job file itself names it. */
static const char *seen_from_job(struct settings *settings, const char *start, const char *path) {
    while (strncmp(path, "./", 2) == 0)
        path += 1 + strspn(path + 1, "/");
    const char *whole = keep_text(settings, "%s/%s", strcmp(start, "/") == 0 ? "" : start, path);
    size_t length = strlen(settings->job_folder);
    if (!whole || strncmp(whole, settings->job_folder, length) != 0 || whole[length] != '/')
        return whole;
    const char *below = whole + length + strspn(whole + length, "/");
    return *below && *below != '-' ? below : keep_text(settings, "./%s", below);
}

/* Makes a path that starts from the folder `start` lead to the same file from the job's folder. */
static bool reroot(struct settings *settings, const char *start, const struct option_row *row,
                   const char **text) {
    const char *path = *text ? option_path_in(row, *text) : NULL;
    if (!path || row->holds == PATH_TEMPLATE || *path == '/' || strcmp(path, "-") == 0)
        return true;
    const char *moved = seen_from_job(settings, start, path);
    *text = moved ? keep_text(settings, "%.*s%s", (int)(path - *text), *text, moved) : NULL;
    return *text;
}

static bool reroot_option(struct settings *settings, const char *start,
                          const struct option_row *row) {
    void *member = option_member(settings, row);
    if (row->set == set_text)
        return reroot(settings, start, row, member);
    const struct br_strings *list = member;
    for (size_t i = 0; row->set == add_text && i < list->count; i++)
        if (!reroot(settings, start, row, (const char **)&list->items[i]))
            return false;
    return true;
}

static struct br_error *cannot(const char *what) {
    return br_error_new(BR_USAGE, "cannot %s: %s", what, strerror(errno));
}

struct br_error *job_folder_find(struct settings *settings) {
    const char *path = settings->job.job_file;
    struct stat status;
    /* A pipe lies in no folder, and the reader will say why a missing file cannot be read. */
    bool is_standard_stream = strncmp(path, "/dev/std", strlen("/dev/std")) == 0;
    if (is_standard_stream || stat(path, &status) < 0 || !S_ISREG(status.st_mode))
        return NULL;
    char start[PATH_MAX], folder[PATH_MAX], *copy = (char *)keep_text(settings, "%s", path);
    if (!copy)
        return br_error_no_memory();
    if (!realpath(dirname(copy), folder))
        return cannot("find the job file's folder");
    if (!getcwd(start, sizeof start))
        return cannot("find the working folder");
    if (strcmp(start, folder) == 0)
        return NULL;
    settings->job_folder = keep_text(settings, "%s", folder);
    bool fits = settings->job_folder && reroot_option(settings, start, &sources_row);
    for (size_t i = 0; fits && i < option_row_count; i++)
        fits = reroot_option(settings, start, &option_rows[i]);
    return fits ? NULL : br_error_no_memory();
}

struct br_error *job_folder_enter(const struct settings *settings) {
    const char *folder = settings->job_folder;
    if (folder && (chdir(folder) < 0 || setenv("PWD", folder, true) < 0))
        return cannot("enter the job file's folder");
    return NULL;
}
