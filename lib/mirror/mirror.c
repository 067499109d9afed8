#include "mirror/mirror.h"

#include <stdlib.h>

struct br_mirror *br__mirror_new(const char *folder, uint32_t job, bool is_read_only) {
    struct br_mirror *mirror = malloc(sizeof *mirror);
    if (!mirror)
        return NULL;
    *mirror = (struct br_mirror){
        .folder = folder,
        .job = job,
        .is_read_only = is_read_only,
        .index.fd = -1,
        /* It is mostly held for microseconds, so a short spin beats sleeping. */
        .mutex = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
        .writer = PTHREAD_MUTEX_INITIALIZER,
    };
    if (br__parts_init(&mirror->parts, folder))
        return mirror;
    br__mirror_free(mirror);
    return NULL;
}

/* The index comes first, since its lock keeps another run from removing the folder of parts. */
static struct br_error *open_folder(struct br_mirror *mirror) {
    struct br_error *err =
        br__folder_index_open(&mirror->index, mirror->folder, mirror->is_read_only);
    if (err || mirror->is_read_only)
        return err;
    return br__parts_open(&mirror->parts);
}

struct br_error *br__mirror_enter(struct br_mirror *mirror) {
    pthread_mutex_lock(&mirror->mutex);
    if (mirror->is_finished)
        return br_error_new(BR_CANCELLED, "the run has ended");
    if (!mirror->is_open)
        mirror->failure = open_folder(mirror);
    mirror->is_open = true;
    return br_error_ref(mirror->failure);
}

void br__mirror_leave(struct br_mirror *mirror) {
    pthread_mutex_unlock(&mirror->mutex);
}

void br__mirror_begin_writing(struct br_mirror *mirror) {
    pthread_mutex_lock(&mirror->writer);
    br__folder_index_lock(&mirror->index);
}

void br__mirror_end_writing(struct br_mirror *mirror) {
    br__folder_index_unlock(&mirror->index);
    pthread_mutex_unlock(&mirror->writer);
}

/* The index is closed here, since a program may keep the job for long after its end. */
void br__mirror_finish(struct br_mirror *mirror, bool is_done) {
    /* A thread that is stuck in the folder must not hold up the end of the run. */
    if (pthread_mutex_trylock(&mirror->writer) != 0)
        return;
    pthread_mutex_lock(&mirror->mutex);
    if (!mirror->failure && br__folder_index_is_last_user(&mirror->index)) {
        br__parts_clear(&mirror->parts, mirror->job, is_done);
        br__folder_index_compact(&mirror->index, mirror->folder);
    }
    br__folder_index_close(&mirror->index);
    mirror->is_finished = true;
    pthread_mutex_unlock(&mirror->mutex);
    pthread_mutex_unlock(&mirror->writer);
}

void br__mirror_free(struct br_mirror *mirror) {
    if (!mirror)
        return;
    br__folder_index_close(&mirror->index);
    br__parts_release(&mirror->parts);
    br_error_free(mirror->failure);
    pthread_mutex_destroy(&mirror->mutex);
    pthread_mutex_destroy(&mirror->writer);
    free(mirror);
}

bool br__mirror_uses_name(const char *name) {
    return br__fs_is_unique_name(name) || strcmp(name, BR_INDEX_FILE) == 0 ||
           strcmp(name, BR_PARTS_FOLDER) == 0;
}
