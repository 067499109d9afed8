/*
 * The order is what makes a crash harmless:
 *  1. Every file is written under a temporary name, and synced.
 *  2. Under the folder's lock, the index gets the entries, and then the files get their names.
 *     An entry whose file never came does not describe what is there, so that is fetched again.
 *  3. The index and the folders are synced. Only then is an item good.
 */
#include "step/save/publish.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/error.h"
#include "base/path.h"

/* syncfs() also waits for what other programs have written, so it pays only for several files. */
enum { FEWEST_SYNCED_TOGETHER = 8 };

struct group {
    const struct br_publisher *publisher;
    struct br_publication *first, *end;
    size_t new_files;
    bool syncs_together;
};

/* On other file systems, such as FUSE, syncfs() may return before the files are safe. */
int br__publisher_open_file_system(const char *folder) {
    static const unsigned long kinds[] = {EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
                                          F2FS_SUPER_MAGIC, TMPFS_MAGIC,     OVERLAYFS_SUPER_MAGIC};
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return -1;
    struct statfs status;
    if (fstatfs(fd, &status) == 0)
        for (size_t i = 0; i < BR_COUNT(kinds); i++)
            if ((unsigned long)status.f_type == kinds[i])
                return fd;
    close(fd);
    return -1;
}

static const char *set_path(const struct group *group, struct br_publication *one) {
    one->path.length = 0;
    br__filename_add_path(&one->path, group->publisher->mirror->folder, one->item);
    const char *path = br__buf_text(&one->path);
    if (!one->error)
        one->error = br__buf_error(&one->path);
    return path;
}

/* Takes `error`. */
static void fail_new_files(const struct group *group, struct br_error *error) {
    for (struct br_publication *one = group->first; one < group->end; one++)
        if (one->is_new && !one->error)
            one->error = br_error_ref(error);
    br_error_free(error);
}

static struct br_error *sync_failure(const struct group *group, int status) {
    if (!status)
        return NULL;
    return br_error_wrap(br__error_system(BR_WRITE, status), "cannot write to '%s'",
                         group->publisher->mirror->folder);
}

static void sync_file_system(const struct group *group) {
    if (syncfs(group->publisher->file_system) < 0)
        fail_new_files(group, sync_failure(group, -errno));
}

static void write_out(const struct group *group, struct br_publication *one,
                      struct br_worker *worker) {
    one->error = br_worker_check(worker);
    const char *path = set_path(group, one);
    if (one->error)
        return;
    if (one->is_new)
        one->error = br__body_write_out(one->item->body, path, !group->syncs_together, &one->file);
    else
        one->file = br__stamp_at(path);
}

static bool needs_index(const struct br_publication *one) {
    const struct br_download *download = one->item->download;
    if (one->error)
        return false;
    return one->is_new || one->item->outcome.error || download->has_new_labels ||
           !br__stamp_equal(&one->file, &download->stored);
}

/* Another run may have saved a newer version since the server was asked, which is as good. */
static struct br_error *confirm_replaced(const struct group *group, struct br_publication *one) {
    const struct br_stamp file = br__stamp_at(br__buf_text(&one->path));
    struct br_found_entry found;
    if (br__filename_find_entry(group->publisher->mirror, one->item->download, &found) &&
        br__index_entry_describes(&found.entry, &file))
        return NULL;
    return br_error_retryable(
        br_error_new(BR_CHANGED, "'%s' was changed during the run", br__buf_text(&one->path)));
}

static void add_entry(const struct group *group, struct br_publication *one, struct br_buf *lines) {
    const struct br_publisher *publisher = group->publisher;
    const struct br_item *item = one->item;
    if (one->is_new) {
        one->error = br__filenames_confirm(publisher->mirror, publisher->naming, item);
        set_path(group, one);
    } else if (!br__stamp_equal(&one->file, &item->download->stored)) {
        one->error = confirm_replaced(group, one);
        return;
    }
    struct br_index_entry entry = br__download_entry(item->download, &one->file);
    /* The file may have decayed, so the next run must fetch it whatever the server says. */
    if (item->outcome.error)
        entry.labels[BR_LABEL_ETAG] = entry.labels[BR_LABEL_MODIFIED] = "";
    if (!one->error)
        br__index_entry_write(lines, &entry);
}

static struct br_error *add_entries(const struct group *group) {
    struct br_mirror *mirror = group->publisher->mirror;
    struct br_buf lines = {0};
    struct br_error *err = br__mirror_enter(mirror);
    if (!err)
        err = br__folder_index_catch_up(&mirror->index);
    for (struct br_publication *one = group->first; one < group->end; one++)
        if (!err && needs_index(one))
            add_entry(group, one, &lines);
    if (!err)
        err = br__folder_index_append(&mirror->index, &lines);
    br__mirror_leave(mirror);
    br__buf_release(&lines);
    return err;
}

static void move_into_place(struct br_publication *one) {
    const char *path = br__buf_text(&one->path);
    int status = br__body_move(one->item->body, path);
    if (status == -ENOENT) {
        char *folder = br__path_folder(path);
        status = folder ? br__fs_make_folders(folder) : -ENOMEM;
        free(folder);
        one->has_new_folder = true;
        if (!status)
            status = br__body_move(one->item->body, path);
    }
    if (status)
        one->error =
            br_error_wrap(br__error_system(BR_WRITE, status), "cannot save it as '%s'", path);
}

static void name_files(const struct group *group, struct br_worker *worker) {
    struct br_mirror *mirror = group->publisher->mirror;
    br__mirror_begin_writing(mirror);
    /* If the items have been given up meanwhile, their files must not appear after all. */
    struct br_error *err = br_worker_check(worker);
    if (!err)
        err = add_entries(group);
    if (!err && !group->syncs_together && fdatasync(mirror->index.fd) < 0)
        err = sync_failure(group, -errno);
    for (struct br_publication *one = group->first; one < group->end; one++) {
        if (err && needs_index(one))
            one->error = br_error_ref(err);
        if (one->is_new && !one->error)
            move_into_place(one);
    }
    br__mirror_end_writing(mirror);
    br_error_free(err);
}

/* The folder that holds the file, and those above it if some of them are new. */
static int sync_folders_of(struct br_publication *one) {
    char *path = strdup(br__buf_text(&one->path));
    if (!path)
        return -ENOMEM;
    const char *name = path + one->path.length - strlen(one->item->download->name);
    int status = br__fs_sync_parent(path);
    for (char *slash; !status && one->has_new_folder && (slash = strrchr(name, '/'));) {
        *slash = '\0';
        status = br__fs_sync_parent(path);
    }
    free(path);
    return status;
}

static bool share_folder(struct br_publication *a, struct br_publication *b) {
    const char *one = br__buf_text(&a->path), *other = br__buf_text(&b->path);
    size_t length = (size_t)(br__path_base(one) - one);
    return br__path_base(other) == other + length && memcmp(one, other, length) == 0;
}

static void sync_folders(const struct group *group) {
    struct br_publication *synced = NULL;
    for (struct br_publication *one = group->first; one < group->end; one++) {
        if (!one->is_new || one->error || (synced && share_folder(synced, one)))
            continue;
        one->error = sync_failure(group, sync_folders_of(one));
        if (!one->error)
            synced = one;
    }
}

void br__publish(const struct br_publisher *publisher, struct br_publication *all, size_t count,
                 struct br_worker *worker) {
    struct group group = {.publisher = publisher, .first = all, .end = all + count};
    for (struct br_publication *one = all; one < group.end; one++) {
        one->is_new = !one->item->outcome.unchanged;
        group.new_files += one->is_new;
    }
    group.syncs_together = publisher->file_system >= 0 && group.new_files >= FEWEST_SYNCED_TOGETHER;
    bool writes_index = false;
    for (struct br_publication *one = all; one < group.end; one++) {
        write_out(&group, one, worker);
        writes_index |= needs_index(one);
    }
    if (!writes_index)
        return;
    if (group.syncs_together)
        sync_file_system(&group);
    name_files(&group, worker);
    if (group.syncs_together)
        sync_file_system(&group);
    else
        sync_folders(&group);
}
