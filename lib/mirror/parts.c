#include "mirror/parts.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#include "base/error.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/text.h"

#define EXTENSION ".part"

enum { KEPT_SECONDS = 7 * 24 * 60 * 60 };

/* This modification time marks a part that has been synced. The next write clears the mark. */
enum { DURABLE_TIME = 1000000000 };

char *br__parts_path(const struct br_parts *parts, const struct br_part_file *part) {
    struct br_buf path = {0};
    br__buf_printf(&path, "%s/%" PRIx64 "-%" PRIx32 "-%x-%" PRIx64 "-", parts->folder, part->key,
                   part->job, part->flags, part->total);
    br__buf_add_hex(&path, part->validator, strlen(part->validator));
    br__buf_add_text(&path, EXTENSION);
    return br__buf_take(&path);
}

static uint64_t next_number(const char **text) {
    char *end;
    uint64_t number = strtoull(*text, &end, 16);
    *text = end + (*end == '-');
    return number;
}

static bool read_name(const char *name, struct br_part_file *part) {
    *part = (struct br_part_file){.key = next_number(&name)};
    part->job = (uint32_t)next_number(&name);
    part->flags = (unsigned)next_number(&name);
    part->total = next_number(&name);
    for (size_t i = 0; i < BR_LONGEST_PART_VALIDATOR; i++, name += 2) {
        int high = br__text_hex_digit(name[0]), low = high < 0 ? -1 : br__text_hex_digit(name[1]);
        if (low < 0 || high * 16 + low < ' ')
            break;
        part->validator[i] = (char)(high * 16 + low);
    }
    return *part->validator && strcmp(name, EXTENSION) == 0;
}

static bool note_part(struct br_parts *parts, const struct br_part_file *part) {
    size_t place = parts->found.length;
    br__buf_add(&parts->found, part, sizeof *part);
    return !parts->found.failed &&
           br__hash_table_add(&parts->keys, (struct br_hash_key){.hash = part->key}, place);
}

bool br__parts_init(struct br_parts *parts, const char *save_folder) {
    struct br_buf path = {0};
    br__buf_add_text(&path, save_folder);
    br__path_add(&path, BR_PARTS_FOLDER);
    *parts = (struct br_parts){.folder = br__buf_take(&path)};
    return parts->folder;
}

struct br_error *br__parts_open(struct br_parts *parts) {
    int status = br__fs_make_folders(parts->folder);
    DIR *folder = status ? NULL : opendir(parts->folder);
    if (!folder)
        return br_error_wrap(br__error_system(BR_WRITE, status ? status : -errno),
                             "cannot write to '%s'", parts->folder);
    bool fits = true;
    struct br_part_file part;
    for (const struct dirent *file; fits && (file = readdir(folder));)
        if (read_name(file->d_name, &part))
            fits = note_part(parts, &part);
    closedir(folder);
    return fits ? NULL : br_error_no_memory();
}

const struct br_part_file *br__parts_find(const struct br_parts *parts, uint64_t key) {
    const uint64_t *place = br__hash_table_find(&parts->keys, (struct br_hash_key){.hash = key});
    return place ? (const void *)(parts->found.data + *place) : NULL;
}

/* What was not on the disk when the machine went down may read as zeros. */
static bool is_reliable(const struct stat *status) {
    struct timespec uptime;
    clock_gettime(CLOCK_BOOTTIME, &uptime);
    return status->st_mtime == DURABLE_TIME || status->st_mtime >= time(NULL) - uptime.tv_sec;
}

uint64_t br__part_file_length(const char *path) {
    struct stat status;
    if (lstat(path, &status) < 0 || !S_ISREG(status.st_mode) || !is_reliable(&status))
        return 0;
    return (uint64_t)status.st_size;
}

int br__part_file_open(const char *path, bool creates) {
    int flags = O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
    int fd = open(path, creates ? flags | O_CREAT : flags, 0666);
    if (fd < 0)
        return -1;
    /* Whoever had the lock before may have finished the file and taken it away. */
    struct stat status;
    if (flock(fd, LOCK_EX | LOCK_NB) == 0 && fstat(fd, &status) == 0 &&
        br__stamp_at(path).inode == status.st_ino)
        return fd;
    close(fd);
    return -1;
}

void br__part_file_delete(const char *path) {
    int fd = br__part_file_open(path, false);
    if (fd < 0)
        return;
    unlink(path);
    close(fd);
}

static void make_durable(int folder, const char *name) {
    int fd = openat(folder, name, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return;
    if (fsync(fd) == 0)
        futimens(fd, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, {.tv_sec = DURABLE_TIME}});
    close(fd);
}

static void clear_file(int folder, const char *name, uint32_t job, bool is_done) {
    struct br_part_file part;
    struct stat status;
    if (br__fs_is_unique_name(name))
        unlinkat(folder, name, 0);
    if (!read_name(name, &part) || fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return;
    bool is_abandoned = time(NULL) - status.st_ctime > KEPT_SECONDS;
    if ((is_done && part.job == job) || is_abandoned || !is_reliable(&status))
        unlinkat(folder, name, 0);
    else if (status.st_mtime != DURABLE_TIME)
        make_durable(folder, name);
}

void br__parts_clear(const struct br_parts *parts, uint32_t job, bool is_done) {
    DIR *folder = opendir(parts->folder);
    if (!folder)
        return;
    for (const struct dirent *file; (file = readdir(folder));)
        clear_file(dirfd(folder), file->d_name, job, is_done);
    closedir(folder);
    rmdir(parts->folder);
}

void br__parts_release(struct br_parts *parts) {
    free(parts->folder);
    br__hash_table_release(&parts->keys);
    br__buf_release(&parts->found);
    *parts = (struct br_parts){0};
}
